"""Pictures of results. Each function returns a matplotlib Figure; `files` saves them."""

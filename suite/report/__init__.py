"""Stored runs as one page. `contents` gathers the facts; `page` and `pull_request` render them."""

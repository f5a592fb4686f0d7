"""Works across many measurements: plan, execute, store, compare, plot."""

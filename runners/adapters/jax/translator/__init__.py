"""Runs a kernel's syntax tree on traced values, with NumPy's meaning. See docs/compilers.md."""

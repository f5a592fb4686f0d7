"""How NumPy's and Python's functions are lowered. Each module adds its own to the table."""

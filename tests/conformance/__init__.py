"""One table of NumPy functions and Python constructs, which every compiler must get right or refuse."""

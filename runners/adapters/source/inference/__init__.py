"""Gives every expression its NumPy type, with one copy of each function for each set of argument types."""

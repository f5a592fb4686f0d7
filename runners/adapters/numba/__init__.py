"""Numba in nopython mode."""

"""General rewrites that supply the NumPy forms that Numba or Pythran lacks or miscompiles."""

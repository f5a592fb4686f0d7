"""`pybench export`, and the guard that it shares with `pybench.compile`."""

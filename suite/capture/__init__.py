"""`pybench capture`: runs a command, chooses among the calls that it made, and writes a kernel file."""

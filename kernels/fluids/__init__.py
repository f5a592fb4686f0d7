"""Small flow solvers: several coupled fields, stepped through time."""

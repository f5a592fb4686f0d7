"""JAX: a kernel is translated to one XLA program, compiled ahead of time."""

"""Write a kernel once in NumPy; validate and time it on JAX, Numba, Pythran and DaCe."""

from pybench.kernels.definition import kernel

__all__ = ["kernel"]

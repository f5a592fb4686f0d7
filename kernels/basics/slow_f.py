"""Elementwise x·x + 2x: three passes over memory in NumPy, one once fused."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int) -> tuple[Array]:
    return (rng.random((N, N)),)


@kernel(inputs=inputs, sizes={"S": {"N": 500}, "M": {"N": 2000}, "L": {"N": 5000}})
def slow_f(x: Array) -> Array:
    return x * x + x * 2.0

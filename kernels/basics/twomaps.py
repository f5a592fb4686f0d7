"""The sine of a matrix, then times two: one dear elementwise pass and one cheap one."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int) -> tuple[Array]:
    return (rng.uniform(-np.pi, np.pi, (N, N)),)


@kernel(inputs=inputs, sizes={"S": {"N": 250}, "M": {"N": 500}, "L": {"N": 1000}})
def twomaps(x: Array) -> Array:
    sine = np.sin(x)
    return sine * 2.0

"""Jacobi sweeps for Laplace's equation: each point becomes the mean of its four neighbours."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, TSTEPS: int, N: int) -> tuple[int, Array]:
    return TSTEPS, rng.random((N, N))


@kernel(
    inputs=inputs,
    sizes={"S": {"TSTEPS": 50, "N": 120}, "M": {"TSTEPS": 100, "N": 400}, "L": {"TSTEPS": 200, "N": 900}},
)
def jacobi2d(TSTEPS: int, start: Array) -> Array:
    old, new = start.copy(), start.copy()
    for _ in range(TSTEPS):
        new[1:-1, 1:-1] = 0.25 * (old[:-2, 1:-1] + old[2:, 1:-1] + old[1:-1, :-2] + old[1:-1, 2:])
        old, new = new, old
    return old

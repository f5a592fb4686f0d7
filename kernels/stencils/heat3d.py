"""The heat equation on a cube: u' = u + (δ²x + δ²y + δ²z) u / 8, between two grids."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, TSTEPS: int, N: int) -> tuple[int, Array, Array]:
    # A linear field would be a fixed point, on which doing nothing gives the right answer.
    field = rng.random((N, N, N))
    return TSTEPS, field, field.copy()


@kernel(
    inputs=inputs,
    sizes={"S": {"TSTEPS": 25, "N": 25}, "M": {"TSTEPS": 50, "N": 40}, "L": {"TSTEPS": 100, "N": 70}},
)
def heat3d(TSTEPS: int, A: Array, B: Array) -> None:
    for _ in range(1, TSTEPS):
        B[1:-1, 1:-1, 1:-1] = (
            A[1:-1, 1:-1, 1:-1]
            + 0.125 * (A[2:, 1:-1, 1:-1] - 2.0 * A[1:-1, 1:-1, 1:-1] + A[:-2, 1:-1, 1:-1])
            + 0.125 * (A[1:-1, 2:, 1:-1] - 2.0 * A[1:-1, 1:-1, 1:-1] + A[1:-1, :-2, 1:-1])
            + 0.125 * (A[1:-1, 1:-1, 2:] - 2.0 * A[1:-1, 1:-1, 1:-1] + A[1:-1, 1:-1, :-2])
        )
        A[1:-1, 1:-1, 1:-1] = (
            B[1:-1, 1:-1, 1:-1]
            + 0.125 * (B[2:, 1:-1, 1:-1] - 2.0 * B[1:-1, 1:-1, 1:-1] + B[:-2, 1:-1, 1:-1])
            + 0.125 * (B[1:-1, 2:, 1:-1] - 2.0 * B[1:-1, 1:-1, 1:-1] + B[1:-1, :-2, 1:-1])
            + 0.125 * (B[1:-1, 1:-1, 2:] - 2.0 * B[1:-1, 1:-1, 1:-1] + B[1:-1, 1:-1, :-2])
        )

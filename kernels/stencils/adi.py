"""The heat equation by alternating directions (ADI), with a tridiagonal solve along each axis.

Peaceman and Rachford's step, with u = 0 just outside the grid:
(1 − r·δ²x) v = (1 + r·δ²y) u, then (1 − r·δ²y) u' = (1 + r·δ²x) v.
"""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, TSTEPS: int, N: int) -> tuple[int, Array, float]:
    return TSTEPS, rng.random((N, N)), 0.4


def half_step(u: Array, r: float) -> Array:
    """Explicit along the second axis, then implicit along the first by the Thomas algorithm."""
    n = u.shape[0]
    v = (1 - 2 * r) * u
    v[:, 1:] += r * u[:, :-1]
    v[:, :-1] += r * u[:, 1:]

    diagonal = np.full(n, 1 + 2 * r)
    for i in range(1, n):
        factor = r / diagonal[i - 1]
        diagonal[i] -= factor * r
        v[i] += factor * v[i - 1]
    v[-1] /= diagonal[-1]
    for i in range(n - 2, -1, -1):
        v[i] = (v[i] + r * v[i + 1]) / diagonal[i]
    return v


@kernel(
    inputs=inputs,
    sizes={"S": {"TSTEPS": 5, "N": 80}, "M": {"TSTEPS": 20, "N": 220}, "L": {"TSTEPS": 50, "N": 500}},
)
def adi(TSTEPS: int, u: Array, r: float) -> None:
    for _ in range(TSTEPS):
        v = half_step(u, r)
        u[:] = half_step(v.T, r).T

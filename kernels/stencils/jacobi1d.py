"""Jacobi sweeps for −u″ = f on a line, in place: uᵢ ← (uᵢ₋₁ + uᵢ₊₁ + h²·fᵢ) / 2."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, TSTEPS: int, N: int) -> tuple[int, Array, Array, float]:
    return TSTEPS, rng.random(N), rng.random(N), 0.1


@kernel(
    inputs=inputs,
    sizes={
        "S": {"TSTEPS": 200, "N": 4000},
        "M": {"TSTEPS": 4000, "N": 8000},
        "L": {"TSTEPS": 20_000, "N": 16_000},
    },
)
def jacobi1d(TSTEPS: int, u: Array, f: Array, h: float) -> None:
    for _ in range(TSTEPS):
        u[1:-1] = 0.5 * (u[:-2] + u[2:] + h**2 * f[1:-1])

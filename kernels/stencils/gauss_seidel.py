"""Gauss-Seidel sweeps for −∇²u = f: each point uses the neighbours just updated."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, TSTEPS: int, N: int) -> tuple[int, Array, Array, float]:
    return TSTEPS, rng.random((N, N)), rng.random((N, N)), 0.1


@kernel(
    inputs=inputs,
    sizes={"S": {"TSTEPS": 5, "N": 32}, "M": {"TSTEPS": 10, "N": 90}, "L": {"TSTEPS": 20, "N": 200}},
)
def gauss_seidel(TSTEPS: int, u: Array, f: Array, h: float) -> None:
    rows, columns = u.shape
    for _ in range(TSTEPS):
        for i in range(1, rows - 1):
            for j in range(1, columns - 1):
                u[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] + h * h * f[i, j])

"""Periodic flow by the lattice Boltzmann method (D2Q9): relax towards equilibrium, then stream."""

import numpy as np

from pybench.kernels.definition import Array, kernel

CX = np.array([0, 1, 0, -1, 0, 1, -1, -1, 1])
CY = np.array([0, 0, 1, 0, -1, 1, 1, -1, -1])
WEIGHTS = np.array([16, 4, 4, 4, 4, 1, 1, 1, 1]) / 36


def inputs(rng: np.random.Generator, TSTEPS: int, N: int) -> tuple[int, Array, float]:
    return TSTEPS, WEIGHTS[:, None, None] * rng.uniform(0.9, 1.1, (9, N, N)), 0.8


@kernel(
    inputs=inputs,
    sizes={"S": {"TSTEPS": 10, "N": 40}, "M": {"TSTEPS": 60, "N": 100}, "L": {"TSTEPS": 100, "N": 260}},
)
def lattice_boltzmann(TSTEPS: int, f: Array, tau: float) -> None:
    for _ in range(TSTEPS):
        density = f.sum(axis=0)
        ux = (CX[:, None, None] * f).sum(axis=0) / density
        uy = (CY[:, None, None] * f).sum(axis=0) / density
        speed_sq = ux**2 + uy**2
        for q in range(9):
            along = CX[q] * ux + CY[q] * uy
            equilibrium = WEIGHTS[q] * density * (1 + 3 * along + 4.5 * along**2 - 1.5 * speed_sq)
            relaxed = f[q] + (equilibrium - f[q]) / tau
            f[q] = np.roll(np.roll(relaxed, CX[q], axis=0), CY[q], axis=1)

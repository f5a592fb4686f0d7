"""Viscous flow in a square cavity under a sliding lid, as vorticity ω and stream function ψ.

∇²ψ = −ω and ∂ω/∂t + u·∇ω = ν·∇²ω, where u = (∂ψ/∂y, −∂ψ/∂x). Arrays are indexed [y, x].
"""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(
    rng: np.random.Generator, TSTEPS: int, SWEEPS: int, N: int
) -> tuple[int, int, Array, Array, float, float, float]:
    viscosity, h = 0.05, 1 / (N - 1)
    dt = 0.1 * h * h / viscosity  # diffusion is stable below 0.25
    return TSTEPS, SWEEPS, rng.normal(size=(N, N)), np.zeros((N, N)), viscosity, h, dt


def neighbour_sum(f: Array) -> Array:
    return f[1:-1, 2:] + f[1:-1, :-2] + f[2:, 1:-1] + f[:-2, 1:-1]


def gradient(f: Array, h: float) -> tuple[Array, Array]:
    return (f[1:-1, 2:] - f[1:-1, :-2]) / (2 * h), (f[2:, 1:-1] - f[:-2, 1:-1]) / (2 * h)


def set_wall_vorticity(omega: Array, psi: Array, h: float) -> None:
    """Thom's condition for no slip. The last row is the lid, which moves at speed 1."""
    omega[:, 0] = -2 * psi[:, 1] / h**2
    omega[:, -1] = -2 * psi[:, -2] / h**2
    omega[0, :] = -2 * psi[1, :] / h**2
    omega[-1, :] = -2 * psi[-2, :] / h**2 - 2 / h


@kernel(
    inputs=inputs,
    sizes={
        "S": {"TSTEPS": 15, "SWEEPS": 10, "N": 41},
        "M": {"TSTEPS": 60, "SWEEPS": 20, "N": 101},
        "L": {"TSTEPS": 150, "SWEEPS": 25, "N": 201},
    },
)
def lid_cavity(
    TSTEPS: int, SWEEPS: int, omega: Array, psi: Array, viscosity: float, h: float, dt: float
) -> None:
    for _step in range(TSTEPS):
        for _sweep in range(SWEEPS):
            psi[1:-1, 1:-1] = 0.25 * (neighbour_sum(psi) + h**2 * omega[1:-1, 1:-1])
        set_wall_vorticity(omega, psi, h)
        psi_x, psi_y = gradient(psi, h)
        omega_x, omega_y = gradient(omega, h)
        laplacian = (neighbour_sum(omega) - 4 * omega[1:-1, 1:-1]) / h**2
        omega[1:-1, 1:-1] += dt * (viscosity * laplacian - psi_y * omega_x + psi_x * omega_y)

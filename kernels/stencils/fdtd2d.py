"""Maxwell's equations on a Yee grid (FDTD): a driven point source in a metal box."""

import numpy as np

from pybench.kernels.definition import Array, kernel

COURANT = 0.6  # c·Δt/Δx, stable below 1/√2


def inputs(rng: np.random.Generator, TSTEPS: int, NX: int, NY: int) -> tuple[Array, Array, Array, Array]:
    ez = np.pad(rng.normal(size=(NX - 2, NY - 2)), 1)
    return ez, rng.normal(size=(NX, NY - 1)), rng.normal(size=(NX - 1, NY)), np.sin(0.3 * np.arange(TSTEPS))


@kernel(
    inputs=inputs,
    sizes={
        "S": {"TSTEPS": 30, "NX": 80, "NY": 100},
        "M": {"TSTEPS": 100, "NX": 200, "NY": 250},
        "L": {"TSTEPS": 200, "NX": 400, "NY": 500},
    },
)
def fdtd2d(ez: Array, hx: Array, hy: Array, source: Array) -> None:
    nx, ny = ez.shape
    for drive in source:
        hx -= COURANT * (ez[:, 1:] - ez[:, :-1])
        hy += COURANT * (ez[1:, :] - ez[:-1, :])
        ez[1:-1, 1:-1] += COURANT * ((hy[1:, 1:-1] - hy[:-1, 1:-1]) - (hx[1:-1, 1:] - hx[1:-1, :-1]))
        ez[nx // 2, ny // 2] += drive

"""Electrons on a periodic line: deposit the charge, solve for the field by FFT, push."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int, CELLS: int) -> tuple[Array, Array, int, float, int]:
    return rng.random(N), rng.normal(0, 0.02, N) + rng.choice([-0.1, 0.1], N), CELLS, 0.1, 10


@kernel(
    inputs=inputs,
    sizes={
        "S": {"N": 5_000, "CELLS": 32},
        "M": {"N": 100_000, "CELLS": 128},
        "L": {"N": 600_000, "CELLS": 512},
    },
)
def particle_in_cell(x: Array, v: Array, cells: int, dt: float, steps: int) -> None:
    wavenumbers = 2 * np.pi * np.fft.rfftfreq(cells, d=1 / cells)
    for _ in range(steps):
        left = np.floor(x * cells).astype(int)
        share = x * cells - left
        left, right = left % cells, (left + 1) % cells
        density = np.zeros(cells)
        np.add.at(density, left, 1 - share)
        np.add.at(density, right, share)
        spectrum = np.fft.rfft(1 - density / density.mean())
        spectrum[1:] /= 1j * wavenumbers[1:]
        spectrum[0] = 0
        field = np.fft.irfft(spectrum, n=cells)
        v -= dt * (field[left] * (1 - share) + field[right] * share)
        x += dt * v
        x %= 1.0

"""Mandelbrot escape counts, advancing only the points that have not escaped.

Idea from https://github.com/serge-sans-paille/pythran/issues/1368.
Uses: complex numbers, 2-D boolean-mask reads and writes, a tuple result of mixed dtypes.
"""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, WIDTH: int, HEIGHT: int) -> tuple[Array, int, float]:
    across = np.linspace(-2.05, 0.7, WIDTH)
    down = np.linspace(-1.15, 1.2, HEIGHT)
    # Few steps at every size: near the edge of the set, each one magnifies rounding.
    return across[None, :] + 1j * down[:, None], 20, 2.0


@kernel(
    inputs=inputs,
    sizes={
        "S": {"WIDTH": 24, "HEIGHT": 18},
        "M": {"WIDTH": 560, "HEIGHT": 420},
        "L": {"WIDTH": 1600, "HEIGHT": 1200},
    },
)
def escape_masked(plane: Array, steps: int, radius: float) -> tuple[Array, Array]:
    orbit = np.zeros_like(plane)
    survived = np.zeros(plane.shape, dtype=np.int64)
    for _ in range(steps):
        alive = np.abs(orbit) < radius
        current = orbit[alive]
        orbit[alive] = current * current + plane[alive]
        survived[alive] += 1
    return survived, orbit

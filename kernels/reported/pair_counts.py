"""Weighted count of point pairs that lie within each of several radii.

Idea from https://github.com/jax-ml/jax/issues/3002.
Uses: nested loops, a data-dependent while loop, += at a computed index.
"""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, LEFT: int, RIGHT: int) -> tuple[Array, Array, Array, Array, Array]:
    limits_sq = np.linspace(0.1, 0.9, 6) ** 2
    return rng.random((LEFT, 3)), rng.random(LEFT), rng.random((RIGHT, 3)), rng.random(RIGHT), limits_sq


@kernel(
    inputs=inputs,
    sizes={
        "S": {"LEFT": 30, "RIGHT": 24},
        "M": {"LEFT": 160, "RIGHT": 128},
        "L": {"LEFT": 500, "RIGHT": 400},
    },
)
def pair_counts(left: Array, left_w: Array, right: Array, right_w: Array, limits_sq: Array) -> Array:
    totals = np.zeros(limits_sq.shape[0])
    for a in range(left.shape[0]):
        for b in range(right.shape[0]):
            gap_sq = 0.0
            for axis in range(3):
                gap_sq += (left[a, axis] - right[b, axis]) ** 2
            shell = limits_sq.shape[0] - 1
            while shell >= 0 and gap_sq <= limits_sq[shell]:
                totals[shell] += left_w[a] * right_w[b]
                shell -= 1
    return totals

"""Chance that a random ordering of `items` things has at most `most` inversions.

Idea from https://github.com/serge-sans-paille/pythran/issues/1753.
Uses: only integer arguments, an array sized by an argument, cumsum, slices whose length
changes per iteration, an in-place update whose two sides OVERLAP, a scalar result.
"""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, ITEMS: int, MOST: int) -> tuple[int, int]:
    return ITEMS, MOST


@kernel(
    inputs=inputs,
    sizes={
        "S": {"ITEMS": 20, "MOST": 80},
        "M": {"ITEMS": 320, "MOST": 25_000},
        "L": {"ITEMS": 700, "MOST": 120_000},
    },
)
def inversion_tail(items: int, most: int) -> Array:
    mass = np.zeros(most + 1)
    mass[0] = 1.0
    for size in range(2, items + 1):
        mass = np.cumsum(mass) / size
        if size <= most:
            mass[size:] -= mass[:-size]
    return mass.sum()

"""The 0/1 knapsack: the greatest value that fits in each capacity, one item at a time."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int, CAPACITY: int) -> tuple[Array, Array, int]:
    return rng.integers(1, CAPACITY // 4, N), rng.uniform(1.0, 100.0, N), CAPACITY


@kernel(
    inputs=inputs,
    sizes={
        "S": {"N": 200, "CAPACITY": 10_000},
        "M": {"N": 1500, "CAPACITY": 40_000},
        "L": {"N": 5000, "CAPACITY": 100_000},
    },
)
def knapsack(weights: Array, values: Array, capacity: int) -> Array:
    best = np.zeros(capacity + 1)
    for item in range(len(weights)):
        w = weights[item]
        best[w:] = np.maximum(best[w:], best[:-w] + values[item])
    return best

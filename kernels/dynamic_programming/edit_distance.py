"""The fewest insertions, deletions and substitutions that turn one sequence into another."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, M: int, N: int) -> tuple[Array, Array]:
    return rng.integers(0, 4, M, dtype=np.uint8), rng.integers(0, 4, N, dtype=np.uint8)


@kernel(inputs=inputs, sizes={"S": {"M": 60, "N": 70}, "M": {"M": 230, "N": 270}, "L": {"M": 700, "N": 800}})
def edit_distance(a: Array, b: Array) -> Array:
    """Entry [i, j] of the result is the distance between a[:i] and b[:j]."""
    m, n = len(a), len(b)
    distance = np.zeros((m + 1, n + 1), dtype=np.int64)
    distance[:, 0] = np.arange(m + 1)
    distance[0, :] = np.arange(n + 1)
    for i in range(1, m + 1):
        for j in range(1, n + 1):
            cost = 0 if a[i - 1] == b[j - 1] else 1
            distance[i, j] = min(
                distance[i - 1, j] + 1, distance[i, j - 1] + 1, distance[i - 1, j - 1] + cost
            )
    return distance

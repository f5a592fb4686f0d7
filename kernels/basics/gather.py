"""A weighted sum of slices picked from a table: Σ weights[k] · table[index[k]].

The index names each of the N slices N times, so the gathered array is N times the size of the table.
"""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int) -> tuple[Array, Array, Array]:
    return rng.random(N * N), rng.random((N, 100, 100)), np.tile(np.arange(N), N)


@kernel(inputs=inputs, sizes={"S": {"N": 10}, "M": {"N": 25}, "L": {"N": 50}})
def gather(weights: Array, table: Array, index: Array) -> Array:
    return np.sum(weights[:, None, None] * table[index], axis=0)

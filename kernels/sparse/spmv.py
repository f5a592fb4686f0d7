"""A sparse matrix in compressed rows (CSR) times a vector, one slice per row."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int, PER_ROW: int) -> tuple[Array, Array, Array, Array]:
    # Rows vary in length around PER_ROW, and some are empty.
    row_start = np.concatenate(([0], np.cumsum(rng.integers(0, 2 * PER_ROW + 1, N))))
    entries = row_start[-1]
    return row_start, rng.integers(0, N, entries), rng.random(entries), rng.random(N)


@kernel(
    inputs=inputs,
    sizes={
        "S": {"N": 2000, "PER_ROW": 8},
        "M": {"N": 25_000, "PER_ROW": 16},
        "L": {"N": 200_000, "PER_ROW": 32},
    },
)
def spmv(row_start: Array, col: Array, val: Array, x: Array) -> Array:
    y = np.empty(row_start.size - 1)
    for i in range(y.size):
        lo, hi = row_start[i], row_start[i + 1]
        y[i] = val[lo:hi] @ x[col[lo:hi]]
    return y

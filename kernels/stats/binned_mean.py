"""The count and the mean of y in equal bins of x, from a plain and a weighted histogram."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int, BINS: int) -> tuple[Array, Array, int]:
    x = rng.uniform(-1.1, 1.1, N)
    return x, np.exp(x) + rng.random(N), BINS


@kernel(
    inputs=inputs,
    sizes={
        "S": {"N": 100_000, "BINS": 50},
        "M": {"N": 2_000_000, "BINS": 200},
        "L": {"N": 15_000_000, "BINS": 1000},
    },
)
def binned_mean(x: Array, y: Array, bins: int) -> tuple[Array, Array]:
    counts, _ = np.histogram(x, bins=bins, range=(-1.0, 1.0))
    totals, _ = np.histogram(x, bins=bins, range=(-1.0, 1.0), weights=y)
    return counts, totals / np.maximum(counts, 1)

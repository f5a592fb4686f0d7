"""A mean and a deviation that ignore outliers: drop what lies beyond k·σ, and repeat."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int) -> tuple[Array, float, int]:
    values = rng.normal(10.0, 2.0, N)
    values[::50] += rng.exponential(40.0, values[::50].size)
    return values, 3.0, 5


@kernel(inputs=inputs, sizes={"S": {"N": 60_000}, "M": {"N": 1_000_000}, "L": {"N": 6_000_000}})
def sigma_clip(values: Array, k: float, rounds: int) -> tuple[float, float, int]:
    keep = np.ones(values.shape, dtype=np.bool_)
    for _ in range(rounds):
        kept = values[keep]
        keep &= np.abs(values - kept.mean()) <= k * kept.std()
    return values[keep].mean(), values[keep].std(), keep.sum()

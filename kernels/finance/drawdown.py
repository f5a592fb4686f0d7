"""Risk figures of many price series: the worst fall from a peak, and the value at risk."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, SERIES: int, DAYS: int) -> tuple[Array]:
    return (100 * np.exp(np.cumsum(rng.normal(0, 0.01, (SERIES, DAYS)), axis=1)),)


@kernel(
    inputs=inputs,
    sizes={
        "S": {"SERIES": 50, "DAYS": 500},
        "M": {"SERIES": 500, "DAYS": 1_500},
        "L": {"SERIES": 2_500, "DAYS": 2_500},
    },
)
def drawdown(prices: Array) -> tuple[Array, Array, Array]:
    falls = 1 - prices / np.maximum.accumulate(prices, axis=1)
    worst = falls.max(axis=1)
    at_risk = -np.percentile(np.diff(np.log(prices), axis=1), 5, axis=1)
    return worst, at_risk, np.argsort(worst)[::-1][:10]

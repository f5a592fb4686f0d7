"""European option prices, with a polynomial for the normal distribution function."""

import numpy as np

from pybench.kernels.definition import Array, kernel

# Hastings's approximation of the normal tail, good to 7.5e-8.
COEFFICIENTS = (0.319381530, -0.356563782, 1.781477937, -1.821255978, 1.330274429)


def normal_cdf(z: Array, scale: float = 0.2316419) -> Array:
    t = 1.0 / (1.0 + scale * np.abs(z))
    series = np.zeros_like(z)
    for coefficient in reversed(COEFFICIENTS):
        series = (series + coefficient) * t
    tail = series * np.exp(-0.5 * z**2) / np.sqrt(2 * np.pi)
    return np.where(z > 0, 1.0 - tail, tail)


def inputs(rng: np.random.Generator, N: int) -> tuple[Array, Array, Array, float, float]:
    return rng.uniform(10, 50, N), rng.uniform(10, 50, N), rng.uniform(0.5, 2, N), 0.03, 0.25


@kernel(inputs=inputs, sizes={"S": {"N": 20_000}, "M": {"N": 300_000}, "L": {"N": 3_000_000}})
def black_scholes(spot: Array, strike: Array, years: Array, rate: float, sigma: float) -> tuple[Array, Array]:
    spread = sigma * np.sqrt(years)
    d1 = (np.log(spot / strike) + (rate + sigma**2 / 2) * years) / spread
    discounted = strike * np.exp(-rate * years)
    call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread)
    return call, call - spot + discounted

"""A second-order recursive filter: yₙ = b₀xₙ + b₁xₙ₋₁ + b₂xₙ₋₂ − a₁yₙ₋₁ − a₂yₙ₋₂."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int) -> tuple[Array, Array, Array]:
    # A low-pass filter whose poles lie at radius 0.64, so rounding dies away.
    return np.array([0.07, 0.14, 0.07]), np.array([1.0, -1.14, 0.41]), rng.normal(size=N)


@kernel(inputs=inputs, sizes={"S": {"N": 4000}, "M": {"N": 70_000}, "L": {"N": 700_000}})
def biquad(b: Array, a: Array, x: Array) -> Array:
    y = np.empty_like(x)
    x1 = x2 = y1 = y2 = 0.0
    for n, sample in enumerate(x):
        y[n] = b[0] * sample + b[1] * x1 + b[2] * x2 - a[1] * y1 - a[2] * y2
        x1, x2 = sample, x1
        y1, y2 = y[n], y1
    return y

"""Cap the magnitude of complex samples and keep their phase.

Idea from https://github.com/serge-sans-paille/pythran/issues/433.
Uses: complex numbers, built-in abs, a data-dependent branch in a helper with an early return.
The input holds a zero, so evaluating both sides of the branch divides by zero.
"""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int) -> tuple[Array, float]:
    signal = rng.normal(size=N) + 1j * rng.normal(size=N)
    signal[11:12] = 0
    return signal, 1.25


def _limit_one(value: complex, ceiling: float) -> complex:
    size = abs(value)
    if size <= ceiling:
        return value
    return value * (ceiling / size)


@kernel(inputs=inputs, sizes={"S": {"N": 300}, "M": {"N": 150_000}, "L": {"N": 1_500_000}})
def limit_magnitude(signal: Array, ceiling: float) -> Array:
    limited = np.empty_like(signal)
    for t in range(signal.shape[0]):
        limited[t] = _limit_one(signal[t], ceiling)
    return limited

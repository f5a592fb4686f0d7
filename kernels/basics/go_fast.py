"""A matrix plus the sum of tanh over its diagonal: a scalar loop, then a broadcast."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int) -> tuple[Array]:
    return (rng.random((N, N)),)


@kernel(inputs=inputs, sizes={"S": {"N": 200}, "M": {"N": 500}, "L": {"N": 1000}})
def go_fast(a: Array) -> Array:
    trace = 0.0
    for i in range(a.shape[0]):
        trace += np.tanh(a[i, i])
    return a + trace

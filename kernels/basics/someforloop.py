"""Every element times five, in place, through two Python loops and a helper."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int) -> tuple[Array]:
    return (rng.random((N, N)),)


def times_five(value: float) -> float:
    return value * 5


@kernel(inputs=inputs, sizes={"S": {"N": 100}, "M": {"N": 400}, "L": {"N": 1000}})
def someforloop(A: Array) -> None:
    for i in range(A.shape[0]):
        for j in range(A.shape[1]):
            A[i, j] = times_five(A[i, j])

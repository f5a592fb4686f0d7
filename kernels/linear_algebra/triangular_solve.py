"""Solves L·U·x = b from packed factors: forward substitution, then back substitution."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int) -> tuple[Array, Array]:
    return rng.random((N, N)) / N + np.eye(N), rng.random(N)


@kernel(inputs=inputs, sizes={"S": {"N": 600}, "M": {"N": 3000}, "L": {"N": 5000}})
def triangular_solve(LU: Array, b: Array) -> Array:
    n = len(b)
    x = np.empty_like(b)
    for i in range(n):  # L has ones on its diagonal, which are not stored
        x[i] = b[i] - LU[i, :i] @ x[:i]
    for i in range(n - 1, -1, -1):
        x[i] = (x[i] - LU[i, i + 1 :] @ x[i + 1 :]) / LU[i, i]
    return x

"""The Cholesky factor of a positive definite matrix, A = L·Lᵀ, a column at a time."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int) -> tuple[Array]:
    noise = rng.random((N, N))
    return (noise + noise.T + 2 * N * np.eye(N),)


@kernel(inputs=inputs, sizes={"S": {"N": 200}, "M": {"N": 1000}, "L": {"N": 2500}})
def cholesky(A: Array) -> Array:
    L = np.zeros_like(A)
    for j in range(A.shape[0]):
        L[j, j] = np.sqrt(A[j, j] - np.dot(L[j, :j], L[j, :j]))
        L[j + 1 :, j] = (A[j + 1 :, j] - L[j + 1 :, :j] @ L[j, :j]) / L[j, j]
    return L

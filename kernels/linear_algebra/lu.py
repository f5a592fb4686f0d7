"""LU factorisation with partial pivoting, in place: A[order] = L·U, by rank-one updates."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int) -> tuple[Array]:
    # One entry dominates each column, so rounding never decides a pivot. The shuffle forces row swaps.
    return (rng.permutation(rng.random((N, N)) + N * np.eye(N)),)


@kernel(inputs=inputs, sizes={"S": {"N": 120}, "M": {"N": 450}, "L": {"N": 1000}})
def lu(A: Array) -> Array:
    n = A.shape[0]
    order = np.arange(n)
    for k in range(n - 1):
        pivot = k + np.argmax(np.abs(A[k:, k]))
        if pivot != k:
            row = A[k].copy()
            A[k] = A[pivot]
            A[pivot] = row
            order[k], order[pivot] = order[pivot], order[k]
        A[k + 1 :, k] /= A[k, k]
        A[k + 1 :, k + 1 :] -= np.outer(A[k + 1 :, k], A[k, k + 1 :])
    return order

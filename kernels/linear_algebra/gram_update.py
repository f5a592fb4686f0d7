"""A symmetric rank-k update of the lower triangle only: tril(C) ← tril(C + α·A·Aᵀ)."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int, K: int) -> tuple[float, Array, Array]:
    return 0.5, rng.random((N, K)), rng.random((N, N))


@kernel(
    inputs=inputs, sizes={"S": {"N": 250, "K": 100}, "M": {"N": 1000, "K": 400}, "L": {"N": 2400, "K": 1000}}
)
def gram_update(alpha: float, A: Array, C: Array) -> None:
    for i in range(C.shape[0]):
        C[i, : i + 1] += alpha * (A[: i + 1] @ A[i])

"""The general matrix product, in place: C ← α·A·B + β·C."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, M: int, N: int, K: int) -> tuple[float, Array, Array, float, Array]:
    return 0.75, rng.random((M, K)), rng.random((K, N)), -1.25, rng.random((M, N))


@kernel(
    inputs=inputs,
    sizes={
        "S": {"M": 300, "N": 350, "K": 400},
        "M": {"M": 900, "N": 1000, "K": 1100},
        "L": {"M": 2000, "N": 2200, "K": 2400},
    },
)
def gemm(alpha: float, A: Array, B: Array, beta: float, C: Array) -> None:
    C *= beta
    C += alpha * (A @ B)

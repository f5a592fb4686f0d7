"""The triangle R of A = Q·R, by Householder reflections I − 2·v·vᵀ."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, M: int, N: int) -> tuple[Array]:
    # A heavy diagonal keeps each leading entry far from zero, where rounding would pick its sign.
    return (rng.uniform(-1, 1, (M, N)) + 2 * np.sqrt(M) * np.eye(M, N),)


def reflector(x: Array) -> Array:
    """The unit vector v whose reflection takes x onto the first axis."""
    v = x.copy()
    v[0] += np.sign(x[0]) * np.linalg.norm(x)
    return v / np.linalg.norm(v)


@kernel(
    inputs=inputs, sizes={"S": {"M": 150, "N": 80}, "M": {"M": 500, "N": 280}, "L": {"M": 1200, "N": 650}}
)
def householder_qr(A: Array) -> Array:
    R = A.copy()
    n = A.shape[1]
    for k in range(n):
        v = reflector(R[k:, k])
        R[k:, k:] -= 2.0 * np.outer(v, v @ R[k:, k:])
    return np.triu(R[:n])

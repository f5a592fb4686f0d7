"""w @ x + b on float32 matrices: one call that takes far longer to finish than to start."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int) -> tuple[Array, Array, Array]:
    w, x = rng.random((N, N), dtype=np.float32), rng.random((N, N), dtype=np.float32)
    return w, x, rng.random(N, dtype=np.float32)


@kernel(inputs=inputs, sizes={"S": {"N": 256}, "M": {"N": 512}, "L": {"N": 1024}})
def affine(w: Array, x: Array, b: Array) -> Array:
    return w @ x + b

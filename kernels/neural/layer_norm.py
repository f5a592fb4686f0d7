"""Layer normalisation: each row shifted and scaled to mean 0 and variance 1, then by γ and β."""

import numpy as np

from pybench.kernels.definition import Array, kernel

EPSILON = 1e-5


def inputs(rng: np.random.Generator, ROWS: int, WIDTH: int) -> tuple[Array, Array, Array]:
    x = rng.random((ROWS, WIDTH), dtype=np.float32)
    return x, 0.5 + rng.random(WIDTH, dtype=np.float32), rng.random(WIDTH, dtype=np.float32)


@kernel(
    inputs=inputs,
    sizes={
        "S": {"ROWS": 2000, "WIDTH": 256},
        "M": {"ROWS": 16_000, "WIDTH": 768},
        "L": {"ROWS": 40_000, "WIDTH": 1024},
    },
)
def layer_norm(x: Array, gamma: Array, beta: Array) -> Array:
    mean = np.mean(x, axis=1, keepdims=True)
    variance = np.var(x, axis=1, keepdims=True)
    return gamma * (x - mean) / np.sqrt(variance + EPSILON) + beta

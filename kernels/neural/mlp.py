"""A perceptron with two hidden layers: relu(relu(x·W₁ + b₁)·W₂ + b₂)·W₃ + b₃."""

from itertools import pairwise

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, BATCH: int, FEATURES: int, HIDDEN: int) -> tuple[Array, ...]:
    arguments = [rng.standard_normal((BATCH, FEATURES), dtype=np.float32)]
    for fan_in, fan_out in pairwise((FEATURES, HIDDEN, HIDDEN, 10)):
        arguments.append(rng.standard_normal((fan_in, fan_out), dtype=np.float32) * (2 / fan_in) ** 0.5)
        arguments.append(rng.random(fan_out, dtype=np.float32))
    return tuple(arguments)


def relu(x: Array) -> Array:
    return np.maximum(x, 0)


@kernel(
    inputs=inputs,
    sizes={
        "S": {"BATCH": 256, "FEATURES": 200, "HIDDEN": 400},
        "M": {"BATCH": 1536, "FEATURES": 784, "HIDDEN": 1024},
        "L": {"BATCH": 5120, "FEATURES": 784, "HIDDEN": 2048},
    },
)
def mlp(x: Array, w1: Array, b1: Array, w2: Array, b2: Array, w3: Array, b3: Array) -> Array:
    hidden = relu(x @ w1 + b1)
    hidden = relu(hidden @ w2 + b2)
    return hidden @ w3 + b3

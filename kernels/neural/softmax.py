"""Softmax along the last axis, shifted by the maximum so that exp cannot overflow."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, BATCH: int, LENGTH: int, CLASSES: int) -> tuple[Array]:
    return (2 * rng.standard_normal((BATCH, LENGTH, CLASSES), dtype=np.float32),)


@kernel(
    inputs=inputs,
    sizes={
        "S": {"BATCH": 16, "LENGTH": 128, "CLASSES": 256},
        "M": {"BATCH": 64, "LENGTH": 256, "CLASSES": 750},
        "L": {"BATCH": 80, "LENGTH": 512, "CLASSES": 1000},
    },
)
def softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)

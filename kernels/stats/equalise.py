"""Histogram equalisation of an 8-bit image: each grey level maps to its cumulative share."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int) -> tuple[Array]:
    return (rng.triangular(20, 70, 200, (N, N)).astype(np.uint8),)


@kernel(inputs=inputs, sizes={"S": {"N": 700}, "M": {"N": 3000}, "L": {"N": 7000}})
def equalise(image: Array) -> Array:
    counts = np.bincount(image.ravel(), minlength=256)
    levels = (255 * np.cumsum(counts) // image.size).astype(np.uint8)
    return levels[image]

"""Rotates a colour image about its centre, with bilinear interpolation."""

import math

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int) -> tuple[Array, float]:
    return rng.random((N, N + N // 2, 3)), 25.0


@kernel(inputs=inputs, sizes={"S": {"N": 80}, "M": {"N": 400}, "L": {"N": 1_000}})
def rotate_image(image: Array, degrees: float) -> Array:
    height, width = image.shape[:2]
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    middle_y, middle_x = (height - 1) / 2, (width - 1) / 2
    y, x = np.meshgrid(np.arange(height) - middle_y, np.arange(width) - middle_x, indexing="ij")
    rows = np.clip(cos * y + sin * x + middle_y, 0, height - 1)
    columns = np.clip(cos * x - sin * y + middle_x, 0, width - 1)
    top = np.minimum(rows.astype(np.intp), height - 2)
    left = np.minimum(columns.astype(np.intp), width - 2)
    down, right = (rows - top)[..., None], (columns - left)[..., None]
    upper = image[top, left] * (1 - right) + image[top, left + 1] * right
    lower = image[top + 1, left] * (1 - right) + image[top + 1, left + 1] * right
    return upper * (1 - down) + lower * down

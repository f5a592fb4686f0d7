"""A convolution layer without padding, channels last: one matrix product for each filter tap."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(
    rng: np.random.Generator, BATCH: int, N: int, CHANNELS: int, FILTERS: int
) -> tuple[Array, Array, Array]:
    images = rng.random((BATCH, N, N, CHANNELS), dtype=np.float32)
    filters = rng.standard_normal((3, 3, CHANNELS, FILTERS), dtype=np.float32) / (9 * CHANNELS) ** 0.5
    return images, filters, rng.random(FILTERS, dtype=np.float32)


@kernel(
    inputs=inputs,
    sizes={
        "S": {"BATCH": 8, "N": 32, "CHANNELS": 8, "FILTERS": 16},
        "M": {"BATCH": 24, "N": 64, "CHANNELS": 16, "FILTERS": 32},
        "L": {"BATCH": 32, "N": 112, "CHANNELS": 32, "FILTERS": 64},
    },
)
def conv2d(images: Array, filters: Array, bias: Array) -> Array:
    taps_y, taps_x, _, depth = filters.shape
    height = images.shape[1] - taps_y + 1
    width = images.shape[2] - taps_x + 1
    features = np.zeros((images.shape[0], height, width, depth), dtype=images.dtype)
    for dy in range(taps_y):
        for dx in range(taps_x):
            features += images[:, dy : dy + height, dx : dx + width, :] @ filters[dy, dx]
    return features + bias

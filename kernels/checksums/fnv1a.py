"""The 32-bit FNV-1a hash of many keys at once: xor in a byte, multiply, and let it wrap."""

import numpy as np

from pybench.kernels.definition import Array, kernel

OFFSET_BASIS = 2166136261
PRIME = 16777619


def inputs(rng: np.random.Generator, N: int, LENGTH: int) -> tuple[Array]:
    return (rng.integers(0, 256, (N, LENGTH), dtype=np.uint8),)


@kernel(
    inputs=inputs,
    sizes={
        "S": {"N": 80_000, "LENGTH": 16},
        "M": {"N": 1_000_000, "LENGTH": 32},
        "L": {"N": 5_000_000, "LENGTH": 32},
    },
)
def fnv1a(keys: Array) -> Array:
    hashes = np.full(keys.shape[0], OFFSET_BASIS, dtype=np.uint32)
    for position in range(keys.shape[1]):
        hashes ^= keys[:, position]
        hashes *= np.uint32(PRIME)
    return hashes

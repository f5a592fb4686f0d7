"""The CRC-32 of a message, a bit at a time: long division by a polynomial over GF(2)."""

import numpy as np

from pybench.kernels.definition import Array, kernel

POLYNOMIAL = 0xEDB88320  # that of Ethernet and zip, lowest power in the highest bit


def inputs(rng: np.random.Generator, N: int) -> tuple[Array]:
    return (rng.integers(0, 256, N, dtype=np.uint8),)


@kernel(inputs=inputs, sizes={"S": {"N": 4000}, "M": {"N": 60_000}, "L": {"N": 600_000}})
def crc32(message: Array) -> int:
    remainder = 0xFFFFFFFF
    for byte in message:
        remainder ^= int(byte)
        for _ in range(8):
            if remainder & 1:
                remainder = (remainder >> 1) ^ POLYNOMIAL
            else:
                remainder >>= 1
    return remainder ^ 0xFFFFFFFF

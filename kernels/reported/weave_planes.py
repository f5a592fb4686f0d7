"""Turn two back-to-back byte planes into one plane of alternating bytes.

Idea from https://github.com/serge-sans-paille/pythran/issues/2095.
Uses: uint8, writes to slices with a step, an output argument, no return value.
"""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int) -> tuple[Array, Array]:
    return rng.integers(0, 256, N, dtype=np.uint8), np.zeros(N, dtype=np.uint8)


@kernel(inputs=inputs, sizes={"S": {"N": 4096}, "M": {"N": 50_000_000}, "L": {"N": 150_000_000}})
def weave_planes(planar: Array, woven: Array) -> None:
    half = planar.shape[0] // 2
    woven[0::2] = planar[:half]
    woven[1::2] = planar[half:]

"""The values that rows refer to by name.

A name has one dtype, shape and layout, and one or more contents. A build is called once for each of the
`CASES`, so a row meets NaN, infinities or negative numbers just by using a name that holds them.
"""

import numpy as np

CASES = ("ordinary values", "NaN and negatives", "infinities and extremes", "ties and zeros")
SIDE = 16  # enough iterations for JAX to make an array operation of an independent loop
nan, inf = np.nan, np.inf


def inputs(case):
    def one_of(*contents, dtype=None):
        return np.array(contents[case % len(contents)], dtype)

    rng = np.random.default_rng(case)
    x, y = rng.uniform(0.1, 0.9, (2, 6))
    A, B, T = rng.random((4, 6)), rng.random((6, 6)), rng.random((3, 4, 6))
    w = one_of(
        [0.7, -1.3, 2.6, -0.2, 0.4, 5.1],
        [1.0, nan, -3.0, 2.0, nan, 0.25],
        [inf, 2.0, -inf, 1e-3, 30.0, -40.0],
        [0.5, 0.0, -2.5, 0.5, 1.5, -1.0],
    )
    v = one_of(
        [1.2, 0.6, -0.9, -2.2, 3.0, 0.8],
        [nan, 2.0, -2.0, -0.5, nan, 4.0],
        [inf, -inf, 3.0, inf, -7.0, 0.5],
        [0.5, 0.0, 0.0, -0.5, -1.5, 2.0],
    )
    n = one_of(
        [7, 14, 3, 28, 35, 9], [-7, 14, -3, -28, 0, 9], [2**40, -(2**40), 5, -1, 1, 3], [0, 4, 4, 0, -4, 1]
    )
    return {
        # Floats between 0 and 1. S is positive definite, and B + 2 I is regular but not symmetric.
        "x": x,
        "y": y,
        "A": A,
        "B": B + 2 * np.eye(6),
        "S": A.T @ A + np.eye(6),
        "T": T,
        "z": (x - 0.5) + 1j * (y - 0.5),
        # Floats of either sign, with NaN, infinities, ties and zeros.
        "w": w,
        "v": v,
        "W": np.array([w, x, v, y]),
        "gaps": np.where(np.arange(6) % 4 == case, nan, x),
        # Integers: k is in range(6), with repeats. The rest have both signs.
        "k": one_of([3, 1, 0, 3, 2, 5], [5, 5, 4, 0, 0, 1]),
        "index": one_of([0, 2, 3], [-1, -4, 1], [-4, 3, -2]),
        "n": n,
        "divisor": one_of([2, 3, 4, 5, 6, 7], [-2, -3, 4, -7, -6, -1], [-3, 7, -5, -1, 1, 2**33]),
        "or_zero": one_of([2, 3, 4, 5, 6, 7], [0, -3, 0, -7, 0, 1]),
        "shift": one_of([0, 1, 2, 3, 4, 5], [63, 64, 65, 128, 200, 64], [7, 8, 9, 31, 32, 33]),
        "mask": one_of([1, 0, 1, 1, 0, 0], [0, 1, 0, 0, 0, 1], [1] * 6, [0] * 6, dtype=bool),
        # Other widths.
        "f32": x.astype(np.float32),
        "F32": A.astype(np.float32),
        "c64": (x + 1j * y).astype(np.complex64),
        "i8": one_of([1, 2, 3, 4, 5, 6], [-128, 127, -1, 100, -100, 3], dtype=np.int8),
        "u8": one_of([1, 2, 3, 4, 5, 6], [255, 128, 0, 200, 17, 1], dtype=np.uint8),
        "i32": one_of([1, 2, 3, 4, 5, 6], [2**31 - 1, -(2**31), -5, 70000, 0, 9], dtype=np.int32),
        "u64": one_of([1, 2, 3, 4, 5, 6], [2**64 - 1, 2**63, 0, 2**53 + 1, 7, 1], dtype=np.uint64),
        # For the generated programs.
        "grid": rng.integers(-4 * case, 9, (SIDE, SIDE)),
        "across": rng.integers(-4 * case, 9, SIDE),
        "down": rng.integers(-4 * case, 9, SIDE),
        # Other layouts.
        "empty": np.zeros(0),
        "no_rows": np.zeros((0, 6)),
        "strided": rng.random((8, 18))[::2, ::3],
        "fortran": np.asfortranarray(rng.random((4, 6))),
        # Python's own numbers. A compiler may specialise on them, so they are the same in every case.
        "count": 3,
        "rate": 0.75,
    }

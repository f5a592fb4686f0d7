"""What Numba builds in place of a translation's product of a matrix and a vector."""

from typing import Any

import numba
import numpy as np

from pybench.runners.adapters.numba.internals import BLAS_GEMV


@numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True)  # type: ignore[untyped-decorator]
def gemv(matrix: Any, vector: Any, out: Any, from_the_left: bool) -> None:
    """Numba's own np.dot copies a matrix whose rows are apart, though BLAS takes it as it is."""
    size = matrix.itemsize
    is_turned = matrix.strides[1] != size
    rows = matrix.T if is_turned else matrix
    if rows.strides[1] != size or rows.strides[0] < size * rows.shape[1]:
        rows = rows.copy()
    if np.iscomplexobj(out):
        kind = ord("c") if size == 8 else ord("z")
    else:
        kind = ord("s") if size == 4 else ord("d")
    turn, numbers = ord("n") if from_the_left != is_turned else ord("t"), np.empty(2, out.dtype)
    numbers[0], numbers[1] = 1, 0
    height, width, step = rows.shape[0], rows.shape[1], rows.strides[0] // size
    BLAS_GEMV(
        kind,
        turn,
        width,
        height,
        numbers.ctypes,
        rows.ctypes,
        step,
        vector.ctypes,
        numbers[1:].ctypes,
        out.ctypes,
    )

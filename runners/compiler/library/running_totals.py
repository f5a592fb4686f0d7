"""Running totals, and totals of segments."""

import numpy as np

from pybench.runners.compiler.library.axes import around_axis, with_length
from pybench.runners.compiler.library.reductions import result_dtype
from pybench.runners.compiler.library.registry import Value, implements


@implements("ufunc.accumulate")
def accumulate(op: Value, a: Value, axis: Value = 0, dtype: Value = None) -> Value:
    if axis is None:
        return accumulate(op, a.ravel(), 0, dtype)
    cube = around_axis(a, axis)
    outer, length, inner = cube.shape
    out = np.empty(cube.shape, result_dtype(op, a, dtype))
    for i in range(outer if length > 0 else 0):
        if axis % a.ndim == a.ndim - 1:  # the total can stay in a register
            total = out[i, 0, 0] = np.astype(cube[i, 0, 0], out.dtype)
            for j in range(1, length):
                total = out[i, j, 0] = op(total, np.astype(cube[i, j, 0], out.dtype))
            continue
        for k in range(inner):
            out[i, 0, k] = cube[i, 0, k]
        for j in range(1, length):
            for k in range(inner):
                out[i, j, k] = op(out[i, j - 1, k], np.astype(cube[i, j, k], out.dtype))
    return out.reshape(a.shape)


@implements("np.cumsum")
def cumsum(a: Value, axis: Value = None, dtype: Value = None) -> Value:
    return accumulate(np.add, a, axis, dtype)


@implements("np.cumprod")
def cumprod(a: Value, axis: Value = None, dtype: Value = None) -> Value:
    return accumulate(np.multiply, a, axis, dtype)


@implements("ufunc.reduceat")
def reduceat(op: Value, a: Value, indices: Value, axis: Value = 0) -> Value:
    cube, starts = around_axis(a, axis), np.asarray(indices)
    outer, length, inner = cube.shape
    out = np.empty((outer, len(starts), inner), result_dtype(op, a, None))
    for i in range(outer):
        for part in range(len(starts)):
            for k in range(inner):
                out[i, part, k] = cube[i, starts[part], k]
            for j in range(starts[part] + 1, starts[part + 1] if part + 1 < len(starts) else length):
                for k in range(inner):
                    out[i, part, k] = op(out[i, part, k], cube[i, j, k])
    return out.reshape(with_length(a.shape, axis, len(starts)))

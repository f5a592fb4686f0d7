"""Sums and extremes along any axes."""

import math

import numpy as np

from pybench.runners.compiler.library.axes import around_axis, axes_of
from pybench.runners.compiler.library.registry import Value, implements


def reduced(op: Value, a: Value, axis: Value, dtype: Value, keepdims: Value) -> Value:
    if np.ndim(a) == 0:
        return np.astype(a, dtype)
    axes = tuple(sorted(axes_of(a, axis)))
    if len(axes) == a.ndim:
        total = np.astype(folded(op, a.ravel(), dtype), dtype)
        return np.full((1,) * a.ndim, total) if keepdims else total
    # The last run of adjacent axes goes first.
    end = axes[-1] + 1
    start = min([k for at, k in enumerate(axes) if end - k == len(axes) - at])
    outer, length = math.prod(a.shape[:start]), math.prod(a.shape[start:end])
    if end == a.ndim:
        out = reduced_rows(op, a.reshape(outer, length), dtype)
    else:
        out = reduced_middle(op, a.reshape(outer, length, math.prod(a.shape[end:])), dtype)
    out = out.reshape(a.shape[:start] + (1,) * (end - start if keepdims else 0) + a.shape[end:])
    if start == axes[0]:
        return out
    return reduced(op, out, tuple([k for k in axes if k < start]), dtype, keepdims)


def folded(op: Value, values: Value, dtype: Value) -> Value:
    """NumPy sums pairwise. To be as exact, a float32 sum is kept in float64."""
    wide = np.result_type(dtype, np.float64) if op is np.add and np.dtype(dtype).kind in "fc" else dtype
    n = values.shape[0]
    if n == 0:
        identity: Value = 1 if op.identity else 0
        return np.astype(identity, wide)
    total, start = np.astype(values[0], wide), 1
    if op in (np.add, np.maximum, np.minimum) and n >= 8:
        # Four independent chains, which the processor can overlap.
        b, c, d = np.astype(values[1], wide), np.astype(values[2], wide), np.astype(values[3], wide)
        for block in range(1, n // 4):
            total = op(total, np.astype(values[4 * block], wide))
            b = op(b, np.astype(values[4 * block + 1], wide))
            c = op(c, np.astype(values[4 * block + 2], wide))
            d = op(d, np.astype(values[4 * block + 3], wide))
        total, start = op(op(total, b), op(c, d)), n // 4 * 4
    for i in range(start, n):
        total = op(total, np.astype(values[i], wide))
    return total


def reduced_rows(op: Value, rows: Value, dtype: Value) -> Value:
    out = np.empty(rows.shape[0], dtype)
    for i in range(rows.shape[0]):
        out[i] = folded(op, rows[i], dtype)
    return out


def reduced_middle(op: Value, a: Value, dtype: Value) -> Value:
    outer, length, inner = a.shape
    out = np.full((outer, inner), 1 if op.identity else 0, dtype)
    for i in range(outer):
        for k in range(inner if length > 0 else 0):
            out[i, k] = a[i, 0, k]
        for j in range(1, length):
            for k in range(inner):
                out[i, k] = op(out[i, k], np.astype(a[i, j, k], dtype))
    return out


def total_dtype(a: Value, dtype: Value) -> Value:
    if dtype is not None:
        return dtype
    return np.uint64 if a.dtype.kind == "u" else np.int64 if a.dtype.kind in "bi" else a.dtype


def result_dtype(op: Value, a: Value, dtype: Value) -> Value:
    if op in (np.logical_and, np.logical_or, np.logical_xor):
        return np.bool_
    return total_dtype(a, dtype) if op in (np.add, np.multiply) or dtype is not None else a.dtype


@implements("ufunc.reduce")
def ufunc_reduce(
    op: Value,
    array: Value,
    axis: Value = 0,
    dtype: Value = None,
    *,
    keepdims: Value = False,
    initial: Value = None,
    where: Value = None,
) -> Value:
    a, kind = np.asarray(array), result_dtype(op, np.asarray(array), dtype)
    if where is not None:
        a = np.where(where, a, np.astype(initial if op.identity is None else op.identity, a.dtype))
    if initial is None:
        return reduced(op, a, axis, kind, keepdims)
    total = reduced(op, a, axis, kind, keepdims)
    return op(total, np.astype(initial, kind)) if a.size else np.full_like(total, initial)


@implements("np.sum")
def sum_(
    a: Value,
    axis: Value = None,
    dtype: Value = None,
    *,
    keepdims: Value = False,
    initial: Value = None,
    where: Value = None,
) -> Value:
    if initial is None and where is None:
        return reduced(np.add, a, axis, total_dtype(a, dtype), keepdims)
    return ufunc_reduce(np.add, a, axis, dtype, keepdims=keepdims, initial=initial, where=where)


@implements("np.prod")
def prod(
    a: Value,
    axis: Value = None,
    dtype: Value = None,
    *,
    keepdims: Value = False,
    initial: Value = None,
    where: Value = None,
) -> Value:
    return ufunc_reduce(np.multiply, a, axis, dtype, keepdims=keepdims, initial=initial, where=where)


@implements("np.max", "np.amax")
def max_(
    a: Value, axis: Value = None, *, keepdims: Value = False, initial: Value = None, where: Value = None
) -> Value:
    if initial is None:
        return reduced(np.maximum, a, axis, a.dtype, keepdims)
    return ufunc_reduce(np.maximum, a, axis, keepdims=keepdims, initial=initial, where=where)


@implements("np.min", "np.amin")
def min_(
    a: Value, axis: Value = None, *, keepdims: Value = False, initial: Value = None, where: Value = None
) -> Value:
    if initial is None:
        return reduced(np.minimum, a, axis, a.dtype, keepdims)
    return ufunc_reduce(np.minimum, a, axis, keepdims=keepdims, initial=initial, where=where)


@implements("np.any")
def any_(a: Value, axis: Value = None, *, keepdims: Value = False, where: Value = None) -> Value:
    return reduced(np.logical_or, a if where is None else (a != 0) & where, axis, np.bool_, keepdims)


@implements("np.all")
def all_(a: Value, axis: Value = None, *, keepdims: Value = False, where: Value = None) -> Value:
    return reduced(np.logical_and, a if where is None else (a != 0) | ~where, axis, np.bool_, keepdims)


def extreme_place(better: Value, a: Value, axis: Value, keepdims: Value) -> Value:
    """The first of equals wins, and so does the first NaN."""
    if axis is None or a.ndim == 1:
        best, place, values = a[(0,) * a.ndim], np.int64(0), a.ravel()
        for i in range(len(values)):
            if not better(best, values[i]):
                best, place = values[i], np.int64(i)
                if best != best:
                    break
        return np.full((1,) * a.ndim, place) if keepdims else place
    cube = around_axis(a, axis)
    outer, length, inner = cube.shape
    places = np.zeros((outer, inner), np.int64)
    best = np.empty(inner, a.dtype)
    for i in range(outer):
        for k in range(inner):
            best[k] = cube[i, 0, k]
        for j in range(1, length):
            for k in range(inner):
                if not better(best[k], cube[i, j, k]) and best[k] == best[k]:
                    best[k] = cube[i, j, k]
                    places[i, k] = j
    k = axis % a.ndim
    return places.reshape(a.shape[:k] + (1,) * keepdims + a.shape[k + 1 :])


@implements("np.argmax")
def argmax(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    return extreme_place(np.greater_equal, a, axis, keepdims)


@implements("np.argmin")
def argmin(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    return extreme_place(np.less_equal, a, axis, keepdims)

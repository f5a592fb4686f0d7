"""Sums, extremes and running totals along any axes."""

import math

import numpy as np

from pybench.runners.adapters.source.library.arithmetic import typed_as
from pybench.runners.adapters.source.library.registry import Native, Value, replaces

WHOLE = Native("a", kinds="bif")


def axes_of(a: Value, axis: Value) -> Value:
    if axis is None:
        return tuple(range(a.ndim))
    return tuple(sorted([k % a.ndim for k in (axis if isinstance(axis, tuple) else (axis,))]))


def reduced(op: Value, a: Value, axis: Value, dtype: Value, keepdims: Value) -> Value:
    if np.ndim(a) == 0:
        return np.astype(a, dtype)
    axes = axes_of(a, axis)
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
        return typed_as(1 if op.identity else 0, wide)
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


@replaces("ufunc.reduce")
def ufunc_reduce(op: Value, a: Value, axis: Value = 0, dtype: Value = None, keepdims: Value = False) -> Value:
    a = np.asarray(a)
    if op in (np.logical_and, np.logical_or, np.logical_xor):
        return reduced(op, a, axis, np.bool_, keepdims)
    return reduced(op, a, axis, total_dtype(a, dtype) if op in (np.add, np.multiply) else a.dtype, keepdims)


@replaces("np.sum", numba=Native("a axis", kinds="if"), pythran=Native("a axis", kinds="if"))
def sum_(
    a: Value, axis: Value = None, dtype: Value = None, *, keepdims: Value = False, where: Value = None
) -> Value:
    terms = a if where is None else np.where(where, a, typed_as(0, a.dtype))
    return reduced(np.add, terms, axis, total_dtype(a, dtype), keepdims)


@replaces("np.prod", numba=WHOLE, pythran=Native("a", kinds="if"))
def prod(a: Value, axis: Value = None, dtype: Value = None, *, keepdims: Value = False) -> Value:
    return reduced(np.multiply, a, axis, total_dtype(a, dtype), keepdims)


@replaces("np.max", "np.amax", numba=Native("a", "biuf", narrow=True), pythran=Native("a axis", kinds="i"))
def max_(
    a: Value, axis: Value = None, *, keepdims: Value = False, initial: Value = None, where: Value = None
) -> Value:
    if where is not None:
        a = np.where(where, a, typed_as(initial, a.dtype))
    if initial is None:
        return reduced(np.maximum, a, axis, a.dtype, keepdims)
    if axis is not None or keepdims:
        return np.maximum(reduced(np.maximum, a, axis, a.dtype, keepdims), initial)
    return np.maximum(np.max(a), initial) if a.size else np.astype(initial, a.dtype)


@replaces("np.min", "np.amin", numba=Native("a", "biuf", narrow=True), pythran=Native("a axis", kinds="i"))
def min_(
    a: Value, axis: Value = None, *, keepdims: Value = False, initial: Value = None, where: Value = None
) -> Value:
    if where is not None:
        a = np.where(where, a, typed_as(initial, a.dtype))
    if initial is None:
        return reduced(np.minimum, a, axis, a.dtype, keepdims)
    if axis is not None or keepdims:
        return np.minimum(reduced(np.minimum, a, axis, a.dtype, keepdims), initial)
    return np.minimum(np.min(a), initial) if a.size else np.astype(initial, a.dtype)


@replaces("np.any", numba=WHOLE, pythran=Native("a", kinds="b"))
def any_(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    return reduced(np.logical_or, a, axis, np.bool_, keepdims)


@replaces("np.all", numba=WHOLE, pythran=Native("a", kinds="b"))
def all_(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    return reduced(np.logical_and, a, axis, np.bool_, keepdims)


@replaces("np.count_nonzero", numba=WHOLE)
def count_nonzero(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    return reduced(np.add, a if a.dtype == np.bool_ else a != 0, axis, np.int64, keepdims)


@replaces("sum")
def builtin_sum(values: Value, start: Value = 0) -> Value:
    total = start
    for value in values:
        total = total + value
    return total


def best_by(better: Value, values: Value, key: Value) -> Value:
    items = list(values)
    best, record = items[0], key(items[0])
    for at in range(1, len(items)):
        score = key(items[at])
        if better(score, record):
            best, record = items[at], score
    return best


@replaces("max")
def builtin_max(values: Value, *, key: Value) -> Value:
    return best_by(np.greater, values, key)


@replaces("min")
def builtin_min(values: Value, *, key: Value) -> Value:
    return best_by(np.less, values, key)


@replaces("any")
def builtin_any(values: Value) -> Value:
    return np.any(np.asarray(values))


@replaces("all")
def builtin_all(values: Value) -> Value:
    return np.all(np.asarray(values))


def around_axis(a: Value, axis: Value) -> Value:
    """As three axes: those before `axis`, itself, and those after it."""
    k = axis % a.ndim
    return a.reshape(math.prod(a.shape[:k]), a.shape[k], math.prod(a.shape[k + 1 :]))


def with_length(shape: Value, axis: Value, length: Value) -> Value:
    k = axis % len(shape)
    return (*shape[:k], length, *shape[k + 1 :])


def extreme_place(better: Value, a: Value, axis: Value, keepdims: Value) -> Value:
    """The first of equals wins, and so does the first NaN."""
    if axis is None:
        return extreme_place(better, a.ravel(), 0, False)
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


@replaces("np.argmax", numba=Native("a", "biuf", narrow=True), pythran=Native("a", "if", ranks=[1]))
def argmax(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    return extreme_place(np.greater_equal, a, axis, keepdims)


@replaces("np.argmin", numba=Native("a", "biuf", narrow=True), pythran=Native("a", "if", ranks=[1]))
def argmin(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    return extreme_place(np.less_equal, a, axis, keepdims)


@replaces("ufunc.accumulate")
def accumulate(op: Value, a: Value, axis: Value = 0, dtype: Value = None) -> Value:
    if axis is None:
        return accumulate(op, a.ravel(), 0, dtype)
    cube = around_axis(a, axis)
    outer, length, inner = cube.shape
    out = np.empty(cube.shape, total_dtype(a, dtype) if op in (np.add, np.multiply) else a.dtype)
    for i in range(outer if length > 0 else 0):
        for k in range(inner):
            out[i, 0, k] = cube[i, 0, k]
        for j in range(1, length):
            for k in range(inner):
                out[i, j, k] = op(out[i, j - 1, k], np.astype(cube[i, j, k], out.dtype))
    return out.reshape(a.shape)


@replaces("np.cumsum", numba=Native("a", "ifc"), pythran=Native("a", "if", ranks=[1]))
def cumsum(a: Value, axis: Value = None, dtype: Value = None) -> Value:
    return accumulate(np.add, a, axis, dtype)


@replaces("np.cumprod", numba=Native("a", "ifc"), pythran=Native("a", "if", ranks=[1]))
def cumprod(a: Value, axis: Value = None, dtype: Value = None) -> Value:
    return accumulate(np.multiply, a, axis, dtype)


@replaces("ufunc.reduceat")
def reduceat(op: Value, a: Value, indices: Value, axis: Value = 0) -> Value:
    cube, starts = around_axis(a, axis), np.asarray(indices)
    outer, length, inner = cube.shape
    out = np.empty(
        (outer, len(starts), inner), total_dtype(a, None) if op in (np.add, np.multiply) else a.dtype
    )
    for i in range(outer):
        for part in range(len(starts)):
            for k in range(inner):
                out[i, part, k] = cube[i, starts[part], k]
            for j in range(starts[part] + 1, starts[part + 1] if part + 1 < len(starts) else length):
                for k in range(inner):
                    out[i, part, k] = op(out[i, part, k], cube[i, j, k])
    return out.reshape(with_length(a.shape, axis, len(starts)))

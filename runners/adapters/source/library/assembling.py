"""Joining arrays, and writing into them."""

import numpy as np

from pybench.runners.adapters.source.library.reductions import with_length
from pybench.runners.adapters.source.library.registry import Native, Value, replaces
from pybench.runners.adapters.source.value_types import Array

_ALIKE = Native("arrays axis", "biufc", narrow=True, unless=lambda given: not _are_arrays(given["arrays"]))


def _are_arrays(found: Value) -> bool:
    return all(isinstance(item, Array) for item in getattr(found, "items", [None]))


def common_dtype(parts: Value) -> Value:
    dtype = parts[0].dtype
    for part in parts:
        dtype = np.result_type(dtype, part)
    return dtype


@replaces("np.concatenate", numba=_ALIKE)
def concatenate(arrays: Value, axis: Value = 0) -> Value:
    if axis is None:
        return concatenate([np.ravel(part) for part in arrays], 0)
    parts = [np.asarray(part) for part in arrays]
    total = 0
    for part in parts:
        total += part.shape[axis]
    out = np.empty(with_length(parts[0].shape, axis, total), common_dtype(parts))
    start = 0
    for part in parts:
        out[(slice(None),) * (axis % out.ndim) + (slice(start, start + part.shape[axis]),)] = part
        start += part.shape[axis]
    return out


@replaces("np.stack", numba=_ALIKE)
def stack(arrays: Value, axis: Value = 0) -> Value:
    parts = [np.asarray(part) for part in arrays]
    shape, k = parts[0].shape, axis % (parts[0].ndim + 1)
    out = np.empty((*shape[:k], len(parts), *shape[k:]), common_dtype(parts))
    for at, part in enumerate(parts):
        out[(slice(None),) * k + (at,)] = part
    return out


@replaces("np.vstack", numba=_ALIKE)
def vstack(arrays: Value) -> Value:
    return concatenate([np.atleast_2d(np.asarray(part)) for part in arrays], 0)


@replaces("np.hstack", numba=_ALIKE)
def hstack(arrays: Value) -> Value:
    parts = [np.atleast_1d(np.asarray(part)) for part in arrays]
    return concatenate(parts, min(parts[0].ndim - 1, 1))


@replaces("np.column_stack", "np.c_", numba=_ALIKE)
def column_stack(arrays: Value) -> Value:
    return concatenate([part if part.ndim > 1 else part.reshape(len(part), 1) for part in arrays], 1)


@replaces("np.dstack", numba=_ALIKE)
def dstack(arrays: Value) -> Value:
    return (
        concatenate(arrays, 2) if arrays[0].ndim > 2 else stack([np.atleast_2d(part) for part in arrays], 2)
    )


@replaces("np.block")
def block(arrays: Value) -> Value:
    return vstack([hstack(row) for row in arrays]) if isinstance(arrays[0], list) else hstack(arrays)


@replaces("np.r_")
def joined_rows(parts: Value) -> Value:
    return concatenate(
        [np.mgrid[p] if isinstance(p, slice) else np.atleast_1d(np.asarray(p)) for p in parts], 0
    )


@replaces("np.append")
def append(a: Value, values: Value, axis: Value = None) -> Value:
    return concatenate((a, np.asarray(values)), axis)


@replaces("np.insert")
def insert(a: Value, obj: Value, values: Value) -> Value:
    assert np.ndim(obj) == 0
    flat = a.ravel()
    return concatenate((flat[:obj], np.ravel(np.asarray(values, a.dtype)), flat[obj:]), 0)


@replaces("np.delete")
def delete(a: Value, obj: Value, axis: Value = None) -> Value:
    if axis is None:
        return delete(a.ravel(), obj, 0)
    kept = np.ones(a.shape[axis], np.bool_)
    kept[obj] = False
    return a[(slice(None),) * (axis % a.ndim) + (kept,)]


@replaces("ndarray.fill")
def fill(a: Value, value: Value) -> None:
    a[...] = value


@replaces("np.copyto")
def copyto(dst: Value, src: Value, *, where: Value = None) -> None:
    dst[...] = src if where is None else np.where(where, src, dst)


@replaces("out=")
def stored(out: Value, value: Value, where: Value = None) -> Value:
    copyto(out, value, where=where)
    return out


@replaces("np.fill_diagonal")
def fill_diagonal(a: Value, val: Value) -> None:
    for i in range(min(a.shape)):
        a[(i,) * a.ndim] = val[i % len(val)] if np.ndim(val) else val


def finished(a: Value) -> Value:
    """Numba's parallel pass cannot look into a call, so it cannot fuse the array's loop with a later one."""
    return a

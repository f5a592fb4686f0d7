"""Functions that join arrays, or leave parts out."""

import numpy as np

from pybench.runners.compiler.library.axes import along, whole_before, with_length
from pybench.runners.compiler.library.registry import Value, implements


def common_dtype(parts: Value) -> Value:
    dtype = parts[0].dtype
    for part in parts:
        dtype = np.result_type(dtype, part)
    return dtype


@implements("np.concatenate")
def concatenate(arrays: Value, axis: Value = 0, *, dtype: Value = None) -> Value:
    if axis is None:
        return concatenate([np.ravel(part) for part in arrays], 0, dtype=dtype)
    parts = [np.asarray(part) for part in arrays]
    total = 0
    for part in parts:
        total += part.shape[axis]
    out = np.empty(with_length(parts[0].shape, axis, total), common_dtype(parts) if dtype is None else dtype)
    start = 0
    for part in parts:
        out[(*whole_before(out, axis), slice(start, start + part.shape[axis]))] = part
        start += part.shape[axis]
    return out


def stacked(arrays: Value, axis: Value, dtype: Value) -> Value:
    if not isinstance(arrays, (tuple, list)) or np.isscalar(arrays[0]):
        return np.moveaxis(np.array(arrays, dtype), 0, axis)
    return np.asarray(np.concatenate([np.expand_dims(part, axis) for part in arrays], axis), dtype)


@implements("np.stack")
def stack(arrays: Value, axis: Value = 0, *, dtype: Value = None) -> Value:
    return stacked(arrays, axis, dtype)


@implements("np.hstack")
def hstack(tup: Value) -> Value:
    return np.concatenate([np.atleast_1d(part) for part in tup], 0 if np.ndim(tup[0]) < 2 else 1)


@implements("np.vstack")
def vstack(tup: Value) -> Value:
    if isinstance(tup, (tuple, list)):
        return np.concatenate([np.atleast_2d(part) for part in tup])
    rows = np.array(tup)
    return rows.reshape((-1, *rows.shape[2:])) if rows.ndim > 2 else rows


@implements("np.dstack")
def dstack(tup: Value) -> Value:
    return np.concatenate(tup, 2) if np.ndim(tup[0]) > 2 else np.stack([np.atleast_2d(x) for x in tup], 2)


@implements("np.column_stack")
def column_stack(tup: Value) -> Value:
    if not isinstance(tup, (tuple, list)):
        return np.stack(tup, 1)
    return np.concatenate(
        [x if np.ndim(x) > 1 else np.reshape(np.asarray(x), (np.size(x), 1)) for x in tup], 1
    )


@implements("np.block")
def block(arrays: Value) -> Value:
    if not isinstance(arrays[0], list):
        return np.concatenate([np.atleast_1d(item) for item in arrays], -1)
    if isinstance(arrays[0][0], list):
        raise NotImplementedError("only two levels of lists can be compiled. Use np.concatenate")
    return np.concatenate([np.concatenate([np.atleast_2d(item) for item in row], -1) for row in arrays], -2)


@implements("np.append")
def append(arr: Value, values: Value, axis: Value = None) -> Value:
    return (
        np.concatenate((np.ravel(arr), np.ravel(values)))
        if axis is None
        else np.concatenate((arr, values), axis)
    )


@implements("np.insert")
def insert(arr: Value, obj: Value, values: Value) -> Value:
    if np.ndim(obj):
        raise NotImplementedError("only one position can be compiled. Use np.concatenate")
    flat = np.ravel(arr)
    return np.concatenate((flat[:obj], np.ravel(np.asarray(values, flat.dtype)), flat[obj:]))


@implements("np.delete")
def delete(arr: Value, obj: Value, axis: Value = None) -> Value:
    if axis is None:
        return delete(np.ravel(arr), obj, 0)
    kept = np.ones(arr.shape[axis], np.bool_)
    kept[obj] = False
    return along(arr, axis, np.flatnonzero(kept))


@implements("np.trim_zeros")
def trim_zeros(filt: Value, trim: Value = "fb") -> Value:
    if np.ndim(filt) != 1:
        raise NotImplementedError("only a vector can be trimmed. Slice it by np.nonzero")
    places = np.flatnonzero(filt)
    first = np.min(places, initial=len(filt)) if "f" in trim or "F" in trim else 0
    return filt[first : np.max(places, initial=-1) + 1 if "b" in trim or "B" in trim else len(filt)]

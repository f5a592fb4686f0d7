"""Functions that join arrays, or split one."""

from typing import Any

import numpy as np

from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.prelude.arranging import _along, _is_number


def atleast_1d(a: Any) -> Any:
    return np.reshape(a, (1,)) if np.ndim(a) == 0 else np.asarray(a)


def atleast_2d(a: Any) -> Any:
    return np.asarray(a)[(None,) * max(0, 2 - np.ndim(a))]


def stack(arrays: Any, axis: Any = 0, dtype: Any = None) -> Any:
    if not isinstance(arrays, (tuple, list)) or _is_number(arrays[0]):
        return np.moveaxis(np.array(arrays, dtype=dtype), 0, axis)
    return np.concatenate([np.expand_dims(a, axis) for a in arrays], axis, dtype=dtype)


def hstack(arrays: Any) -> Any:
    return np.concatenate([atleast_1d(a) for a in arrays], 0 if np.ndim(arrays[0]) < 2 else 1)


def vstack(arrays: Any) -> Any:
    if not isinstance(arrays, (tuple, list)):
        rows = np.array(arrays)
        return rows.reshape((-1, *rows.shape[2:])) if rows.ndim > 2 else rows
    return np.concatenate([atleast_2d(a) for a in arrays])


def dstack(arrays: Any) -> Any:
    return np.concatenate([a if a.ndim > 2 else atleast_2d(a)[:, :, None] for a in arrays], 2)


def column_stack(arrays: Any) -> Any:
    if not isinstance(arrays, (tuple, list)):
        return stack(arrays, 1)
    return np.concatenate([a if a.ndim > 1 else a[:, None] for a in arrays], 1)


def append(arr: Any, values: Any, axis: Any = None) -> Any:
    return np.concatenate((arr, values), axis)


def split(ary: Any, indices_or_sections: Any, axis: Any = 0) -> Any:
    length = ary.shape[axis]
    if _is_number(indices_or_sections):
        size = length // indices_or_sections
        edges = tuple([k * size for k in range(indices_or_sections + 1)])
    else:
        edges = (0, *indices_or_sections, length)
    return [ary[_along(axis, ary.ndim, slice(edges[k], edges[k + 1]))] for k in range(len(edges) - 1)]


def array_split(ary: Any, indices_or_sections: Any, axis: Any = 0) -> Any:
    if not _is_number(indices_or_sections):
        return split(ary, indices_or_sections, axis)
    each, extra = divmod(ary.shape[axis], indices_or_sections)
    return split(ary, [k * each + min(k, extra) for k in tuple(range(1, indices_or_sections))], axis)


def hsplit(ary: Any, indices_or_sections: Any) -> Any:
    return split(ary, indices_or_sections, min(ary.ndim - 1, 1))


def vsplit(ary: Any, indices_or_sections: Any) -> Any:
    return split(ary, indices_or_sections, 0)


def block(arrays: Any) -> Any:
    if not isinstance(arrays[0], list):
        return np.concatenate([atleast_1d(item) for item in arrays], -1)
    if isinstance(arrays[0][0], list):
        raise Inexpressible("np.block is lowered for two levels of lists only. Use np.concatenate")
    return np.concatenate([np.concatenate([atleast_2d(item) for item in row], -1) for row in arrays], -2)


def apply_along_axis(func1d: Any, axis: Any, arr: Any, *args: Any) -> Any:
    moved = np.moveaxis(arr, axis, -1)
    rows = moved.reshape(-1, moved.shape[-1])
    first = np.asarray(func1d(rows[0], *args))
    results = np.empty((len(rows), *first.shape), first.dtype)
    results[0] = first
    for k in range(1, len(rows)):
        results[k] = func1d(rows[k], *args)
    new = tuple(range(axis % arr.ndim, axis % arr.ndim + first.ndim))
    return np.moveaxis(results.reshape((*moved.shape[:-1], *first.shape)), tuple(range(-first.ndim, 0)), new)


def unpackbits(a: Any, axis: Any = None) -> Any:
    rows = np.ravel(a) if axis is None else np.moveaxis(a, axis, -1)
    bits = ((rows[..., None] >> np.arange(7, -1, -1)) & 1).astype(np.uint8)
    return np.moveaxis(bits.reshape((*rows.shape[:-1], -1)), -1, axis or 0)


def packbits(a: Any, axis: Any = None) -> Any:
    rows = np.ravel(a) if axis is None else np.moveaxis(a, axis, -1)
    bits = np.zeros((*rows.shape[:-1], (rows.shape[-1] + 7) // 8 * 8), np.uint8)
    bits[..., : rows.shape[-1]] = rows != 0
    octets: Any = bits.reshape((*rows.shape[:-1], -1, 8))
    return np.moveaxis((octets << np.arange(7, -1, -1)).sum(-1, np.uint8), -1, axis or 0)


def _vectorize(function: Any, otypes: Any, *args: Any) -> Any:
    spread = np.broadcast_arrays(*args)
    flats = [np.ravel(array) for array in spread]
    dtype = otypes[0] if otypes else np.asarray(function(*[flat[0].item() for flat in flats])).dtype
    results = np.empty(spread[0].size, dtype)
    for k in range(results.size):
        results[k] = function(*[flat[k].item() for flat in flats])
    return results.reshape(spread[0].shape)


def _argbest(items: Any, key: Any, is_max: Any) -> Any:
    """Python's `max` and `min` with `key=`."""
    best, record = 0, key(items[0])
    for k in range(1, len(items)):
        score = key(items[k])
        if score > record if is_max else score < record:
            best, record = k, score
    return items[best]


def _sorted(items: Any, key: Any = None, reverse: Any = False) -> Any:
    """Python's, which keeps equal items in their order even when it reverses."""
    values = np.asarray(items)
    if values.ndim != 1:
        raise Inexpressible("only numbers can be sorted like this. Use np.argsort")
    scores = values if key is None else np.vectorize(key)(values)
    return values[::-1][np.argsort(scores[::-1])][::-1] if reverse else values[np.argsort(scores)]

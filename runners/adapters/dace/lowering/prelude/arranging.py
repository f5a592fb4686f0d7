"""Functions that move elements about."""

import math
from typing import Any

import numpy as np

from pybench.runners.adapters.dace.lowering.errors import Inexpressible


def _along(axis: Any, ndim: Any, key: Any) -> Any:
    return (slice(None),) * (axis % ndim) + (key,)


def _is_number(value: Any) -> bool:
    return np.isscalar(value)


def _as_tuple(value: Any) -> Any:
    return tuple(value) if isinstance(value, (tuple, list)) else (value,)


def _spread(vector: Any, axis: Any, ndim: Any) -> Any:
    return vector[(None,) * axis + (slice(None),) + (None,) * (ndim - axis - 1)]


def flip(m: Any, axis: Any = None) -> Any:
    for one in tuple(range(m.ndim)) if axis is None else _as_tuple(axis):
        m = m[_along(one, m.ndim, slice(None, None, -1))]
    return m


def flipud(m: Any) -> Any:
    return m[::-1]


def fliplr(m: Any) -> Any:
    return m[:, ::-1]


def rot90(m: Any, k: Any = 1) -> Any:
    for _ in tuple(range(k % 4)):
        m = np.swapaxes(m[:, ::-1], 0, 1)
    return m


def take(a: Any, indices: Any, axis: Any = None, mode: Any = "raise") -> Any:
    source = np.ravel(a) if axis is None else a
    length = source.shape[axis or 0]
    if mode != "raise":
        indices = np.mod(indices, length) if mode == "wrap" else np.clip(indices, 0, length - 1)
    return np.copy(source[_along(axis or 0, source.ndim, indices)])[()]


def _key_along(arr: Any, indices: Any, axis: Any) -> Any:
    grids = [_spread(np.arange(arr.shape[k]), k, arr.ndim) for k in tuple(range(arr.ndim))]
    grids[axis] = indices
    return tuple(grids)


def take_along_axis(arr: Any, indices: Any, axis: Any = -1) -> Any:
    return arr[_key_along(arr, indices, axis)]


def put_along_axis(arr: Any, indices: Any, values: Any, axis: Any) -> None:
    arr[_key_along(arr, indices, axis)] = values


def put(a: Any, ind: Any, v: Any) -> None:
    a.flat[ind] = v


def putmask(a: Any, mask: Any, values: Any) -> None:
    if np.ndim(values) not in (0, a.ndim):
        raise Inexpressible("np.putmask is lowered for one value, or a whole array. Use np.where")
    np.copyto(a, values, where=mask)


def matrix_transpose(x: Any) -> Any:
    return np.swapaxes(x, -1, -2)


def resize(a: Any, new_shape: Any) -> Any:
    return np.ravel(a)[np.arange(math.prod(_as_tuple(new_shape))) % np.size(a)].reshape(new_shape)


def fill_diagonal(a: Any, val: Any) -> None:
    if a.ndim != 2:
        raise Inexpressible("fill_diagonal is lowered for matrices only. Write a loop")
    np.diagonal(a)[:] = val


def ix_(*args: Any) -> Any:
    return tuple([_spread(np.asarray(args[k]), k, len(args)) for k in tuple(range(len(args)))])


def meshgrid(*xi: Any, indexing: Any = "xy", sparse: Any = False, copy: Any = True) -> Any:
    axes = list(range(len(xi)))
    if indexing == "xy" and len(xi) > 1:
        axes[0], axes[1] = 1, 0
    grids = [_spread(np.ravel(x), axis, len(xi)) for x, axis in zip(xi, axes, strict=True)]
    return tuple([np.copy(grid) for grid in (grids if sparse else np.broadcast_arrays(*grids))])


def indices(dimensions: Any, dtype: Any = int) -> Any:
    return np.stack(np.broadcast_arrays(*ix_(*[np.arange(n, dtype=dtype) for n in dimensions])))


def fromfunction(function: Any, shape: Any, dtype: Any = float) -> Any:
    return function(*np.broadcast_arrays(*ix_(*[np.arange(n, dtype=dtype) for n in shape])))


def _from_slice(key: Any) -> Any:
    if not isinstance(key, slice):
        return key
    start = 0 if key.start is None else key.start
    if isinstance(key.step, complex):
        return np.linspace(start, key.stop, int(key.step.imag))
    return np.arange(start, key.stop, 1 if key.step is None else key.step)


def _ogrid(key: Any) -> Any:
    return ix_(*[_from_slice(part) for part in key]) if isinstance(key, tuple) else _from_slice(key)


def _mgrid(key: Any) -> Any:
    return np.stack(np.broadcast_arrays(*_ogrid(key))) if isinstance(key, tuple) else _from_slice(key)


def _r(key: Any) -> Any:
    parts = [_from_slice(part) for part in _as_tuple(key)]
    return np.concatenate([np.atleast_1d(part) for part in parts], dtype=np.result_type(*parts))


def _c(key: Any) -> Any:
    return np.column_stack(_as_tuple(key))


def tile(A: Any, reps: Any) -> Any:
    counts = (1,) * (np.ndim(A) - len(_as_tuple(reps))) + _as_tuple(reps)
    source = np.asarray(A)[(None,) * (len(counts) - np.ndim(A))]
    pairs = list(zip(counts, source.shape, strict=True))
    spread = np.broadcast_to(source[(None, slice(None)) * len(counts)], [n for pair in pairs for n in pair])
    return spread.copy().reshape([count * length for count, length in pairs])


def repeat(a: Any, repeats: Any, axis: Any = None) -> Any:
    source = np.ravel(a) if axis is None else a
    along = (axis or 0) % source.ndim
    before, length, after = source.shape[:along], source.shape[along], source.shape[along + 1 :]
    if np.ndim(repeats) == 0:
        spread = np.broadcast_to(np.expand_dims(source, along + 1), (*before, length, repeats, *after))
        return spread.copy().reshape((*before, length * repeats, *after))
    counts = np.asarray(repeats)
    owners = np.empty(counts.sum(), np.int64)
    filled = 0
    for position in range(length):
        for _ in range(counts[position]):
            owners[filled] = position
            filled += 1
    return source[_along(along, source.ndim, owners)]


def _pairs(value: Any, ndim: Any) -> Any:
    """np.pad's ways to give a number for each end of each axis."""
    items = _as_tuple(value)
    if isinstance(items[0], (tuple, list)):
        return items * ndim if len(items) == 1 else items
    return ((items[0], items[-1]),) * ndim


def _source_of(position: Any, length: Any, mode: Any) -> Any:
    if mode == "edge":
        return np.clip(position, 0, length - 1)
    if mode == "wrap":
        return position % length
    if mode == "reflect":
        return length - 1 - np.abs(position % max(2 * length - 2, 1) - length + 1)
    if mode == "symmetric":
        return np.minimum(position % (2 * length), (-1 - position) % (2 * length))
    raise Inexpressible("this mode of np.pad is not lowered. Use constant, edge, wrap, reflect or symmetric")


def pad(array: Any, pad_width: Any, mode: Any = "constant", constant_values: Any = 0) -> Any:
    axes = list(zip(array.shape, _pairs(pad_width, array.ndim), strict=True))
    padded = np.empty([before + n + after for n, (before, after) in axes], array.dtype)
    padded[tuple([slice(before, before + n) for n, (before, _) in axes])] = array
    for axis, (n, (before, after)) in enumerate(axes):
        inner = tuple([slice(low, low + m) for m, (low, _) in axes[axis + 1 :]])
        slab = np.moveaxis(padded[(slice(None),) * (axis + 1) + inner], axis, 0)
        if mode == "constant":
            slab[:before], slab[before + n :] = _pairs(constant_values, array.ndim)[axis]
        else:
            slab[:before] = slab[before + _source_of(np.arange(-before, 0), n, mode)]
            slab[before + n :] = slab[before + _source_of(np.arange(n, n + after), n, mode)]
    return padded


def tri(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Any:
    return (np.arange(N)[:, None] + k >= np.arange(N if M is None else M)).astype(dtype)


def eye(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Any:
    return (np.arange(N)[:, None] + k == np.arange(N if M is None else M)).astype(dtype)


def identity(n: Any, dtype: Any = float) -> Any:
    return eye(n, dtype=dtype)


def tril(m: Any, k: Any = 0) -> Any:
    return np.where(tri(m.shape[-2], m.shape[-1], k, bool), m, m.dtype.type(0))


def triu(m: Any, k: Any = 0) -> Any:
    return np.where(tri(m.shape[-2], m.shape[-1], k - 1, bool), m.dtype.type(0), m)


def tril_indices(n: Any, k: Any = 0, m: Any = None) -> Any:
    return np.nonzero(tri(n, m, k, bool))


def triu_indices(n: Any, k: Any = 0, m: Any = None) -> Any:
    return np.nonzero(~tri(n, m, k - 1, bool))


def triu_indices_from(arr: Any, k: Any = 0) -> Any:
    return triu_indices(arr.shape[0], k, arr.shape[1])


def tril_indices_from(arr: Any, k: Any = 0) -> Any:
    return tril_indices(arr.shape[0], k, arr.shape[1])


def diag_indices(n: Any, ndim: Any = 2) -> Any:
    return (np.arange(n),) * ndim


def diag_indices_from(arr: Any) -> Any:
    return diag_indices(arr.shape[0], arr.ndim)


def diag(v: Any, k: Any = 0) -> Any:
    if np.ndim(v) == 2:
        return np.diagonal(v, k)
    values = np.asarray(v)
    matrix = np.zeros((len(values) + abs(k),) * 2, values.dtype)
    np.diagonal(matrix, k)[:] = values
    return matrix


def diagflat(v: Any, k: Any = 0) -> Any:
    return diag(np.ravel(v), k)


def flatnonzero(a: Any) -> Any:
    return np.nonzero(np.ravel(a))[0]


def argwhere(a: Any) -> Any:
    return np.stack(np.nonzero(a), 1)


def extract(condition: Any, arr: Any) -> Any:
    return np.ravel(arr)[flatnonzero(condition)]


def compress(condition: Any, a: Any, axis: Any = None) -> Any:
    return take(a, flatnonzero(condition), axis)


def delete(arr: Any, obj: Any, axis: Any = None) -> Any:
    kept = np.ones(arr.size if axis is None else arr.shape[axis], bool)
    kept[obj] = False
    return compress(kept, arr, axis)


def insert(arr: Any, obj: Any, values: Any) -> Any:
    if not np.isscalar(obj):
        raise Inexpressible("np.insert is lowered for one position only. Use np.concatenate")
    return np.concatenate((np.ravel(arr)[:obj], np.ravel(values), np.ravel(arr)[obj:]), dtype=arr.dtype)


def unravel_index(indices: Any, shape: Any) -> Any:
    parts: Any = ()
    for length in tuple(shape)[::-1]:
        parts = (np.mod(indices, length), *parts)
        indices = indices // length
    return parts


def ravel_multi_index(multi_index: Any, dims: Any) -> Any:
    flat = np.int64(0)
    for index, length in zip(multi_index, dims, strict=True):
        flat = flat * length + index
    return flat


def select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    chosen = default
    for condition, choice in list(zip(condlist, choicelist, strict=True))[::-1]:
        chosen = np.where(condition, choice, chosen)
    return chosen


def choose(a: Any, choices: Any) -> Any:
    return select([a == k for k in tuple(range(len(choices)))], tuple(choices))

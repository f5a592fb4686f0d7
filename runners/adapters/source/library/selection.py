"""Choosing elements by mask, by condition or by place."""

import math

import numpy as np

from pybench.runners.adapters.source.library.registry import Native, Value, replaces


def selected(a: Value, mask: Value) -> Value:
    values, chosen = a.ravel(), mask.ravel()
    # One spare element lets every value be written, which is quicker than a branch that cannot be predicted.
    out, count = np.empty(np.count_nonzero(chosen) + 1, a.dtype), 0
    for i in range(len(chosen)):
        out[count] = values[i]
        count += int(chosen[i])
    return np.ascontiguousarray(out[:count])


def store_selected(a: Value, mask: Value, values: Value, start: Value = 0) -> Value:
    """Returns the place in `values` at which the next row begins."""
    step = int(len(values) > 1)
    for i in range(len(a)):
        if a.ndim > 1:
            start = store_selected(a[i], mask[i], values, start)
        elif mask[i]:
            a[i] = values[start]
            start += step
    return start


@replaces("np.flatnonzero", numba=Native("a"))
def flatnonzero(a: Value) -> Value:
    values = a.ravel()
    out, count = np.empty(np.count_nonzero(values), np.int64), 0
    for i in range(len(values)):
        if values[i] != 0:
            out[count] = i
            count += 1
    return out


@replaces("np.nonzero", numba=Native("a"))
def nonzero(a: Value) -> Value:
    return unravel_index(flatnonzero(a), a.shape)


@replaces("np.where")
def where(a: Value) -> Value:
    return np.nonzero(a)


@replaces("np.argwhere", numba=Native("a"))
def argwhere(a: Value) -> Value:
    return np.stack(nonzero(a), axis=1)


@replaces("np.unravel_index")
def unravel_index(indices: Value, shape: Value) -> Value:
    if len(shape) == 1:
        return (indices,)
    return (*unravel_index(indices // shape[-1], shape[:-1]), indices % shape[-1])


@replaces("np.ravel_multi_index")
def ravel_multi_index(multi_index: Value, dims: Value) -> Value:
    flat = np.astype(multi_index[0], np.int64)
    for k in tuple(range(1, len(dims))):
        flat = flat * dims[k] + multi_index[k]
    return flat


@replaces("np.take")
def take(a: Value, indices: Value, axis: Value = None, *, mode: Value = "raise") -> Value:
    if axis is None:
        return take(a.ravel(), indices, 0, mode=mode)
    places, n = np.asarray(indices), a.shape[axis]
    places = places % n if mode == "wrap" else np.clip(places, 0, n - 1) if mode == "clip" else places
    return a[(slice(None),) * (axis % a.ndim) + (places,)]


def index_along(a: Value, indices: Value, axis: Value) -> Value:
    grid = np.ix_(*[np.arange(n) for n in a.shape])
    return tuple([indices if k == axis % a.ndim else grid[k] for k in range(a.ndim)])


@replaces("np.take_along_axis")
def take_along_axis(a: Value, indices: Value, axis: Value = -1) -> Value:
    return a[index_along(a, indices, axis)]


@replaces("np.put_along_axis")
def put_along_axis(a: Value, indices: Value, values: Value, axis: Value) -> None:
    a[index_along(a, indices, axis)] = values


@replaces("np.put")
def put(a: Value, ind: Value, v: Value) -> None:
    a[unravel_index(np.asarray(ind) % a.size, a.shape)] = v


@replaces("np.putmask")
def putmask(a: Value, mask: Value, values: Value) -> None:
    a[...] = np.where(mask, values, a)


@replaces("np.extract")
def extract(condition: Value, arr: Value) -> Value:
    return selected(arr, condition != 0)


@replaces("np.compress")
def compress(condition: Value, a: Value, axis: Value = None) -> Value:
    return take(a, flatnonzero(condition), axis)


@replaces("np.select")
def select(condlist: Value, choicelist: Value, default: Value = 0) -> Value:
    if len(condlist) == 0:
        return default
    return np.where(condlist[0], choicelist[0], select(condlist[1:], choicelist[1:], default))


@replaces("np.choose")
def choose(a: Value, choices: Value) -> Value:
    return select([a == k for k in range(len(choices))], choices)


@replaces("ndarray.item")
def item(a: Value) -> Value:
    value = a[(0,) * a.ndim]
    return complex(value) if a.dtype.kind == "c" else float(value) if a.dtype.kind == "f" else int(value)


@replaces("np.apply_along_axis")
def apply_along_axis(func1d: Value, axis: Value, arr: Value, *args: Value) -> Value:
    moved = np.moveaxis(arr, axis, -1)
    rows = moved.reshape(math.prod(moved.shape[:-1]), moved.shape[-1])
    out = np.array([func1d(rows[i], *args) for i in range(len(rows))])
    shaped = out.reshape(moved.shape[:-1] + out.shape[1:])
    return shaped if out.ndim == 1 else np.moveaxis(shaped, -1, axis)


@replaces("np.vectorize()")
def vectorized(function: Value, *args: Value) -> Value:
    arrays = args if len(args) == 1 else np.broadcast_arrays(*[np.asarray(arg) for arg in args])
    lines = [np.ravel(array) for array in arrays]
    out = np.array([function(*[line[i] for line in lines]) for i in range(len(lines[0]))])
    return out.reshape(arrays[0].shape)


@replaces("np.piecewise")
def piecewise(x: Value, condlist: Value, funclist: Value) -> Value:
    assert np.ndim(condlist[0]) == x.ndim
    out, untouched = np.zeros(x.shape, x.dtype), np.ones(x.shape, np.bool_)
    for k in tuple(range(len(funclist))):
        chosen = condlist[k] if k < len(condlist) else untouched
        out[chosen] = funclist[k](x[chosen]) if is_function(funclist[k]) else funclist[k]
        untouched = untouched & ~chosen
    return out


def is_function(value: Value) -> Value:
    """Answered from the type, when translating."""
    return callable(value)


@replaces("np.nanargmax")
def nanargmax(a: Value, axis: Value = None) -> Value:
    return np.argmax(np.where(np.isnan(a), -np.inf, a) if a.dtype.kind == "f" else a, axis)


@replaces("np.nanargmin")
def nanargmin(a: Value, axis: Value = None) -> Value:
    return np.argmin(np.where(np.isnan(a), np.inf, a) if a.dtype.kind == "f" else a, axis)


@replaces("np.packbits")
def packbits(a: Value, axis: Value = None) -> Value:
    if axis is None:
        return packbits(a.ravel(), 0)
    bits = np.moveaxis(a, axis, -1)
    out = np.zeros((*bits.shape[:-1], (bits.shape[-1] + 7) // 8), np.uint8)
    for i in range(bits.shape[-1]):
        out[..., i // 8] += np.astype(bits[..., i] != 0, np.uint8) * np.uint8(128 >> i % 8)
    return np.moveaxis(out, -1, axis)


@replaces("np.unpackbits")
def unpackbits(a: Value, axis: Value = None) -> Value:
    if axis is None:
        return unpackbits(a.ravel(), 0)
    packed = np.moveaxis(a, axis, -1)
    out = np.empty((*packed.shape[:-1], packed.shape[-1] * 8), np.uint8)
    for i in range(out.shape[-1]):
        out[..., i] = packed[..., i // 8] >> (7 - i % 8) & 1
    return np.moveaxis(out, -1, axis)

"""Reading and writing elements by place, by mask or by condition."""

import numpy as np

from pybench.runners.compiler.library.axes import along, axes_of, spread
from pybench.runners.compiler.library.registry import Value, implements


@implements("np.flatnonzero")
def flatnonzero(a: Value) -> Value:
    return np.nonzero(np.ravel(a))[0]


@implements("np.nonzero", "np.where")
def nonzero(a: Value) -> Value:
    values = a.ravel()
    places, count = np.empty(np.count_nonzero(values), np.int64), 0
    for i in range(len(values)):
        if values[i] != 0:
            places[count] = i
            count += 1
    return (places,) if a.ndim == 1 else unravel_index(places, a.shape)


@implements("np.argwhere")
def argwhere(a: Value) -> Value:
    return np.stack(np.nonzero(a), 1)


@implements("np.unravel_index")
def unravel_index(indices: Value, shape: Value) -> Value:
    rest = np.asarray(indices)[()]
    parts: Value = ()
    for length in tuple(shape)[:0:-1]:
        rest, parts = rest // length, (rest % length, *parts)
    return (rest, *parts) if parts else (np.copy(rest)[()],)


@implements("np.ravel_multi_index")
def ravel_multi_index(multi_index: Value, dims: Value) -> Value:
    flat: Value = np.int64(0)
    for axis in tuple(range(len(dims))):
        flat = flat * dims[axis] + np.asarray(multi_index[axis], np.int64)
    return flat


@implements("np.take")
def take(a: Value, indices: Value, axis: Value = None, *, mode: Value = "raise") -> Value:
    if axis is None:
        return take(np.ravel(a), indices, 0, mode=mode)
    places, length = np.asarray(indices)[()], a.shape[axis]
    if mode != "raise":
        places = places % length if mode == "wrap" else np.clip(places, 0, length - 1)
    is_view = np.ndim(indices) == 0 and a.ndim > 1
    return np.copy(along(a, axis, places)) if is_view else along(a, axis, places)


def _key_along(arr: Value, indices: Value, axis: Value) -> Value:
    lengths = [(k, arr.shape[k]) for k in axes_of(arr, None)]
    return tuple([indices if k == axis % arr.ndim else spread(np.arange(n), k, arr.ndim) for k, n in lengths])


@implements("np.take_along_axis")
def take_along_axis(arr: Value, indices: Value, axis: Value = -1) -> Value:
    return arr[_key_along(arr, indices, axis)]


@implements("np.put_along_axis")
def put_along_axis(arr: Value, indices: Value, values: Value, axis: Value) -> None:
    arr[_key_along(arr, indices, axis)] = values


def _cycled(values: Value, shape: Value) -> Value:
    return np.resize(np.asarray(values), shape) if np.ndim(values) else values


@implements("np.put")
def put(a: Value, ind: Value, v: Value) -> None:
    places = np.ravel(ind) % a.size
    a[unravel_index(places, a.shape)] = _cycled(v, places.shape)


@implements("np.putmask")
def putmask(a: Value, mask: Value, values: Value) -> None:
    np.copyto(a, _cycled(values, a.shape), where=mask)


@implements("np.place")
def place(arr: Value, mask: Value, vals: Value) -> None:
    values = np.ravel(vals)
    ranks = (np.cumsum(np.ravel(mask) != 0) + (len(values) - 1)) % len(values)
    np.copyto(arr, values[ranks].reshape(arr.shape), where=mask)


@implements("np.copyto")
def copyto(dst: Value, src: Value, casting: Value = "same_kind", where: Value = None) -> None:
    dst[...] = src if where is None else np.where(where, np.asarray(src, dst.dtype), dst)


@implements("ndarray.fill")
def fill(a: Value, value: Value) -> None:
    a[...] = value


@implements("np.extract")
def extract(condition: Value, arr: Value) -> Value:
    return np.ravel(arr)[np.asarray(np.ravel(condition), np.bool_)]


@implements("np.compress")
def compress(condition: Value, a: Value, axis: Value = None) -> Value:
    return np.take(a, np.flatnonzero(condition), axis)


@implements("np.select")
def select(condlist: Value, choicelist: Value, default: Value = 0) -> Value:
    chosen = default
    for k in tuple(range(len(condlist)))[::-1]:
        chosen = np.where(condlist[k], choicelist[k], chosen)
    return chosen


@implements("np.choose")
def choose(a: Value, choices: Value) -> Value:
    if not isinstance(choices, (tuple, list)):
        options = np.asarray(choices)
        return options[(a, *np.indices(options.shape[1:], sparse=True))]
    return select([a == k for k in tuple(range(len(choices)))], choices, choices[0])


@implements("np.piecewise")
def piecewise(x: Value, condlist: Value, funclist: Value) -> Value:
    if np.ndim(condlist[0]) != x.ndim:
        raise NotImplementedError("the conditions must be a list of masks. Put this one in a list")
    out, untouched = np.zeros(x.shape, x.dtype), np.ones(x.shape, np.bool_)
    for k, piece in enumerate(funclist):
        chosen = condlist[k] if k < len(condlist) else untouched
        out[chosen] = piece if np.isscalar(piece) else piece(x[chosen])
        untouched = untouched & ~chosen
    return out

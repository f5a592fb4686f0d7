"""Functions that give another view of an array."""

import numpy as np

from pybench.runners.compiler.library.axes import along, as_tuple, axes_of
from pybench.runners.compiler.library.registry import Value, implements


@implements("np.swapaxes")
def swapaxes(a: Value, axis1: Value, axis2: Value) -> Value:
    first, second = axis1 % a.ndim, axis2 % a.ndim
    return np.transpose(a, [second if k == first else first if k == second else k for k in axes_of(a, None)])


@implements("np.moveaxis")
def moveaxis(a: Value, source: Value, destination: Value) -> Value:
    order = tuple([k for k in axes_of(a, None) if k not in axes_of(a, source)])
    for place, axis in sorted(zip(axes_of(a, destination), axes_of(a, source), strict=True)):
        order = (*order[:place], axis, *order[place:])
    return np.transpose(a, order)


@implements("np.rollaxis")
def rollaxis(a: Value, axis: Value, start: Value = 0) -> Value:
    place = start + a.ndim if start < 0 else start
    return np.moveaxis(a, axis, place - 1 if axis % a.ndim < place else place)


@implements("np.matrix_transpose", "np.linalg.matrix_transpose")
def matrix_transpose(x: Value) -> Value:
    return np.swapaxes(x, -1, -2)


@implements("np.expand_dims")
def expand_dims(a: Value, axis: Value) -> Value:
    rank = np.ndim(a) + len(as_tuple(axis))
    if np.ndim(a) == 0:
        return np.reshape(a, (1,) * rank)
    added = [k % rank for k in as_tuple(axis)]
    return a[tuple([None if k in added else slice(None) for k in tuple(range(rank))])]


@implements("np.atleast_1d")
def atleast_1d(a: Value) -> Value:
    return np.asarray(a) if np.ndim(a) else np.reshape(a, (1,))


@implements("np.atleast_2d")
def atleast_2d(a: Value) -> Value:
    return np.asarray(a) if np.ndim(a) > 1 else np.reshape(a, (1, np.size(a)))


@implements("np.atleast_3d")
def atleast_3d(a: Value) -> Value:
    return np.asarray(a) if np.ndim(a) > 2 else np.expand_dims(np.atleast_2d(a), 2)


@implements("np.asfortranarray")
def asfortranarray(a: Value) -> Value:
    return np.ascontiguousarray(a.T).T


@implements("np.broadcast_to")
def broadcast_to(array: Value, shape: Value) -> Value:
    """A copy will do, since NumPy's view cannot be written to."""
    return np.full(shape, array)


def _common_shape(shapes: Value) -> Value:
    common = (1,) * max([len(shape) for shape in shapes])
    for shape in shapes:
        lengths = (1,) * (len(common) - len(shape)) + shape
        common = tuple([new if old == 1 else old for old, new in zip(common, lengths, strict=True)])
    return common


@implements("np.broadcast_shapes")
def broadcast_shapes(*args: Value) -> Value:
    return _common_shape([as_tuple(shape) for shape in args])


@implements("np.broadcast_arrays")
def broadcast_arrays(*args: Value) -> Value:
    shape = _common_shape([np.shape(array) for array in args])
    return tuple([np.broadcast_to(np.asarray(array), shape) for array in args])


@implements("np.flip")
def flip(m: Value, axis: Value = None) -> Value:
    flipped = axes_of(m, axis)
    return np.asarray(m)[tuple([slice(None, None, -1 if k in flipped else None) for k in axes_of(m, None)])]


@implements("np.flipud")
def flipud(m: Value) -> Value:
    return m[::-1]


@implements("np.fliplr")
def fliplr(m: Value) -> Value:
    return m[:, ::-1]


@implements("np.rot90")
def rot90(m: Value, k: Value = 1, axes: Value = (0, 1)) -> Value:
    for _ in tuple(range(k % 4)):
        m = np.swapaxes(flip(m, axes[1]), axes[0], axes[1])
    return m


@implements("np.lib.stride_tricks.sliding_window_view")
def sliding_window_view(x: Value, window_shape: Value, axis: Value = None) -> Value:
    widths, axes = as_tuple(window_shape), axes_of(x, axis)
    windows = [[at for at, each in enumerate(axes) if each == k] for k in axes_of(x, None)]
    if max([len(own) for own in windows]) > 1:
        raise NotImplementedError("an axis can have one window only. Call this twice")
    lengths = [x.shape[k] - (widths[own[0]] - 1 if own else 0) for k, own in enumerate(windows)]
    grid = np.ix_(*[np.arange(n) for n in (*lengths, *widths)])
    return x[tuple([grid[k] + grid[x.ndim + own[0]] if own else grid[k] for k, own in enumerate(windows)])]


@implements("np.array_split")
def array_split(ary: Value, indices_or_sections: Value, axis: Value = 0) -> Value:
    n, parts = ary.shape[axis], indices_or_sections
    if np.ndim(parts):
        cuts = [0, *parts, n]
    else:
        cuts = [k * (n // parts) + min(k, n % parts) for k in range(parts + 1)]
    return [along(ary, axis, slice(cuts[k], cuts[k + 1])) for k in range(len(cuts) - 1)]


@implements("np.split")
def split(ary: Value, indices_or_sections: Value, axis: Value = 0) -> Value:
    if np.ndim(indices_or_sections):
        return array_split(ary, indices_or_sections, axis)
    size = ary.shape[axis] // indices_or_sections
    return [along(ary, axis, slice(k * size, k * size + size)) for k in range(indices_or_sections)]


@implements("np.hsplit")
def hsplit(ary: Value, indices_or_sections: Value) -> Value:
    return split(ary, indices_or_sections, min(ary.ndim - 1, 1))


@implements("np.vsplit")
def vsplit(ary: Value, indices_or_sections: Value) -> Value:
    return split(ary, indices_or_sections, 0)

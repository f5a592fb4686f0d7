"""Functions that repeat, rotate or extend one array."""

import math

import numpy as np

from pybench.runners.compiler.library.axes import along, around_axis, as_tuple, whole_before, with_length
from pybench.runners.compiler.library.registry import Value, implements


@implements("np.roll")
def roll(a: Value, shift: Value, axis: Value = None) -> Value:
    if axis is None:
        return roll(a.ravel(), shift if np.ndim(shift) == 0 else np.sum(shift), 0).reshape(a.shape)
    if isinstance(axis, (tuple, list)):
        out = a
        for at, k in enumerate(axis):
            out = roll(out, shift if np.ndim(shift) == 0 else shift[at], k)
        return out
    first = axis % a.ndim
    rows = a.reshape(math.prod(a.shape[:first]), math.prod(a.shape[first:]))
    moved = int(shift) % max(a.shape[first], 1) * math.prod(a.shape[first + 1 :])
    return _rolled_rows(rows, moved).reshape(a.shape)


def _rolled_rows(rows: Value, moved: Value) -> Value:
    out, width = np.empty_like(rows), rows.shape[1]
    for i in range(rows.shape[0]):
        source, rest, target = rows[i], rows[i, width - moved :], out[i]
        shifted = out[i, moved:]
        for j in range(width - moved):
            shifted[j] = source[j]
        for j in range(moved):
            target[j] = rest[j]
    return out


@implements("np.repeat")
def repeat(a: Value, repeats: Value, axis: Value = None) -> Value:
    if axis is None:
        return repeat(np.ravel(a), repeats, 0)
    if np.ndim(repeats) == 0:
        cube = around_axis(a, axis)
        copies = np.full((cube.shape[0], cube.shape[1], repeats, cube.shape[2]), cube[:, :, None])
        return copies.reshape(with_length(a.shape, axis, a.shape[axis] * repeats))
    counts = np.asarray(repeats)
    owners = np.empty(counts.sum(), np.int64)
    filled = 0
    for position in range(a.shape[axis]):
        for _ in range(counts[position]):
            owners[filled] = position
            filled += 1
    return along(a, axis, owners)


@implements("np.tile")
def tile(A: Value, reps: Value) -> Value:
    counts = (1,) * max(np.ndim(A) - len(as_tuple(reps)), 0) + as_tuple(reps)
    source = np.atleast_1d(A)
    pairs = list(zip(counts, (1,) * (len(counts) - source.ndim) + source.shape, strict=True))
    copies = np.full([n for pair in pairs for n in pair], source[(None, slice(None)) * source.ndim])
    return copies.reshape([count * length for count, length in pairs])


@implements("np.resize")
def resize(a: Value, new_shape: Value) -> Value:
    values, count = np.ravel(a), math.prod(as_tuple(new_shape))
    out = np.zeros(count, values.dtype)
    if len(values) > 0:
        out[:] = values[np.arange(count) % len(values)]
    return out.reshape(new_shape)


def for_each_end(value: Value, ndim: Value) -> Value:
    """np.pad's ways to give a number for each end of each axis."""
    if np.ndim(value) == 0:
        return ((value, value),) * ndim
    pairs = [value if np.ndim(value) == 1 else value[k % len(value)] for k in tuple(range(ndim))]
    return tuple([(pair[0], pair[-1]) for pair in pairs])


def source_of(position: Value, length: Value, mode: Value) -> Value:
    """The element that a position beyond the ends repeats."""
    if mode == "edge":
        return np.minimum(np.maximum(position, 0), length - 1)
    if mode == "wrap":
        return position % length
    if mode == "reflect":
        return length - 1 - np.abs(position % max(2 * length - 2, 1) - length + 1)
    if mode == "symmetric":
        return np.minimum(position % (2 * length), (-1 - position) % (2 * length))
    raise NotImplementedError("this mode cannot be compiled. Use constant, edge, wrap, reflect or symmetric")


def extended(array: Value, widths: Value, mode: Value, constants: Value) -> Value:
    axes = list(zip(array.shape, widths, strict=True))
    out = np.empty([before + n + after for n, (before, after) in axes], array.dtype)
    out[tuple([slice(before, before + n) for n, (before, _) in axes])] = array
    for axis, (n, (before, after)) in enumerate(axes):
        outer = whole_before(out, axis)
        inner = tuple([slice(low, low + m) for m, (low, _) in axes[axis + 1 :]])
        for end, (start, stop) in enumerate(((-before, 0), (n, n + after))):
            margin = (*outer, slice(before + start, before + stop), *inner)
            if mode == "constant":
                out[margin] = for_each_end(constants, array.ndim)[axis][end]
            else:
                out[margin] = out[(*outer, before + source_of(np.arange(start, stop), n, mode), *inner)]
    return out


@implements("np.pad")
def pad(array: Value, pad_width: Value, mode: Value = "constant", *, constant_values: Value = 0) -> Value:
    return extended(array, for_each_end(pad_width, array.ndim), mode, constant_values)

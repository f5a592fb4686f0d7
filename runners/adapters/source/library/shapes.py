"""Views and copies that rearrange one array."""

import math

import numpy as np

from pybench.runners.adapters.source.library.reductions import around_axis, axes_of, with_length
from pybench.runners.adapters.source.library.registry import Native, Value, replaces


def along(a: Value, axis: Value, part: Value) -> Value:
    return a[(slice(None),) * (axis % a.ndim) + (part,)]


@replaces("np.swapaxes")
def swapaxes(a: Value, axis1: Value, axis2: Value) -> Value:
    first, second = axis1 % a.ndim, axis2 % a.ndim
    return np.transpose(
        a, tuple([second if k == first else first if k == second else k for k in range(a.ndim)])
    )


@replaces("np.moveaxis")
def moveaxis(a: Value, source: Value, destination: Value) -> Value:
    assert isinstance(source, int)
    others = [k for k in range(a.ndim) if k != source % a.ndim]
    return np.transpose(a, (*others[: destination % a.ndim], source, *others[destination % a.ndim :]))


@replaces("np.expand_dims")
def expand_dims(a: Value, axis: Value) -> Value:
    added = axis if isinstance(axis, tuple) else (axis,)
    rank = a.ndim + len(added)
    return a[tuple([None if k in added or k - rank in added else slice(None) for k in range(rank)])]


def is_known_unit(length: Value) -> Value:
    """Calls of this are answered by the translator, from what it knows of the length."""
    return length == 1


@replaces("np.squeeze")
def squeeze(a: Value, axis: Value = None) -> Value:
    """Without an axis, only those known to have length 1 can go: a rank cannot depend on the sizes."""
    dropped = [k for k in range(a.ndim) if is_known_unit(a.shape[k])] if axis is None else axes_of(a, axis)
    assert len(dropped) > 0
    return a[tuple([0 if k in dropped else slice(None) for k in range(a.ndim)])]


@replaces("np.atleast_1d")
def atleast_1d(a: Value) -> Value:
    return a if np.ndim(a) else np.full(1, a)


@replaces("np.atleast_2d")
def atleast_2d(a: Value) -> Value:
    return a if np.ndim(a) > 1 else np.reshape(a, (1, np.size(a)))


@replaces("ndarray.flatten")
def flatten(a: Value, order: Value = "C") -> Value:
    return np.copy(a if order == "C" else a.T).ravel()


@replaces("np.asfortranarray", numba=Native("a", "biufc", narrow=True))
def asfortranarray(a: Value) -> Value:
    return np.ascontiguousarray(a.T).T


@replaces("np.resize", numba=Native("a new_shape"))
def resize(a: Value, new_shape: Value) -> Value:
    return a.ravel()[np.arange(np.prod(new_shape)) % a.size].reshape(new_shape)


@replaces("np.broadcast_to", numba=Native("a shape", "biufc", narrow=True))
def broadcast_to(a: Value, shape: Value) -> Value:
    out = np.empty(shape, a.dtype)
    out[...] = a
    return out


@replaces("np.broadcast_arrays")
def broadcast_arrays(*arrays: Value) -> Value:
    widest = arrays[0]
    for other in arrays[1:]:
        widest = widest == other
    return tuple([broadcast_to(array, widest.shape) for array in arrays])


@replaces("np.flip")
def flip(m: Value, axis: Value = None) -> Value:
    return m[tuple([slice(None, None, -1) if k in axes_of(m, axis) else slice(None) for k in range(m.ndim)])]


@replaces("np.flipud")
def flipud(m: Value) -> Value:
    return m[::-1]


@replaces("np.fliplr")
def fliplr(m: Value) -> Value:
    return m[:, ::-1]


@replaces("np.rot90")
def rot90(m: Value, k: Value = 1) -> Value:
    out = np.copy(m)
    for _ in range(k % 4):
        out = np.copy(swapaxes(out[:, ::-1], 0, 1))
    return out


@replaces("np.roll", numba=Native("a shift"), pythran=Native("a shift", ranks=[1], layouts=["plain", "lazy"]))
def roll(a: Value, shift: Value, axis: Value = None) -> Value:
    if axis is None:
        return roll(a.ravel(), shift, 0).reshape(a.shape)
    if not isinstance(axis, int):
        out = a
        for at, k in enumerate(axis):
            out = roll(out, shift if np.ndim(shift) == 0 else shift[at], k)
        return out
    first = axis % a.ndim
    rows = a.reshape(math.prod(a.shape[:first]), math.prod(a.shape[first:]))
    moved = int(shift) % max(a.shape[first], 1) * math.prod(a.shape[first + 1 :])
    return rolled_rows(rows, moved).reshape(a.shape)


def rolled_rows(rows: Value, moved: Value) -> Value:
    out, width = np.empty_like(rows), rows.shape[1]
    for i in range(rows.shape[0]):
        source, rest, target = rows[i], rows[i, width - moved :], out[i]
        shifted = out[i, moved:]
        for j in range(width - moved):
            shifted[j] = source[j]
        for j in range(moved):
            target[j] = rest[j]
    return out


@replaces("np.repeat", numba=Native("a repeats", ranks=[1]))
def repeat(a: Value, repeats: Value, axis: Value = None) -> Value:
    if axis is None:
        return repeat(np.ravel(a), repeats, 0)
    cube, counts = around_axis(a, axis), np.asarray(repeats)
    outer, length, inner = cube.shape
    total = int(np.sum(counts) if np.ndim(counts) else counts * length)
    out = np.empty((outer, total, inner), a.dtype)
    for i in range(outer):
        at = 0
        for j in range(length):
            for _ in range(counts[j] if np.ndim(counts) else counts):
                for k in range(inner):
                    out[i, at, k] = cube[i, j, k]
                at += 1
    return out.reshape(with_length(a.shape, axis, total))


@replaces("np.tile")
def tile(a: Value, reps: Value) -> Value:
    given = tuple(reps) if np.ndim(reps) else (reps,)
    rank = max(a.ndim, len(given))
    counts, shape = (1,) * (rank - len(given)) + given, (1,) * (rank - a.ndim) + a.shape
    out = np.empty([n for pair in zip(counts, shape) for n in pair], a.dtype)  # noqa: B905
    out[...] = a.reshape([n for length in shape for n in (1, length)])
    return out.reshape([count * length for count, length in zip(counts, shape)])  # noqa: B905


@replaces("np.pad")
def pad(a: Value, pad_width: Value, mode: Value = "constant", *, constant_values: Value = 0) -> Value:
    widths = [pad_widths(pad_width, k) for k in range(a.ndim)]
    if mode == "constant":
        assert np.ndim(constant_values) == 0
        out = np.full(
            [widths[k][0] + a.shape[k] + widths[k][1] for k in range(a.ndim)], constant_values, a.dtype
        )
        out[tuple([slice(widths[k][0], widths[k][0] + a.shape[k]) for k in range(a.ndim)])] = a
        return out
    return a[np.ix_(*[padded_places(a.shape[k], widths[k][0], widths[k][1], mode) for k in range(a.ndim)])]


def pad_widths(pad_width: Value, axis: Value) -> Value:
    if np.ndim(pad_width) == 0:
        return pad_width, pad_width
    pair = pad_width if np.ndim(pad_width) == 1 else pad_width[axis % len(pad_width)]
    return pair[0], pair[-1]


def padded_places(n: Value, before: Value, after: Value, mode: Value) -> Value:
    assert mode in ("edge", "wrap", "reflect", "symmetric")
    places = np.empty(before + n + after, np.int64)
    for i in range(len(places)):
        if mode == "edge":
            places[i] = min(max(i - before, 0), n - 1)
        elif mode == "wrap":
            places[i] = (i - before) % n
        else:
            period = 2 * n if mode == "symmetric" else max(2 * n - 2, 1)
            phase = (i - before) % period
            places[i] = phase if phase < n else period - phase - int(mode == "symmetric")
    return places


@replaces("np.lib.stride_tricks.sliding_window_view", numba=Native("x window_shape", "biufc", narrow=True))
def sliding_window_view(x: Value, window_shape: Value, axis: Value = None) -> Value:
    widths = tuple(window_shape) if np.ndim(window_shape) else (window_shape,)
    axes = tuple(range(x.ndim)) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    spread = [[at for at, each in enumerate(axes) if each % x.ndim == k] for k in range(x.ndim)]
    lengths = [x.shape[k] - (widths[spread[k][0]] - 1 if spread[k] else 0) for k in range(x.ndim)]
    grid = np.ix_(*[np.arange(n) for n in (*lengths, *widths)])
    return x[tuple([grid[k] + grid[x.ndim + spread[k][0]] if spread[k] else grid[k] for k in range(x.ndim)])]


@replaces("np.split", "np.array_split")
def split(a: Value, indices_or_sections: Value, axis: Value = 0) -> Value:
    n = a.shape[axis]
    if np.ndim(indices_or_sections):
        cuts = [0, *indices_or_sections, n]
    else:
        parts = indices_or_sections
        cuts = [k * (n // parts) + min(k, n % parts) for k in range(parts + 1)]
    return [along(a, axis, slice(cuts[k], cuts[k + 1])) for k in range(len(cuts) - 1)]


@replaces("np.hsplit")
def hsplit(a: Value, indices_or_sections: Value) -> Value:
    return split(a, indices_or_sections, min(a.ndim - 1, 1))


@replaces("np.vsplit")
def vsplit(a: Value, indices_or_sections: Value) -> Value:
    return split(a, indices_or_sections, 0)

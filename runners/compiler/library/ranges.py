"""Ranges, grids and windows."""

import numpy as np

from pybench.runners.compiler.library.axes import as_tuple, spread
from pybench.runners.compiler.library.registry import Value, implements


@implements("np.arange")
def arange(start: Value, stop: Value = None, step: Value = 1, dtype: Value = None) -> Value:
    first, end = (0, start) if stop is None else (start, stop)
    kind = np.result_type(first, end, step, np.int64) if dtype is None else dtype
    out = np.empty(max(int(np.ceil((end - first) / step)), 0), kind)
    gap = (first + step) - first
    for i in range(len(out)):
        out[i] = first + i * gap
    return out


@implements("np.full")
def full(shape: Value, fill_value: Value, dtype: Value = None) -> Value:
    """With an array to fill in. With a number it is a core operation."""
    out = np.empty(shape, np.asarray(fill_value).dtype if dtype is None else dtype)
    out[...] = fill_value
    return out


@implements("np.fromiter")
def fromiter(iter: Value, dtype: Value, count: Value = -1) -> Value:
    values = np.array(iter, dtype)
    return values if count < 0 else np.copy(values[:count])


def even_steps(start: Value, stop: Value, step: Value, num: Value, endpoint: Value) -> Value:
    """With NumPy's very roundings, which decide the bin of a value and the fate of a chaotic orbit."""
    counts = spread(np.arange(num), 0, np.ndim(step) + 1)
    is_last = (counts == max(num - 1, 1)) & endpoint
    # The choice stands between the product and the sum, which a compiler would otherwise round as one.
    return np.where(is_last, stop, counts.astype(step.dtype) * step) + np.where(
        is_last, step.dtype.type(0), start
    )


@implements("np.linspace")
def linspace(
    start: Value,
    stop: Value,
    num: Value = 50,
    endpoint: Value = True,
    retstep: Value = False,
    dtype: Value = None,
) -> Value:
    span = np.subtract(stop, start, dtype=np.result_type(start, stop, 1.0))
    step = span / max(num - 1 if endpoint else num, 1)
    points = even_steps(start, stop, step, num, endpoint)
    if dtype is not None:
        points = np.asarray(np.floor(points) if np.dtype(dtype).kind in "iu" else points, dtype)
    return (points, step) if retstep else points


@implements("np.logspace")
def logspace(start: Value, stop: Value, num: Value = 50, endpoint: Value = True, base: Value = 10.0) -> Value:
    return np.power(base, linspace(start, stop, num, endpoint))


@implements("np.geomspace")
def geomspace(start: Value, stop: Value, num: Value = 50, endpoint: Value = True) -> Value:
    return np.sign(start) * logspace(np.log10(abs(start)), np.log10(abs(stop)), num, endpoint)


def _line(given: Value) -> Value:
    return np.flatnonzero(given) if np.asarray(given).dtype == np.bool_ else np.asarray(given)


@implements("np.ix_")
def open_grid(*args: Value) -> Value:
    return tuple([spread(_line(line), axis, len(args)) for axis, line in enumerate(args)])


@implements("np.meshgrid")
def meshgrid(*xi: Value, copy: Value = True, sparse: Value = False, indexing: Value = "xy") -> Value:
    rank = len(xi)
    axes = (1, 0, *range(2, rank)) if indexing == "xy" and rank > 1 else tuple(range(rank))
    lines = [spread(np.ravel(x), axis, rank) for x, axis in zip(xi, axes, strict=True)]
    return tuple([np.copy(x) if sparse else np.full([np.size(xi[k]) for k in axes], x) for x in lines])


def _dense_grid(lines: Value, dtype: Value) -> Value:
    out = np.empty((len(lines), *[len(line) for line in lines]), dtype)
    for axis, line in enumerate(lines):
        out[axis] = spread(line, axis, len(lines))
    return out


@implements("np.indices")
def indices(dimensions: Value, dtype: Value = np.int64, sparse: Value = False) -> Value:
    lines = [np.asarray(np.arange(n), dtype) for n in dimensions]
    return open_grid(*lines) if sparse else _dense_grid(lines, dtype)


@implements("np.fromfunction")
def fromfunction(function: Value, shape: Value, *, dtype: Value = np.float64) -> Value:
    return function(*np.broadcast_arrays(*indices(shape, dtype, True)))


def _from_slice(key: Value) -> Value:
    if not isinstance(key, slice):
        return key
    start = 0 if key.start is None else key.start
    if isinstance(key.step, complex):
        return linspace(start, key.stop, int(abs(key.step)))
    return np.arange(start, key.stop, 1 if key.step is None else key.step)


@implements("np.ogrid")
def ogrid(key: Value) -> Value:
    """This and the next three are subscripted, and take the subscript."""
    if not isinstance(key, tuple):
        return _from_slice(key)
    lines = [_from_slice(part) for part in key]
    return open_grid(*[np.asarray(line, np.result_type(*lines)) for line in lines])


@implements("np.mgrid")
def mgrid(key: Value) -> Value:
    if not isinstance(key, tuple):
        return _from_slice(key)
    lines = [_from_slice(part) for part in key]
    return _dense_grid(lines, np.result_type(*lines))


@implements("np.r_")
def joined_rows(key: Value) -> Value:
    if isinstance(as_tuple(key)[0], str):
        raise NotImplementedError("a string directive cannot be compiled. Use np.concatenate")
    given = [_from_slice(part) for part in (key if isinstance(key, tuple) else (key,))]
    parts = [part if np.isscalar(part) else np.asarray(part) for part in given]
    return np.concatenate([np.atleast_1d(np.asarray(part, np.result_type(*parts))) for part in parts])


@implements("np.c_")
def joined_columns(key: Value) -> Value:
    return np.column_stack([_from_slice(part) for part in (key if isinstance(key, tuple) else (key,))])


def _window_phase(M: Value) -> Value:
    return np.pi * np.arange(1 - M, M, 2) / max(M - 1, 1)


@implements("np.hanning")
def hanning(M: Value) -> Value:
    return 0.5 + 0.5 * np.cos(_window_phase(M))


@implements("np.hamming")
def hamming(M: Value) -> Value:
    return 0.54 + 0.46 * np.cos(_window_phase(M))


@implements("np.blackman")
def blackman(M: Value) -> Value:
    return 0.42 + 0.5 * np.cos(_window_phase(M)) + 0.08 * np.cos(2 * _window_phase(M))


@implements("np.bartlett")
def bartlett(M: Value) -> Value:
    return 1 - np.abs(np.arange(1 - M, M, 2)) / max(M - 1, 1)

"""Ranges, grids, diagonals and triangles."""

import numpy as np

from pybench.runners.adapters.source.library.arithmetic import typed_as
from pybench.runners.adapters.source.library.registry import Native, Value, replaces

_MATRIX = Native("m k", ranks=[2])


@replaces(
    "np.arange",
    numba=Native("start stop step", unless=lambda given: not _are_plain_integers(given)),
    pythran=Native("start", unless=lambda given: not _are_plain_integers(given)),
)
def arange(start: Value, stop: Value = None, step: Value = 1, dtype: Value = None) -> Value:
    first, end = (0, start) if stop is None else (start, stop)
    out = np.empty(
        max(int(np.ceil((end - first) / step)), 0),
        np.result_type(first, end, step, np.int64) if dtype is None else dtype,
    )
    gap = (first + step) - first
    for i in range(len(out)):
        out[i] = first + i * gap
    return out


def _are_plain_integers(given: Value) -> bool:
    return all(getattr(found, "dtype", None) == np.int64 for found in given.values())


@replaces("np.linspace")
def linspace(
    start: Value,
    stop: Value,
    num: Value = 50,
    endpoint: Value = True,
    *,
    retstep: Value = False,
    dtype: Value = None,
) -> Value:
    """With NumPy's very roundings, which decide the bin of a value and the fate of a chaotic orbit."""
    assert np.ndim(start) == np.ndim(stop) == 0
    out = np.empty(num, np.result_type(start, stop, 1.0))
    step = (stop - start) / max(num - 1 if endpoint else num, 1)
    for i in range(num):
        out[i] = i * step + start
    if endpoint and num > 1:
        out[num - 1] = stop
    return (np.asarray(out, dtype), step) if retstep else np.asarray(out, dtype)


@replaces("np.logspace")
def logspace(start: Value, stop: Value, num: Value = 50, endpoint: Value = True, base: Value = 10.0) -> Value:
    return base ** linspace(start, stop, num, endpoint)


@replaces("np.geomspace")
def geomspace(start: Value, stop: Value, num: Value = 50, endpoint: Value = True) -> Value:
    return np.sign(start) * logspace(np.log10(abs(start)), np.log10(abs(stop)), num, endpoint)


@replaces("np.full")
def full(shape: Value, fill_value: Value, dtype: Value = None) -> Value:
    out = np.empty(shape, np.asarray(fill_value).dtype if dtype is None else dtype)
    out[...] = fill_value
    return out


@replaces("np.ix_")
def open_grid(*vectors: Value) -> Value:
    rank = len(vectors)
    lines = [np.flatnonzero(v) if np.asarray(v).dtype == np.bool_ else np.asarray(v) for v in vectors]
    return tuple(
        [line.reshape([len(line) if k == at else 1 for k in range(rank)]) for at, line in enumerate(lines)]
    )


def filled(line: Value, shape: Value) -> Value:
    out = np.empty(shape, line.dtype)
    out[...] = line
    return out


@replaces("np.meshgrid")
def meshgrid(*vectors: Value, indexing: Value = "xy", sparse: Value = False) -> Value:
    if indexing == "xy" and len(vectors) > 1:
        grids = meshgrid(vectors[1], vectors[0], *vectors[2:], indexing="ij", sparse=sparse)
        return (grids[1], grids[0], *grids[2:])
    lines = open_grid(*[np.ravel(v) for v in vectors])
    return lines if sparse else tuple([filled(line, [np.size(v) for v in vectors]) for line in lines])


def grid_line(part: Value) -> Value:
    start = 0 if part.start is None else part.start
    if isinstance(part.step, complex):
        return linspace(start, part.stop, int(abs(part.step)))
    return arange(start, part.stop, 1 if part.step is None else part.step)


@replaces("np.ogrid")
def ogrid(parts: Value) -> Value:
    lines = [grid_line(part) for part in parts]
    return lines[0] if len(lines) == 1 else open_grid(*[np.asarray(x, np.result_type(*lines)) for x in lines])


@replaces("np.mgrid")
def mgrid(parts: Value) -> Value:
    lines = [grid_line(part) for part in parts]
    if len(lines) == 1:
        return lines[0]
    out = np.empty((len(lines), *[len(line) for line in lines]), np.result_type(*lines))
    for at, line in enumerate(open_grid(*lines)):
        out[at] = line
    return out


@replaces("np.indices")
def indices(dimensions: Value, dtype: Value = np.int64) -> Value:
    return np.asarray(mgrid([slice(0, n) for n in dimensions]).reshape((len(dimensions), *dimensions)), dtype)


@replaces("np.fromfunction")
def fromfunction(function: Value, shape: Value, *, dtype: Value = np.float64) -> Value:
    return function(*meshgrid(*[arange(n, dtype=dtype) for n in shape], indexing="ij"))


@replaces("np.eye", numba=Native("N"), pythran=Native("N"))
def eye(N: Value, M: Value = None, k: Value = 0, dtype: Value = np.float64) -> Value:
    out = np.zeros((N, N if M is None else M), dtype)
    for i in range(max(-k, 0), min(N, out.shape[1] - k)):
        out[i, i + k] = 1
    return out


@replaces("np.identity", numba=Native("n"), pythran=Native("n"))
def identity(n: Value, dtype: Value = np.float64) -> Value:
    return eye(n, dtype=dtype)


@replaces("np.diagonal")
def diagonal(a: Value, offset: Value = 0, axis1: Value = 0, axis2: Value = 1) -> Value:
    others = [k for k in range(a.ndim) if k not in (axis1 % a.ndim, axis2 % a.ndim)]
    moved = np.transpose(a, (*others, axis1, axis2))
    row, column = max(-offset, 0), max(offset, 0)
    out = np.empty((*moved.shape[:-2], max(min(moved.shape[-2] - row, moved.shape[-1] - column), 0)), a.dtype)
    for i in range(out.shape[-1]):
        out[..., i] = moved[..., row + i, column + i]
    return out


@replaces("np.diag", numba=Native("v k", "biufc", narrow=True))
def diag(v: Value, k: Value = 0) -> Value:
    if v.ndim == 2:
        return diagonal(v, k)
    out = np.zeros((len(v) + abs(k), len(v) + abs(k)), v.dtype)
    for i in range(len(v)):
        out[i + max(-k, 0), i + max(k, 0)] = v[i]
    return out


@replaces("np.diagflat")
def diagflat(v: Value, k: Value = 0) -> Value:
    return diag(np.ravel(v), k)


@replaces("np.trace", numba=Native("a offset", "ifc", ranks=[2]))
def trace(a: Value, offset: Value = 0, axis1: Value = 0, axis2: Value = 1) -> Value:
    return np.sum(diagonal(a, offset, axis1, axis2), axis=-1)


@replaces("np.tri", numba=Native("N M k"))
def tri(N: Value, M: Value = None, k: Value = 0, dtype: Value = np.float64) -> Value:
    return np.astype(np.arange(N if M is None else M) <= np.arange(N)[:, None] + k, dtype)


@replaces("np.tril", numba=_MATRIX)
def tril(m: Value, k: Value = 0) -> Value:
    return np.where(np.arange(m.shape[-1]) <= np.arange(m.shape[-2])[:, None] + k, m, typed_as(0, m.dtype))


@replaces("np.triu", numba=_MATRIX)
def triu(m: Value, k: Value = 0) -> Value:
    return np.where(np.arange(m.shape[-1]) >= np.arange(m.shape[-2])[:, None] + k, m, typed_as(0, m.dtype))


@replaces("np.tril_indices", numba=Native("n k m"))
def tril_indices(n: Value, k: Value = 0, m: Value = None) -> Value:
    return np.nonzero(np.arange(n if m is None else m) <= np.arange(n)[:, None] + k)


@replaces("np.triu_indices", numba=Native("n k m"))
def triu_indices(n: Value, k: Value = 0, m: Value = None) -> Value:
    return np.nonzero(np.arange(n if m is None else m) >= np.arange(n)[:, None] + k)


@replaces("np.tril_indices_from")
def tril_indices_from(a: Value, k: Value = 0) -> Value:
    return tril_indices(a.shape[0], k, a.shape[1])


@replaces("np.triu_indices_from")
def triu_indices_from(a: Value, k: Value = 0) -> Value:
    return triu_indices(a.shape[0], k, a.shape[1])


@replaces("np.diag_indices")
def diag_indices(n: Value) -> Value:
    return np.arange(n), np.arange(n)


@replaces("np.diag_indices_from")
def diag_indices_from(a: Value) -> Value:
    return diag_indices(len(a))


@replaces("np.vander")
def vander(x: Value, N: Value = None, increasing: Value = False) -> Value:
    width = len(x) if N is None else N
    out = np.ones((len(x), width), np.result_type(x, np.int64))
    for i in range(len(x)):
        for j in range(1, width):
            out[i, j] = out[i, j - 1] * x[i]
    return out if increasing else np.copy(out[:, ::-1])

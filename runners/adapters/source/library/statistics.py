"""Means, spreads, quantiles and histograms."""

import math

import numpy as np

from pybench.runners.adapters.source.library.reductions import around_axis, axes_of
from pybench.runners.adapters.source.library.registry import Native, Value, replaces

_WHOLE = Native("a", kinds="if")


def inexact(a: Value) -> Value:
    return a.dtype if a.dtype.kind in "fc" else np.float64


def count_along(a: Value, axis: Value) -> Value:
    return math.prod([a.shape[k] for k in axes_of(a, axis)])


@replaces("np.mean", numba=_WHOLE, pythran=Native("a axis", kinds="f"))
def mean(
    a: Value, axis: Value = None, dtype: Value = None, *, keepdims: Value = False, where: Value = None
) -> Value:
    dtype = inexact(a) if dtype is None else dtype
    if where is None:
        return np.sum(a, axis, dtype, keepdims=keepdims) / count_along(a, axis)
    counts = np.sum(np.broadcast_to(where, a.shape), axis, dtype, keepdims=keepdims)
    return np.sum(a, axis, dtype, keepdims=keepdims, where=where) / counts


@replaces("np.var", numba=_WHOLE)
def var(
    a: Value, axis: Value = None, dtype: Value = None, *, ddof: Value = 0, keepdims: Value = False
) -> Value:
    offset = a - (np.mean(a, dtype=dtype) if axis is None else np.mean(a, axis, dtype, keepdims=True))
    squares = offset.real**2 + offset.imag**2 if a.dtype.kind == "c" else offset * offset
    return np.sum(squares, axis, keepdims=keepdims) / (count_along(a, axis) - ddof)


@replaces("np.std", numba=_WHOLE)
def std(
    a: Value, axis: Value = None, dtype: Value = None, *, ddof: Value = 0, keepdims: Value = False
) -> Value:
    return np.sqrt(var(a, axis, dtype, ddof=ddof, keepdims=keepdims))


@replaces("np.average")
def average(a: Value, axis: Value = None, weights: Value = None, *, keepdims: Value = False) -> Value:
    if weights is None:
        return np.mean(a, axis, keepdims=keepdims)
    weights = np.asarray(weights)
    if weights.ndim != a.ndim:
        weights = weights.reshape([-1 if k == axis % a.ndim else 1 for k in range(a.ndim)])
    return np.sum(a * weights, axis, keepdims=keepdims) / np.sum(weights, axis, keepdims=keepdims)


@replaces("np.ptp")
def ptp(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    return np.max(a, axis, keepdims=keepdims) - np.min(a, axis, keepdims=keepdims)


@replaces("np.nansum", numba=_WHOLE)
def nansum(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    return np.sum(np.where(np.isnan(a), 0, a), axis, keepdims=keepdims)


@replaces("np.nanmean", numba=_WHOLE)
def nanmean(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    counts = np.sum(~np.isnan(a), axis, keepdims=keepdims)
    return np.nansum(a, axis, keepdims=keepdims) / np.astype(counts, a.dtype)


@replaces("np.nanvar", numba=_WHOLE)
def nanvar(a: Value, axis: Value = None, *, ddof: Value = 0, keepdims: Value = False) -> Value:
    counts = np.sum(~np.isnan(a), axis, keepdims=keepdims) - ddof
    return np.nansum((a - nanmean(a, axis, keepdims=True)) ** 2, axis, keepdims=keepdims) / np.astype(
        counts, a.dtype
    )


@replaces("np.nanstd", numba=_WHOLE)
def nanstd(a: Value, axis: Value = None, *, ddof: Value = 0, keepdims: Value = False) -> Value:
    return np.sqrt(nanvar(a, axis, ddof=ddof, keepdims=keepdims))


@replaces("np.nanmax", numba=_WHOLE)
def nanmax(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    return np.fmax.reduce(a, axis, keepdims=keepdims)


@replaces("np.nanmin", numba=_WHOLE)
def nanmin(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    return np.fmin.reduce(a, axis, keepdims=keepdims)


@replaces("np.quantile", numba=Native("a q", kinds="f"))
def quantile(a: Value, q: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    if axis is None:
        assert not keepdims
        return quantile(a.ravel(), q, 0)
    cube, shares = around_axis(np.sort(a, axis), axis), np.atleast_1d(np.asarray(q))
    outer, length, inner = cube.shape
    out = np.empty((len(shares), outer, inner), inexact(a) if np.ndim(q) == 0 else np.float64)
    for at in range(len(shares)):
        position = shares[at] * (length - 1)
        below = int(position)
        for i in range(outer):
            for k in range(inner):
                low, high = float(cube[i, below, k]), float(cube[i, min(below + 1, length - 1), k])
                has_nan = cube[i, length - 1, k] != cube[i, length - 1, k]
                out[at, i, k] = np.nan if has_nan else low + (high - low) * (position - below)
    dropped = axis % a.ndim
    return out.reshape(np.asarray(q).shape + a.shape[:dropped] + (1,) * keepdims + a.shape[dropped + 1 :])


@replaces("np.percentile", numba=Native("a q", kinds="f"))
def percentile(a: Value, q: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    return quantile(a, np.asarray(q) / 100, axis, keepdims=keepdims)


@replaces(
    "np.median", numba=Native("a", kinds="f"), pythran=Native("a", kinds="f", layouts=["plain", "lazy"])
)
def median(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    return quantile(a, 0.5, axis, keepdims=keepdims)


@replaces("np.nanquantile", numba=Native("a q", kinds="f"))
def nanquantile(a: Value, q: Value, axis: Value = None) -> Value:
    if axis is not None:
        assert np.ndim(q) == 0
        return np.apply_along_axis(nanquantile, axis, a, q)
    values = a.ravel()[~np.isnan(a.ravel())]
    return quantile(values if len(values) else np.copy(a.ravel()), q)


@replaces("np.nanpercentile", numba=Native("a q", kinds="f"))
def nanpercentile(a: Value, q: Value, axis: Value = None) -> Value:
    return nanquantile(a, np.asarray(q) / 100, axis)


@replaces("np.nanmedian", numba=Native("a", kinds="f"))
def nanmedian(a: Value, axis: Value = None) -> Value:
    return nanquantile(a, 0.5, axis)


@replaces("np.nanprod", numba=_WHOLE)
def nanprod(a: Value, axis: Value = None) -> Value:
    return np.prod(np.where(np.isnan(a), 1, a), axis)


@replaces("np.nancumsum", numba=_WHOLE)
def nancumsum(a: Value, axis: Value = None) -> Value:
    return np.cumsum(np.where(np.isnan(a), 0, a), axis)


@replaces("np.cov")
def cov(m: Value, y: Value = None, rowvar: Value = True, bias: Value = False, ddof: Value = None) -> Value:
    rows = np.atleast_2d(m if rowvar else m.T)
    if y is not None:
        rows = np.vstack((rows, y if rowvar else y.T))
    rows = np.asarray(rows, np.result_type(rows, np.float64))
    centred = rows - np.mean(rows, 1, keepdims=True)
    lost = ddof if ddof is not None else 0 if bias else 1
    out = centred @ np.conj(centred).T / (rows.shape[1] - lost)
    return out[0, 0] if y is None and m.ndim == 1 else out


@replaces("np.corrcoef")
def corrcoef(x: Value, y: Value = None, rowvar: Value = True) -> Value:
    covariance = cov(x, y, rowvar)
    spread = np.sqrt(np.diag(covariance))
    return np.clip(covariance / spread[:, None] / spread, -1.0, 1.0)


@replaces("np.bincount", numba=Native("x", kinds="i"), pythran=Native("x", kinds="i"))
def bincount(x: Value, weights: Value = None, minlength: Value = 0) -> Value:
    length = max(int(np.max(x)) + 1 if x.size else 0, minlength)
    out = np.zeros(length, np.int64 if weights is None else np.float64)
    for i in range(len(x)):
        out[int(x[i])] += 1 if weights is None else weights[i]
    return out


def bin_edges(values: Value, bins: Value, limits: Value) -> Value:
    if np.ndim(bins) > 0:
        return np.asarray(bins)
    low = float(np.min(values) if limits is None else limits[0])
    high = float(np.max(values) if limits is None else limits[1])
    if low == high:
        low, high = low - 0.5, high + 0.5
    return np.linspace(low, high, bins + 1).astype(inexact(values))


def bin_of(value: Value, edges: Value, is_even: Value) -> Value:
    """The last bin includes its upper edge. -1 is outside them all."""
    last = len(edges) - 2
    if not edges[0] <= value <= edges[last + 1]:
        return -1
    if not is_even:
        return min(np.searchsorted(edges, value, side="right") - 1, last)
    guess = min(int((value - edges[0]) / (edges[last + 1] - edges[0]) * (last + 1)), last)
    if value < edges[guess]:
        return guess - 1
    return guess + 1 if guess < last and value >= edges[guess + 1] else guess


def counted(places: Value, length: Value, weights: Value) -> Value:
    out = np.zeros(length, np.int64 if weights is None else np.result_type(weights, np.int64))
    for i in range(len(places)):
        if places[i] >= 0:
            out[places[i]] += 1 if weights is None else weights[i]
    return out if weights is None else np.asarray(out, weights.dtype)


def bins_of(values: Value, edges: Value, is_even: Value) -> Value:
    places = np.empty(len(values), np.int64)
    for i in range(len(values)):
        places[i] = bin_of(values[i], edges, is_even)
    return places


@replaces("np.histogram")
def histogram(
    a: Value, bins: Value = 10, range: Value = None, density: Value = None, weights: Value = None
) -> Value:
    edges = bin_edges(a, bins, range)
    places = bins_of(a.ravel(), edges, np.ndim(bins) == 0)
    counts = counted(places, len(edges) - 1, None if weights is None else weights.ravel())
    return (counts / np.diff(edges) / np.sum(counts) if density else counts), edges


@replaces("np.histogram2d")
def histogram2d(x: Value, y: Value, bins: Value = 10, range: Value = None, *, weights: Value = None) -> Value:
    pair = bins if isinstance(bins, (tuple, list)) else (bins, bins)
    limits = (None, None) if range is None else range
    x_edges, y_edges = bin_edges(x, pair[0], limits[0]), bin_edges(y, pair[1], limits[1])
    rows, columns = bins_of(x, x_edges, np.ndim(pair[0]) == 0), bins_of(y, y_edges, np.ndim(pair[1]) == 0)
    height, width = len(x_edges) - 1, len(y_edges) - 1
    places = np.where((rows >= 0) & (columns >= 0), rows * width + columns, -1)
    return (
        counted(places, height * width, weights).astype(np.float64).reshape(height, width),
        x_edges,
        y_edges,
    )

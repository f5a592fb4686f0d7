"""Moments, quantiles, histograms and sets."""

from typing import Any

import numpy as np

from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.prelude.arranging import _as_tuple, _is_number, _spread
from pybench.runners.adapters.dace.lowering.prelude.numerics import _inexact, _squared


def _count(a: Any, axis: Any) -> Any:
    count = 1
    for one in tuple(range(np.ndim(a))) if axis is None else _as_tuple(axis):
        count = count * np.shape(a)[one]
    return count


def var(a: Any, axis: Any = None, dtype: Any = None, *, ddof: Any = 0, keepdims: Any = False) -> Any:
    values = np.asarray(a, dtype)
    deviations = _squared(values - np.mean(values, axis, keepdims=True))
    return np.sum(deviations, axis, keepdims=keepdims) / (_count(values, axis) - ddof)


def std(a: Any, axis: Any = None, dtype: Any = None, *, ddof: Any = 0, keepdims: Any = False) -> Any:
    return np.sqrt(var(a, axis, dtype, ddof=ddof, keepdims=keepdims))


def ptp(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    return np.max(a, axis, keepdims=keepdims) - np.min(a, axis, keepdims=keepdims)


def count_nonzero(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    return np.sum(a != 0, axis, keepdims=keepdims)


def average(a: Any, axis: Any = None, weights: Any = None, *, keepdims: Any = False) -> Any:
    if weights is None:
        return np.mean(a, axis, keepdims=keepdims)
    spread = np.asarray(weights) if np.ndim(weights) == a.ndim else _spread(weights, axis % a.ndim, a.ndim)
    return np.sum(_inexact(a) * spread, axis, keepdims=keepdims) / np.sum(spread, axis, keepdims=keepdims)


def nansum(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    return np.sum(np.where(np.isnan(a), 0, a), axis, keepdims=keepdims)


def nanprod(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    return np.prod(np.where(np.isnan(a), 1, a), axis, keepdims=keepdims)


def nancumsum(a: Any, axis: Any = None) -> Any:
    return np.cumsum(np.where(np.isnan(a), 0, a), axis)


def nanmean(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    return nansum(a, axis, keepdims=keepdims) / np.sum(~np.isnan(a), axis, a.dtype, keepdims=keepdims)


def nanvar(a: Any, axis: Any = None, *, ddof: Any = 0, keepdims: Any = False) -> Any:
    squares = nansum(_squared(a - nanmean(a, axis, keepdims=True)), axis, keepdims=keepdims)
    return squares / (np.sum(~np.isnan(a), axis, a.dtype, keepdims=keepdims) - ddof)


def nanstd(a: Any, axis: Any = None, *, ddof: Any = 0, keepdims: Any = False) -> Any:
    return np.sqrt(nanvar(a, axis, ddof=ddof, keepdims=keepdims))


def nanmax(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    return np.fmax.reduce(a, axis, keepdims=keepdims)


def nanmin(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    return np.fmin.reduce(a, axis, keepdims=keepdims)


def nanargmax(a: Any, axis: Any = None) -> Any:
    return np.argmax(np.where(np.isnan(a), -np.inf, a), axis)


def nanargmin(a: Any, axis: Any = None) -> Any:
    return np.argmin(np.where(np.isnan(a), np.inf, a), axis)


def cov(m: Any, y: Any = None, rowvar: Any = True, bias: Any = False, ddof: Any = None) -> Any:
    rows = [np.atleast_2d(x) if rowvar or x.ndim == 1 else x.T for x in ((m,) if y is None else (m, y))]
    samples = np.asarray(rows[0] if y is None else np.concatenate(rows), np.result_type(*rows, np.float64))
    centred = samples - np.mean(samples, 1, keepdims=True)
    freedom = samples.shape[1] - ((0 if bias else 1) if ddof is None else ddof)
    matrix = centred @ (np.conj(centred.T) if np.iscomplexobj(centred) else centred.T)
    return np.squeeze(matrix * (1 / freedom))


def corrcoef(x: Any, y: Any = None, rowvar: Any = True) -> Any:
    matrix = cov(x, y, rowvar)
    deviations = np.sqrt(np.diagonal(matrix).real)
    return np.clip(matrix / deviations[:, None] / deviations, -1, 1)


def _ordered(a: Any, axis: Any) -> Any:
    """Sorted along a new first axis."""
    if isinstance(axis, tuple):
        kept = np.moveaxis(a, axis, tuple(range(-len(axis), 0)))
        return _ordered(kept.reshape((*kept.shape[: -len(axis)], -1)), -1)
    return np.sort(np.ravel(a)) if axis is None else np.moveaxis(np.sort(a, axis), axis, 0)


def _with_axes(result: Any, a: Any, axis: Any, keepdims: Any) -> Any:
    return np.expand_dims(result, tuple(range(a.ndim)) if axis is None else axis) if keepdims else result


def median(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    ordered = _inexact(_ordered(a, axis))
    middle = (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2
    return _with_axes(np.where(np.isnan(ordered[-1]), ordered[-1], middle), a, axis, keepdims)


def quantile(a: Any, q: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    if keepdims and np.ndim(q):
        raise Inexpressible("keepdims is lowered for one quantile at a time. Add the axis with None")
    ordered = _inexact(_ordered(a, axis))
    position = (q if _is_number(q) else np.asarray(q)) * (len(ordered) - 1)
    below = np.floor(position).astype(np.int64)
    low, high = ordered[below], ordered[np.minimum(below + 1, len(ordered) - 1)]
    share = position % 1 if _is_number(q) else (position % 1)[(..., *(None,) * (ordered.ndim - 1))]
    between = np.where(share < 0.5, low + (high - low) * share, high - (high - low) * (1 - share))
    return _with_axes(np.where(np.isnan(ordered[-1]), ordered[-1], between), a, axis, keepdims)


def percentile(a: Any, q: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    return quantile(a, (q if _is_number(q) else np.asarray(q)) / 100, axis, keepdims=keepdims)


def nanquantile(a: Any, q: Any, axis: Any = None) -> Any:
    if axis is not None:
        found = np.apply_along_axis(nanquantile, axis, a, q)
        return np.moveaxis(found, axis, 0) if np.ndim(q) else found
    # Sorting puts NaNs last. One is kept if there is nothing else.
    return quantile(np.sort(np.ravel(a))[: max(np.sum(~np.isnan(a)), 1)], q)


def nanpercentile(a: Any, q: Any, axis: Any = None) -> Any:
    return nanquantile(a, (q if _is_number(q) else np.asarray(q)) / 100, axis)


def nanmedian(a: Any, axis: Any = None) -> Any:
    return nanquantile(a, 0.5, axis)


def bincount(x: Any, weights: Any = None, minlength: Any = 0) -> Any:
    bins = x
    length = max(int(np.max(bins, initial=0)) + (len(bins) > 0), minlength)
    counts = np.zeros(length, np.int64 if weights is None else np.float64)
    np.add.at(counts, bins, 1 if weights is None else weights)
    return counts


def digitize(x: Any, bins: Any, right: Any = False) -> Any:
    edges = np.asarray(bins)
    assert edges[0] <= edges[-1], "np.digitize is lowered for rising bins only. Reverse them"
    return np.searchsorted(edges, x, "left" if right else "right")


def histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None) -> Any:
    if isinstance(bins, str):
        raise Inexpressible("a rule for the number of bins is not lowered. Give their number, or their edges")
    if not _is_number(bins):
        return np.array(bins)
    low, high = (np.min(a), np.max(a)) if range is None else range
    margin = 0.5 * bool(low == high)
    kind = np.result_type(low, high, a)
    return np.linspace(low - margin, high + margin, bins + 1, dtype=kind if kind.kind == "f" else np.float64)


def _bin_of(values: Any, edges: Any, is_even: Any) -> Any:
    """Counted from 1. What lies outside the edges goes to 0, or to the bin after the last."""
    last = len(edges) - 1
    if not is_even:
        return np.searchsorted(edges, values, "right") - (values == edges[last])
    inside = (values >= edges[0]) & (values <= edges[last])
    scaled = np.where(inside, (values - edges[0]) * (last / (edges[last] - edges[0])), 0)
    guess = np.minimum(scaled.astype(np.int64), last - 1)
    rises = (values >= edges[guess + 1]) & (guess < last - 1)
    return np.where(inside, guess + 1 - (values < edges[guess]) + rises, 0)


def histogram(a: Any, bins: Any = 10, range: Any = None, density: Any = False, weights: Any = None) -> Any:
    values = np.ravel(a)
    edges = histogram_bin_edges(values, bins, range)
    counts = np.zeros(len(edges) + 1, np.int64 if weights is None else weights.dtype)
    np.add.at(counts, _bin_of(values, edges, _is_number(bins)), 1 if weights is None else np.ravel(weights))
    inside = counts[1:-1]
    return inside / np.diff(edges).astype(np.float64) / inside.sum() if density else inside, edges


def histogram2d(x: Any, y: Any, bins: Any = 10, range: Any = None, *, weights: Any = None) -> Any:
    x_bins, y_bins = bins if isinstance(bins, (tuple, list)) and len(bins) == 2 else (bins, bins)
    x_range, y_range = (None, None) if range is None else range
    x_edges, y_edges = histogram_bin_edges(x, x_bins, x_range), histogram_bin_edges(y, y_bins, y_range)
    counts = np.zeros((len(x_edges) + 1, len(y_edges) + 1))
    cells = _bin_of(x, x_edges, _is_number(x_bins)), _bin_of(y, y_edges, _is_number(y_bins))
    np.add.at(counts, cells, 1 if weights is None else weights)
    return counts[1:-1, 1:-1], x_edges, y_edges


def unique(
    ar: Any, return_index: Any = False, return_inverse: Any = False, return_counts: Any = False
) -> Any:
    values = np.ravel(ar)
    order: Any = np.argsort(values) if return_index or return_inverse else None
    ordered = np.sort(values) if order is None else values[order]
    is_first = np.ones(len(ordered), bool)
    is_first[1:] = (ordered[1:] != ordered[:-1]) & ~np.isnan(ordered[:-1])
    starts = np.flatnonzero(is_first)
    results: Any = (ordered[starts], order[starts]) if return_index else (ordered[starts],)
    if return_inverse:
        inverse = np.empty(len(values), np.int64)
        inverse[order] = np.cumsum(is_first) - 1
        results = (*results, inverse.reshape(np.shape(ar)))
    if return_counts:
        results = (*results, np.diff(starts, append=len(values)))
    return results if len(results) > 1 else results[0]


def isin(element: Any, test_elements: Any, *, invert: Any = False) -> Any:
    members = np.sort(np.ravel(test_elements))
    found = np.searchsorted(members, element, "right") > np.searchsorted(members, element, "left")
    return (found & ~np.isnan(element)) != invert


def union1d(ar1: Any, ar2: Any) -> Any:
    return unique(np.concatenate((ar1, ar2), None))


def intersect1d(ar1: Any, ar2: Any) -> Any:
    values = unique(ar1)
    return values[isin(values, ar2)]


def setdiff1d(ar1: Any, ar2: Any) -> Any:
    values = unique(ar1)
    return values[isin(values, ar2, invert=True)]


def lexsort(keys: Any) -> Any:
    order = np.argsort(keys[0])
    for key in tuple(keys)[1:]:
        order = order[np.argsort(key[order])]
    return order

"""Medians and quantiles."""

import numpy as np

from pybench.runners.compiler.library.axes import axes_of, count_along, inexact
from pybench.runners.compiler.library.registry import Value, implements


def sorted_around(a: Value, axis: Value, place: Value) -> Value:
    """Only `place`, the next place, and whether the last holds NaN need be as in a sorted array."""
    return np.sort(a, axis)


def _ordered(a: Value, axis: Value, share: Value) -> Value:
    """Sorted along a new first axis, with NaN last. For one `share` of the way, perhaps only around there."""
    if axis is None:
        return _ordered(np.ravel(a), 0, share)
    if isinstance(axis, tuple):
        moved = np.moveaxis(a, axis, tuple(range(-len(axis), 0)))
        return _ordered(moved.reshape((*moved.shape[: -len(axis)], count_along(a, axis))), -1, share)
    ordered = np.sort(a, axis) if np.ndim(share) else sorted_around(a, axis, int(share * (a.shape[axis] - 1)))
    return np.moveaxis(np.asarray(ordered, inexact(a)), axis, 0)


def _unless_nan(result: Value, last: Value, a: Value, axis: Value, keepdims: Value) -> Value:
    if keepdims:
        axes = tuple([k - np.ndim(a) for k in axes_of(a, axis)])
        return np.expand_dims(np.where(np.isnan(last), last, result), axes)
    return np.where(np.isnan(last), last, result)


@implements("np.median")
def median(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    ordered = _ordered(a, axis, 0.5)
    middle = (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2
    return _unless_nan(middle, ordered[-1], a, axis, keepdims)


@implements("np.quantile")
def quantile(
    a: Value, q: Value, axis: Value = None, *, method: Value = "linear", keepdims: Value = False
) -> Value:
    if method != "linear":
        raise NotImplementedError("only the linear method can be compiled. Index np.sort's result")
    ordered = _ordered(a, axis, _number_or_array(q))
    position = _number_or_array(q) * (len(ordered) - 1)
    below, share = np.floor(position).astype(np.int64), position % 1
    # NumPy steps from the nearer of the two neighbours.
    step = share - (share >= 0.5)
    if np.ndim(q):
        step = step[(..., *(None,) * (ordered.ndim - 1))]
    gap = ordered[np.minimum(below + 1, len(ordered) - 1)] - ordered[below]
    between = ordered[below + (share >= 0.5)] + gap * step
    return _unless_nan(between, ordered[-1], a, axis, keepdims)


@implements("np.percentile")
def percentile(
    a: Value, q: Value, axis: Value = None, *, method: Value = "linear", keepdims: Value = False
) -> Value:
    return quantile(a, _number_or_array(q) / 100, axis, method=method, keepdims=keepdims)


def _numbers_in(a: Value) -> Value:
    """One NaN is kept if there is nothing else."""
    return np.sort(np.ravel(a))[: max(np.sum(a == a), 1)]


@implements("np.nanquantile")
def nanquantile(a: Value, q: Value, axis: Value = None) -> Value:
    if axis is None:
        return quantile(_numbers_in(a), q)
    found = np.apply_along_axis(nanquantile, axis, a, q)
    return np.moveaxis(found, axis, 0) if np.ndim(q) else found


@implements("np.nanpercentile")
def nanpercentile(a: Value, q: Value, axis: Value = None) -> Value:
    return nanquantile(a, _number_or_array(q) / 100, axis)


@implements("np.nanmedian")
def nanmedian(a: Value, axis: Value = None) -> Value:
    return median(_numbers_in(a)) if axis is None else np.apply_along_axis(nanmedian, axis, a)


def _number_or_array(q: Value) -> Value:
    return q if np.isscalar(q) else np.asarray(q)

"""Means, spreads and their versions that skip NaN."""

import numpy as np

from pybench.runners.compiler.library.axes import count_along, inexact, spread, squared_modulus
from pybench.runners.compiler.library.registry import Value, implements


@implements("np.count_nonzero")
def count_nonzero(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    return np.sum(a if np.asarray(a).dtype == np.bool_ else np.asarray(a) != 0, axis, keepdims=keepdims)


@implements("np.ptp")
def ptp(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    return np.max(a, axis, keepdims=keepdims) - np.min(a, axis, keepdims=keepdims)


@implements("np.mean")
def mean(
    a: Value, axis: Value = None, dtype: Value = None, *, keepdims: Value = False, where: Value = None
) -> Value:
    kind = inexact(a) if dtype is None else dtype
    if where is None:
        return np.sum(a, axis, kind, keepdims=keepdims) / count_along(a, axis)
    counts = np.sum(np.broadcast_to(where, a.shape), axis, kind, keepdims=keepdims)
    return np.sum(a, axis, kind, keepdims=keepdims, where=where) / counts


@implements("np.var")
def var(
    a: Value, axis: Value = None, dtype: Value = None, *, ddof: Value = 0, keepdims: Value = False
) -> Value:
    values = np.asarray(a, dtype)
    squares = squared_modulus(values - np.mean(values, axis, keepdims=axis is not None))
    return np.sum(squares, axis, keepdims=keepdims) / (count_along(values, axis) - ddof)


@implements("np.std")
def std(
    a: Value, axis: Value = None, dtype: Value = None, *, ddof: Value = 0, keepdims: Value = False
) -> Value:
    return np.sqrt(var(a, axis, dtype, ddof=ddof, keepdims=keepdims))


@implements("np.average")
def average(a: Value, axis: Value = None, weights: Value = None, *, keepdims: Value = False) -> Value:
    if weights is None:
        return np.mean(a, axis, keepdims=keepdims)
    values, shares = np.asarray(a, inexact(a)), np.asarray(weights)
    if shares.ndim != values.ndim:
        shares = spread(shares, axis % values.ndim, values.ndim)
    return np.sum(values * shares, axis, keepdims=keepdims) / np.sum(shares, axis, keepdims=keepdims)


@implements("np.cov")
def cov(m: Value, y: Value = None, rowvar: Value = True, bias: Value = False, ddof: Value = None) -> Value:
    parts = [np.atleast_2d(x) if rowvar or np.ndim(x) == 1 else x.T for x in ((m,) if y is None else (m, y))]
    rows = np.asarray(parts[0] if y is None else np.concatenate(parts), np.result_type(*parts, np.float64))
    centred = rows - np.mean(rows, 1, keepdims=True)
    freedom = rows.shape[1] - ((0 if bias else 1) if ddof is None else ddof)
    matrix = centred @ (np.conj(centred).T if np.iscomplexobj(centred) else centred.T) * (1 / freedom)
    return matrix[0, 0] if y is None and np.ndim(m) == 1 else matrix


@implements("np.corrcoef")
def corrcoef(x: Value, y: Value = None, rowvar: Value = True) -> Value:
    matrix = cov(x, y, rowvar)
    if np.ndim(matrix) == 0:
        return matrix / matrix
    deviations = np.sqrt(np.diagonal(matrix).real)
    scaled = matrix / deviations[:, None] / deviations
    return scaled if np.iscomplexobj(scaled) else np.clip(scaled, -1.0, 1.0)


def _nan_as(a: Value, value: Value) -> Value:
    return np.where(np.isnan(a), value, a) if np.asarray(a).dtype.kind in "fc" else a


@implements("np.nansum")
def nansum(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    return np.sum(_nan_as(a, 0.0), axis, keepdims=keepdims)


@implements("np.nanprod")
def nanprod(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    return np.prod(_nan_as(a, 1.0), axis, keepdims=keepdims)


@implements("np.nancumsum")
def nancumsum(a: Value, axis: Value = None) -> Value:
    return np.cumsum(_nan_as(a, 0.0), axis)


@implements("np.nanmean")
def nanmean(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    return nansum(a, axis, keepdims=keepdims) / np.sum(a == a, axis, inexact(a), keepdims=keepdims)


@implements("np.nanvar")
def nanvar(a: Value, axis: Value = None, *, ddof: Value = 0, keepdims: Value = False) -> Value:
    squares = np.where(a == a, squared_modulus(a - nanmean(a, axis, keepdims=axis is not None)), 0.0)
    freedom = np.sum(a == a, axis, squares.dtype, keepdims=keepdims) - ddof
    return np.where(freedom > 0, np.sum(squares, axis, keepdims=keepdims) / freedom, np.nan)[()]


@implements("np.nanstd")
def nanstd(a: Value, axis: Value = None, *, ddof: Value = 0, keepdims: Value = False) -> Value:
    return np.sqrt(nanvar(a, axis, ddof=ddof, keepdims=keepdims))


@implements("np.nanmax")
def nanmax(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    return np.fmax.reduce(a, axis, keepdims=keepdims)


@implements("np.nanmin")
def nanmin(a: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    return np.fmin.reduce(a, axis, keepdims=keepdims)


@implements("np.nanargmax")
def nanargmax(a: Value, axis: Value = None) -> Value:
    return np.argmax(_nan_as(a, -np.inf), axis)


@implements("np.nanargmin")
def nanargmin(a: Value, axis: Value = None) -> Value:
    return np.argmin(_nan_as(a, np.inf), axis)

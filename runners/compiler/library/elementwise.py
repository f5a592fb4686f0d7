"""Elementwise functions that are not ufuncs."""

import numpy as np

from pybench.runners.compiler.library.registry import Value, implements


def _representable(limit: Value, dtype: Value) -> Value:
    """A Python integer beyond the dtype's range limits nothing. Cast as it is, it would wrap."""
    span = np.iinfo(dtype)
    return max(limit, 0) if dtype == np.uint64 else min(max(limit, span.min), span.max)


@implements("np.clip")
def clip(
    a: Value, a_min: Value = None, a_max: Value = None, *, min: Value = None, max: Value = None
) -> Value:
    low, high = a_min if min is None else min, a_max if max is None else max
    dtype = np.asarray(a).dtype
    if dtype.kind in "iu" and dtype != np.int64:
        low = _representable(low, dtype) if isinstance(low, int) else low
        high = _representable(high, dtype) if isinstance(high, int) else high
    if low is None:
        return np.positive(a) if high is None else np.minimum(a, high)
    return np.maximum(a, low) if high is None else np.minimum(np.maximum(a, low), high)


@implements("np.round", "np.around")
def round_(a: Value, decimals: Value = 0) -> Value:
    scale = 10.0 ** abs(decimals)
    if np.asarray(a).dtype.kind in "iu":
        return np.copy(a) if decimals >= 0 else np.astype(np.rint(a / scale) * scale, np.asarray(a).dtype)
    return np.rint(a * scale) / scale if decimals >= 0 else np.rint(a / scale) * scale


@implements("np.fix")
def fix(x: Value) -> Value:
    return np.trunc(x)


@implements("np.modf")
def modf(x: Value) -> Value:
    return np.copysign(np.where(np.isinf(x), 0.0, x - np.trunc(x)), x), np.trunc(x * 1.0)


@implements("np.angle")
def angle(z: Value, deg: Value = False) -> Value:
    radians = np.arctan2(np.imag(z), np.real(z))
    return radians * (180 / np.pi) if deg else radians


@implements("np.sinc")
def sinc(x: Value) -> Value:
    turned = np.pi * np.where(x == 0, 1e-20, x)
    return np.sin(turned) / turned


@implements("np.nan_to_num")
def nan_to_num(x: Value, *, nan: Value = 0.0, posinf: Value = None, neginf: Value = None) -> Value:
    dtype = np.asarray(x).dtype
    if dtype.kind == "c":
        real = nan_to_num(x.real, nan=nan, posinf=posinf, neginf=neginf)
        return real + 1j * nan_to_num(x.imag, nan=nan, posinf=posinf, neginf=neginf)
    if dtype.kind != "f":
        return np.copy(x)
    high = dtype.type(np.finfo(dtype).max if posinf is None else posinf)
    low = dtype.type(np.finfo(dtype).min if neginf is None else neginf)
    return np.where(x != x, dtype.type(nan), np.where(x == np.inf, high, np.where(x == -np.inf, low, x)))


@implements("np.isposinf")
def isposinf(x: Value) -> Value:
    return np.equal(x, np.inf)


@implements("np.isneginf")
def isneginf(x: Value) -> Value:
    return np.equal(x, -np.inf)


@implements("np.isreal")
def isreal(x: Value) -> Value:
    return np.equal(np.imag(x), 0)


@implements("np.iscomplex")
def iscomplex(x: Value) -> Value:
    return np.not_equal(np.imag(x), 0)


@implements("np.isclose")
def isclose(a: Value, b: Value, rtol: Value = 1e-5, atol: Value = 1e-8, equal_nan: Value = False) -> Value:
    close = ((np.abs(a - b * 1.0) <= atol + rtol * np.abs(b * 1.0)) & np.isfinite(b)) | (a == b)
    return close | (np.isnan(a) & np.isnan(b)) if equal_nan else close


@implements("np.allclose")
def allclose(a: Value, b: Value, rtol: Value = 1e-5, atol: Value = 1e-8, equal_nan: Value = False) -> Value:
    return bool(np.all(isclose(a, b, rtol, atol, equal_nan)))


@implements("np.array_equal")
def array_equal(a1: Value, a2: Value) -> Value:
    left, right = np.asarray(a1), np.asarray(a2)
    if left.ndim != right.ndim:
        return False
    for m, n in zip(left.shape, right.shape, strict=True):
        if m != n:
            return False
    return bool(np.all(left == right))


@implements("np.unpackbits")
def unpackbits(a: Value, axis: Value = None) -> Value:
    rows = np.ravel(a) if axis is None else np.moveaxis(a, axis, -1)
    bits = ((rows[..., None] >> np.arange(7, -1, -1)) & 1).astype(np.uint8)
    return np.moveaxis(bits.reshape((*rows.shape[:-1], 8 * rows.shape[-1])), -1, 0 if axis is None else axis)


@implements("np.packbits")
def packbits(a: Value, axis: Value = None) -> Value:
    rows = np.ravel(a) if axis is None else np.moveaxis(a, axis, -1)
    count = (rows.shape[-1] + 7) // 8
    bits = np.zeros((*rows.shape[:-1], count * 8), np.uint8)
    bits[..., : rows.shape[-1]] = rows != 0
    octets: Value = bits.reshape((*rows.shape[:-1], count, 8))
    packed: Value = np.sum(octets << np.arange(7, -1, -1), -1, np.uint8)
    return np.moveaxis(packed, -1, 0 if axis is None else axis)


@implements("np.isrealobj")
def isrealobj(x: Value) -> Value:
    return not np.iscomplexobj(x)

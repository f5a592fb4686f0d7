"""Differences, integrals, convolution, interpolation and polynomials."""

import math

import numpy as np

from pybench.runners.adapters.source.library.ordering import place_in
from pybench.runners.adapters.source.library.registry import Native, Value, replaces
from pybench.runners.adapters.source.library.shapes import along
from pybench.runners.adapters.source.library.statistics import inexact


@replaces("np.diff", numba=Native("a", "if", ranks=[1]))
def diff(a: Value, n: Value = 1, axis: Value = -1, prepend: Value = None, append: Value = None) -> Value:
    if prepend is not None:
        a = np.concatenate((as_edge(prepend, a, axis), a), axis)
    if append is not None:
        a = np.concatenate((a, as_edge(append, a, axis)), axis)
    for _ in range(n):
        later, earlier = along(a, axis, slice(1, None)), along(a, axis, slice(None, -1))
        a = np.ascontiguousarray(later != earlier if a.dtype == np.bool_ else later - earlier)
    return a


def as_edge(value: Value, a: Value, axis: Value) -> Value:
    return np.asarray(value) if np.ndim(value) else np.full(along(a, axis, slice(1)).shape, value)


@replaces("np.ediff1d")
def ediff1d(a: Value) -> Value:
    return diff(a.ravel())


@replaces("np.gradient")
def gradient(a: Value, *spacing: Value, axis: Value = None, edge_order: Value = 1) -> Value:
    axes = tuple(range(a.ndim)) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    steps = spacing * len(axes) if len(spacing) == 1 else spacing if spacing else (1.0,) * len(axes)
    values = np.asarray(a, inexact(a))
    slopes = tuple([slope_along(values, k, steps[at], edge_order) for at, k in enumerate(axes)])
    return slopes if len(slopes) > 1 else slopes[0]


def slope_along(a: Value, axis: Value, spacing: Value, edge_order: Value) -> Value:
    assert edge_order == 1 or np.ndim(spacing) == 0
    k, n = axis % a.ndim, a.shape[axis]
    f = a.reshape(math.prod(a.shape[:k]), n, math.prod(a.shape[k + 1 :]))
    out = np.empty_like(f)
    for i in range(f.shape[0]):
        for j in range(n):
            low, high = max(j - 1, 0), min(j + 1, n - 1)
            back = spacing[j] - spacing[low] if np.ndim(spacing) else (j - low) * spacing
            ahead = spacing[high] - spacing[j] if np.ndim(spacing) else (high - j) * spacing
            inward = 1 if j == 0 else -1
            for m in range(f.shape[2]):
                if edge_order == 2 and high - low == 1:
                    near, far = f[i, j + inward, m], f[i, j + 2 * inward, m]
                    out[i, j, m] = inward * (2 * near - 1.5 * f[i, j, m] - 0.5 * far) / spacing
                elif high - low == 1 or back == ahead:
                    out[i, j, m] = (f[i, high, m] - f[i, low, m]) / (back + ahead)
                else:
                    rise, fall = (f[i, high, m] - f[i, j, m]) / ahead, (f[i, j, m] - f[i, low, m]) / back
                    out[i, j, m] = (rise * back + fall * ahead) / (back + ahead)
    return out.reshape(a.shape)


@replaces("np.trapezoid")
def trapezoid(a: Value, x: Value = None, dx: Value = 1.0, axis: Value = -1) -> Value:
    if x is not None and x.ndim == 1:
        dx = diff(x).reshape([-1 if k == axis % a.ndim else 1 for k in range(a.ndim)])
    elif x is not None:
        dx = diff(x, axis=axis)
    return np.sum(dx * (along(a, axis, slice(1, None)) + along(a, axis, slice(None, -1))) / 2.0, axis)


@replaces("np.convolve", numba=Native("a v", "f"))
def convolve(a: Value, v: Value, mode: Value = "full") -> Value:
    taps = np.asarray(v)
    short, long = min(len(a), len(taps)), max(len(a), len(taps))
    start = 0 if mode == "full" else (short - 1) // 2 if mode == "same" else short - 1
    count = long + short - 1 if mode == "full" else long if mode == "same" else long - short + 1
    out = np.zeros(count, np.result_type(a, taps))
    for j in range(len(taps)):
        first, end = max(j - start, 0), min(len(a) + j - start, count)
        if first < end:
            target, source, tap = out[first:end], a[first + start - j :], taps[j]
            for i in range(end - first):
                target[i] += tap * source[i]
    return out


@replaces("np.correlate", numba=Native("a v", "f"))
def correlate(a: Value, v: Value, mode: Value = "valid") -> Value:
    taps = np.asarray(v)
    if mode == "same" and len(taps) > len(a):
        return np.copy(convolve(np.conj(taps), a[::-1], mode)[::-1])
    return convolve(a, np.copy(np.conj(taps)[::-1]), mode)


@replaces("np.interp", numba=Native("x xp fp", "f"))
def interp(x: Value, xp: Value, fp: Value, left: Value = None, right: Value = None) -> Value:
    points, knots, values = np.ravel(x), np.asarray(xp), np.asarray(fp)
    out = np.empty(len(points), np.result_type(values, np.float64))
    for i in range(len(points)):
        j = place_in(knots, points[i], "right") - 1
        if j < 0:
            out[i] = values[0] if left is None else left
        elif j == len(knots) - 1:
            out[i] = values[j] if right is None or points[i] == knots[j] else right
        else:
            slope = (values[j + 1] - values[j]) / (knots[j + 1] - knots[j])
            out[i] = slope * (points[i] - knots[j]) + values[j]
    return out.reshape(np.shape(x))


@replaces("np.polyval")
def polyval(a: Value, x: Value) -> Value:
    total = np.zeros_like(x) * a[0]
    for i in range(len(a)):
        total = total * x + a[i]
    return total


@replaces("np.unwrap")
def unwrap(a: Value, *, axis: Value = -1) -> Value:
    steps = diff(a, axis=axis, prepend=along(a, axis, slice(1)))
    wrapped = (steps + np.pi) % (2 * np.pi) - np.pi
    wrapped = np.where((wrapped == -np.pi) & (steps > 0), np.pi, wrapped)
    return a + np.cumsum(np.where(np.abs(steps) < np.pi, 0.0, wrapped - steps), axis)


def window_phase(count: Value) -> Value:
    return np.pi * np.arange(1 - count, count, 2) / max(count - 1, 1)


@replaces("np.hanning", numba=Native("M"))
def hanning(M: Value) -> Value:
    return 0.5 + 0.5 * np.cos(window_phase(M))


@replaces("np.hamming", numba=Native("M"))
def hamming(M: Value) -> Value:
    return 0.54 + 0.46 * np.cos(window_phase(M))


@replaces("np.blackman", numba=Native("M"))
def blackman(M: Value) -> Value:
    return 0.42 + 0.5 * np.cos(window_phase(M)) + 0.08 * np.cos(2 * window_phase(M))

"""Differences, integrals, convolution and interpolation."""

import numpy as np

from pybench.runners.compiler.library.axes import along, axes_of, inexact, spread, whole_before, with_length
from pybench.runners.compiler.library.registry import Value, implements


def _as_edge(a: Value, edge: Value, axis: Value) -> Value:
    return np.asarray(edge) if np.ndim(edge) else np.full(with_length(a.shape, axis, 1), edge)


def _difference(a: Value, axis: Value) -> Value:
    outer = whole_before(a, axis)
    later, earlier = a[(*outer, slice(1, None))], a[(*outer, slice(-1))]
    return np.ascontiguousarray(later != earlier if a.dtype == np.bool_ else later - earlier)


@implements("np.diff")
def diff(a: Value, n: Value = 1, axis: Value = -1, prepend: Value = None, append: Value = None) -> Value:
    values = np.asarray(a)
    if prepend is not None:
        values = np.concatenate((_as_edge(values, prepend, axis), values), axis)
    if append is not None:
        values = np.concatenate((values, _as_edge(values, append, axis)), axis)
    if n == 1:
        return _difference(values, axis)
    for _ in tuple(range(n)):
        values = _difference(values, axis)
    return values


@implements("np.ediff1d")
def ediff1d(ary: Value) -> Value:
    return np.diff(np.ravel(ary))


@implements("np.unwrap")
def unwrap(p: Value, *, axis: Value = -1) -> Value:
    steps = diff(p, 1, axis)
    wrapped = (steps + np.pi) % (2 * np.pi) - np.pi
    turns = np.where((wrapped == -np.pi) & (steps > 0), np.pi, wrapped) - steps
    out = np.array(p, turns.dtype)
    out[(*whole_before(out, axis), slice(1, None))] += np.cumsum(
        np.where(np.abs(steps) < np.pi, 0, turns), axis
    )
    return out


def slope_along(f: Value, spacing: Value, axis: Value, edge_order: Value) -> Value:
    out, at = np.empty_like(f), whole_before(f, axis)
    before, here, after = f[(*at, slice(-2))], f[(*at, slice(1, -1))], f[(*at, slice(2, None))]
    if np.ndim(spacing) == 0:
        out[(*at, slice(1, -1))] = (after - before) / (2.0 * spacing)
    else:
        gaps = diff(spacing)
        left, right = spread(gaps[:-1], axis, f.ndim), spread(gaps[1:], axis, f.ndim)
        rise, fall = (after - here) * (left / right), (here - before) * (right / left)
        out[(*at, slice(1, -1))] = (rise + fall) / (left + right)
    for end, inward in ((0, 1), (-1, -1)):
        near = spacing[end + inward] - spacing[end] if np.ndim(spacing) else inward * spacing
        slope = (f[(*at, end + inward)] - f[(*at, end)]) / near
        if edge_order == 2:
            far = spacing[end + 2 * inward] - spacing[end + inward] if np.ndim(spacing) else near
            beyond = (f[(*at, end + 2 * inward)] - f[(*at, end + inward)]) / far
            slope = slope - (beyond - slope) * (near / (near + far))
        out[(*at, end)] = slope
    return out


@implements("np.gradient")
def gradient(f: Value, *varargs: Value, axis: Value = None, edge_order: Value = 1) -> Value:
    values, axes = np.asarray(f, inexact(f)), axes_of(f, axis)
    spacings = varargs if len(varargs) == len(axes) else (varargs[0] if varargs else 1.0,) * len(axes)
    slopes = [slope_along(values, spacing, k, edge_order) for spacing, k in zip(spacings, axes, strict=True)]
    return slopes[0] if len(axes) == 1 else tuple(slopes)


@implements("np.trapezoid")
def trapezoid(y: Value, x: Value = None, dx: Value = 1.0, axis: Value = -1) -> Value:
    if x is not None:
        dx = spread(diff(x), axis % y.ndim, y.ndim) if x.ndim == 1 else diff(x, 1, axis)
    return np.sum(dx * (along(y, axis, slice(1, None)) + along(y, axis, slice(-1))) / 2.0, axis)


def interpolated(x: Value, knots: Value, heights: Value, left: Value, right: Value) -> Value:
    below = np.clip(np.searchsorted(knots, x, "right") - 1, 0, len(knots) - 2)
    slope = (heights[below + 1] - heights[below]) / (knots[below + 1] - knots[below])
    inside = np.where(x == knots[-1], heights[-1], slope * (x - knots[below]) + heights[below])
    return np.where(x < knots[0], left, np.where(x > knots[-1], right, inside))


@implements("np.interp")
def interp(x: Value, xp: Value, fp: Value, left: Value = None, right: Value = None) -> Value:
    heights = np.asarray(fp, np.result_type(np.asarray(fp), np.float64))
    first, last = heights[0] if left is None else left, heights[-1] if right is None else right
    return interpolated(np.asarray(x, np.float64), np.asarray(xp, np.float64), heights, first, last)


def convolved(a: Value, v: Value, mode: Value) -> Value:
    long, short = a, v
    if len(short) > len(long):
        long, short = short, long
    m = len(short)
    margins = (m - 1, m - 1) if mode == "full" else (m // 2, m - 1 - m // 2)
    windows = np.lib.stride_tricks.sliding_window_view(long if mode == "valid" else np.pad(long, margins), m)
    return np.sum(windows * short[::-1], 1, np.result_type(long, short))


@implements("np.convolve")
def convolve(a: Value, v: Value, mode: Value = "full") -> Value:
    return convolved(np.asarray(a), np.asarray(v), mode)


@implements("np.correlate")
def correlate(a: Value, v: Value, mode: Value = "valid") -> Value:
    signal, taps = np.asarray(a), np.asarray(v)
    if mode == "same" and len(taps) > len(signal):
        return np.copy(convolved(np.conj(taps), signal[::-1], mode)[::-1])
    return convolved(signal, np.copy(np.conj(taps)[::-1]), mode)

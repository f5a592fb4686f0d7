"""Loops in place of shared array forms, which neither compiler fuses: each would make several temporaries."""

import numpy as np

from pybench.runners.adapters.source.library.registry import overrides
from pybench.runners.compiler.library import calculus, histograms, joining, ranges
from pybench.runners.compiler.library.joining import common_dtype
from pybench.runners.compiler.library.registry import Value
from pybench.runners.compiler.library.sorting import place_in


@overrides(ranges.even_steps)
def even_steps(start: Value, stop: Value, step: Value, num: Value, endpoint: Value) -> Value:
    out = np.empty((num, *np.shape(step)), step.dtype)
    for i in range(num):
        out[i] = i * step + start
    if endpoint and num > 1:
        out[num - 1] = stop
    return out


@overrides("np.eye")
def eye(N: Value, M: Value = None, k: Value = 0, dtype: Value = np.float64) -> Value:
    out = np.zeros((N, N if M is None else M), dtype)
    for i in range(max(-k, 0), min(N, out.shape[1] - k)):
        out[i, i + k] = 1
    return out


@overrides(joining.stacked)
def stacked(arrays: Value, axis: Value, dtype: Value) -> Value:
    parts = [np.asarray(part) for part in arrays]
    shape, k = parts[0].shape, axis % (parts[0].ndim + 1)
    out = np.empty((*shape[:k], len(parts), *shape[k:]), common_dtype(parts) if dtype is None else dtype)
    for at, part in enumerate(parts):
        out[(slice(None),) * k + (at,)] = part
    return out


@overrides("np.rot90")
def rot90(m: Value, k: Value = 1, axes: Value = (0, 1)) -> Value:
    """`k` need not be known when compiling, so every turn must leave the same layout."""
    out = np.copy(m)
    for _ in range(k % 4):
        out = np.copy(np.swapaxes(np.flip(out, axes[1]), axes[0], axes[1]))
    return out


@overrides("np.bincount")
def bincount(x: Value, weights: Value = None, minlength: Value = 0) -> Value:
    length = max(int(np.max(x)) + 1 if x.size else 0, minlength)
    out = np.zeros(length, np.int64 if weights is None else np.float64)
    for i in range(len(x)):
        out[int(x[i])] += 1 if weights is None else weights[i]
    return out


@overrides(histograms.bins_of)
def bins_of(values: Value, edges: Value, is_even: Value) -> Value:
    """In one function: Numba would count its references to `edges` at each call of another."""
    places, count = np.zeros(len(values), np.int64), len(edges) - 1
    low, high = edges[0], edges[count]
    for i in range(len(values)):
        value = values[i]
        if low <= value and value <= high:
            if is_even:
                guess = min(int((value - low) / (high - low) * count), count - 1)
                is_beyond = guess < count - 1 and value >= edges[guess + 1]
                places[i] = guess if value < edges[guess] else guess + 1 + int(is_beyond)
            else:
                places[i] = min(place_in(edges, value, "right"), count)
    return places


@overrides(calculus.interpolated)
def interpolated(x: Value, knots: Value, heights: Value, left: Value, right: Value) -> Value:
    points = np.ravel(x)
    out = np.empty(len(points), heights.dtype)
    for i in range(len(points)):
        j = place_in(knots, points[i], "right") - 1
        if j < 0:
            out[i] = left
        elif j < len(knots) - 1:
            slope = (heights[j + 1] - heights[j]) / (knots[j + 1] - knots[j])
            out[i] = slope * (points[i] - knots[j]) + heights[j]
        else:
            out[i] = heights[j] if points[i] == knots[j] else right if points[i] > knots[j] else np.nan
    return out.reshape(np.shape(x))


@overrides(calculus.convolved)
def convolved(a: Value, taps: Value, mode: Value) -> Value:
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

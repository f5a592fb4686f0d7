"""Counting values by bin."""

import numpy as np

from pybench.runners.compiler.library.ranges import linspace
from pybench.runners.compiler.library.registry import Value, implements


@implements("np.bincount")
def bincount(x: Value, weights: Value = None, minlength: Value = 0) -> Value:
    bins = np.asarray(x)
    length = max(int(np.max(bins, initial=0)) + (len(bins) > 0), minlength)
    counts = np.zeros(length, np.int64 if weights is None else np.float64)
    np.add.at(counts, bins, 1 if weights is None else weights)
    return counts


@implements("np.digitize")
def digitize(x: Value, bins: Value, right: Value = False) -> Value:
    edges = np.asarray(bins)
    falls = int(edges[0] > edges[-1])
    rising = edges[np.abs(np.arange(len(edges)) - falls * (len(edges) - 1))]
    return np.abs(np.searchsorted(rising, x, "left" if right else "right") - falls * len(edges))


@implements("np.histogram_bin_edges")
def histogram_bin_edges(a: Value, bins: Value = 10, range: Value = None) -> Value:
    if isinstance(bins, str):
        raise NotImplementedError("a rule for the number of bins cannot be compiled. Give a number, or edges")
    if np.ndim(bins):
        return np.array(bins)
    low, high = (np.min(a), np.max(a)) if range is None else range
    margin = 0.5 * bool(low == high)
    kind = np.result_type(low, high, a)
    return linspace(low - margin, high + margin, bins + 1, dtype=kind if kind.kind == "f" else np.float64)


def bins_of(values: Value, edges: Value, is_even: Value) -> Value:
    """Counted from 1. What lies outside the edges goes to 0, or to the bin after the last."""
    last = len(edges) - 1
    if not is_even:
        return np.searchsorted(edges, values, "right") - (values == edges[last])
    inside = (values >= edges[0]) & (values <= edges[last])
    scaled = np.where(inside, (values - edges[0]) * (last / (edges[last] - edges[0])), 0)
    guess = np.minimum(scaled.astype(np.int64), last - 1)
    rises = (values >= edges[guess + 1]) & (guess < last - 1)
    return np.where(inside, guess + 1 - (values < edges[guess]) + rises, 0)


@implements("np.histogram")
def histogram(
    a: Value, bins: Value = 10, range: Value = None, density: Value = False, weights: Value = None
) -> Value:
    values = np.ravel(a)
    edges = histogram_bin_edges(values, bins, range)
    counts = np.zeros(len(edges) + 1, np.int64 if weights is None else weights.dtype)
    np.add.at(counts, bins_of(values, edges, np.ndim(bins) == 0), 1 if weights is None else np.ravel(weights))
    inside = np.ascontiguousarray(counts[1:-1])
    return inside / np.diff(edges).astype(np.float64) / inside.sum() if density else inside, edges


@implements("np.histogram2d")
def histogram2d(x: Value, y: Value, bins: Value = 10, range: Value = None, *, weights: Value = None) -> Value:
    x_bins, y_bins = bins if isinstance(bins, (tuple, list)) and len(bins) == 2 else (bins, bins)
    x_range, y_range = (None, None) if range is None else range
    x_edges, y_edges = histogram_bin_edges(x, x_bins, x_range), histogram_bin_edges(y, y_bins, y_range)
    counts = np.zeros((len(x_edges) + 1, len(y_edges) + 1))
    cells = bins_of(x, x_edges, np.ndim(x_bins) == 0), bins_of(y, y_edges, np.ndim(y_bins) == 0)
    np.add.at(counts, cells, 1 if weights is None else weights)
    return np.ascontiguousarray(counts[1:-1, 1:-1]), x_edges, y_edges

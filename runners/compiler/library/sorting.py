"""Sorting and searching."""

import math

import numpy as np

from pybench.runners.compiler.library.registry import Value, implements


def stable_order(values: Value) -> Value:
    """A bottom-up merge sort, with NaN last."""
    n = len(values)
    order, merged, width = np.empty(n, np.int64), np.empty(n, np.int64), 1
    for i in range(n):
        order[i] = i
    while width < n:
        for start in range(0, n, 2 * width):
            left, middle, end = start, min(start + width, n), min(start + 2 * width, n)
            right = middle
            for at in range(start, end):
                if left < middle and (
                    right >= end or not sorts_before(values[order[right]], values[order[left]])
                ):
                    merged[at] = order[left]
                    left += 1
                else:
                    merged[at] = order[right]
                    right += 1
        order, merged, width = merged, order, 2 * width
    return order


def sorts_before(x: Value, y: Value) -> Value:
    return x < y or (y != y and x == x)


def by_rows(function: Value, a: Value, axis: Value, dtype: Value) -> Value:
    moved = np.swapaxes(a, axis, -1)
    rows = moved.reshape(math.prod(moved.shape[:-1]), moved.shape[-1])
    out = np.empty(rows.shape, dtype)
    for i in range(len(rows)):
        out[i] = function(np.ascontiguousarray(rows[i]))
    return np.ascontiguousarray(np.swapaxes(out.reshape(moved.shape), axis, -1))


@implements("np.sort")
def sort(a: Value, axis: Value = -1, kind: Value = None, *, stable: Value = None) -> Value:
    if axis is None:
        return np.sort(a.ravel())
    if a.ndim > 1:
        return by_rows(np.sort, a, axis, a.dtype)
    return a[stable_order(a)]


@implements("ndarray.sort")
def sort_in_place(a: Value, axis: Value = -1, kind: Value = None) -> None:
    a[...] = np.sort(a) if a.ndim == 1 else np.sort(a, axis)


@implements("np.argsort")
def argsort(a: Value, axis: Value = -1, kind: Value = None, *, stable: Value = None) -> Value:
    if axis is None or a.ndim == 1:
        return stable_order(a.ravel())
    return by_rows(stable_order, a, axis, np.int64)


@implements("np.lexsort")
def lexsort(keys: Value) -> Value:
    order = np.arange(len(keys[0]))
    for key in tuple(keys):
        order = order[np.argsort(key[order], kind="stable")]
    return order


@implements("np.partition")
def partition(a: Value, kth: Value, axis: Value = -1) -> Value:
    """NumPy leaves the order on either side of `kth` open, so a sorted array is one right answer."""
    return np.sort(a) if a.ndim == 1 else np.sort(a, axis)


@implements("np.argpartition")
def argpartition(a: Value, kth: Value, axis: Value = -1) -> Value:
    return np.argsort(a, axis)


@implements("np.searchsorted")
def searchsorted(a: Value, v: Value, side: Value = "left") -> Value:
    if np.ndim(v) == 0:
        return np.int64(place_in(a, v, side))
    values = np.ravel(v)
    out = np.empty(len(values), np.int64)
    for i in range(len(values)):
        out[i] = place_in(a, values[i], side)
    return out.reshape(np.asarray(v).shape)


def place_in(a: Value, value: Value, side: Value) -> Value:
    low, high = 0, len(a)
    while low < high:
        middle = (low + high) >> 1
        if sorts_before(a[middle], value) if side == "left" else not sorts_before(value, a[middle]):
            low = middle + 1
        else:
            high = middle
    return low

"""Sorting and searching."""

import math

import numpy as np

from pybench.runners.adapters.source.library.registry import Native, Value, replaces

_VECTOR = Native("a", "biuf", ranks=[1], narrow=True)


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


@replaces("np.sort", numba=_VECTOR, pythran=Native("a", "iuf", ranks=[1], narrow=True))
def sort(a: Value, axis: Value = -1, kind: Value = None, *, stable: Value = None) -> Value:
    if axis is None:
        return np.sort(a.ravel())
    if a.ndim > 1:
        return by_rows(np.sort, a, axis, a.dtype)
    return a[stable_order(a)]


@replaces("ndarray.sort")
def sort_in_place(a: Value, axis: Value = -1, kind: Value = None) -> None:
    a[...] = np.sort(a) if a.ndim == 1 else np.sort(a, axis)


@replaces(
    "np.argsort",
    numba=Native("a", "f", ranks=[1], narrow=True),
    pythran=Native("a", "f", ranks=[1], narrow=True, layouts=["plain", "lazy"]),
)
def argsort(a: Value, axis: Value = -1, kind: Value = None, *, stable: Value = None) -> Value:
    if axis is None or a.ndim == 1:
        return stable_order(a.ravel())
    return by_rows(stable_order, a, axis, np.int64)


@replaces("np.lexsort")
def lexsort(keys: Value) -> Value:
    order = np.arange(len(keys[0]))
    for key in keys:
        order = order[stable_order(key[order])]
    return order


@replaces("np.partition")
def partition(a: Value, kth: Value, axis: Value = -1) -> Value:
    """NumPy leaves the order on either side of `kth` open, so a sorted array is one right answer."""
    return np.sort(a) if a.ndim == 1 else np.sort(a, axis)


@replaces("np.argpartition")
def argpartition(a: Value, kth: Value, axis: Value = -1) -> Value:
    return argsort(a, axis)


@replaces("np.searchsorted", numba=Native("a v side", "if"))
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


@replaces("np.digitize", numba=Native("x bins right", "f"))
def digitize(x: Value, bins: Value, right: Value = False) -> Value:
    edges, side = np.asarray(bins), "left" if right else "right"
    if edges[0] > edges[-1]:
        return len(edges) - searchsorted(np.copy(edges[::-1]), x, side)
    return searchsorted(edges, x, side)


@replaces("np.unique", numba=Native("a", "iuf", narrow=True))
def unique(
    a: Value, return_index: Value = False, return_inverse: Value = False, return_counts: Value = False
) -> Value:
    values = a.ravel()
    ordered = np.sort(values)
    is_first = np.ones(len(values), np.bool_)
    for i in range(1, len(values)):
        is_first[i] = sorts_before(ordered[i - 1], ordered[i])
    starts = np.flatnonzero(is_first)
    found: Value = (ordered[starts],)
    if return_index:
        found += (stable_order(values)[starts],)
    if return_inverse:
        found += (searchsorted(found[0], a),)
    if return_counts:
        found += (np.diff(np.append(starts, len(values))),)
    return found if len(found) > 1 else found[0]


@replaces("np.isin")
def isin(a: Value, test_elements: Value, *, invert: Value = False) -> Value:
    known = np.sort(np.ravel(test_elements))
    return (searchsorted(known, a, "right") > searchsorted(known, a, "left")) != invert


@replaces("np.intersect1d")
def intersect1d(a: Value, b: Value) -> Value:
    values = np.unique(a)
    return values[isin(values, b)]


@replaces("np.setdiff1d")
def setdiff1d(a: Value, b: Value) -> Value:
    values = np.unique(a)
    return values[isin(values, b, invert=True)]


@replaces("np.union1d")
def union1d(a: Value, b: Value) -> Value:
    return np.unique(np.append(a, b))

"""Arrays as sets."""

import numpy as np

from pybench.runners.compiler.library.registry import Value, implements


@implements("np.unique")
def unique(
    ar: Value, return_index: Value = False, return_inverse: Value = False, return_counts: Value = False
) -> Value:
    values = np.ravel(ar)
    order: Value = np.argsort(values, kind="stable") if return_index or return_inverse else None
    ordered = np.sort(values) if order is None else values[order]
    is_first = np.ones(len(ordered), np.bool_)
    is_first[1:] = (ordered[1:] != ordered[:-1]) & (ordered[:-1] == ordered[:-1])
    starts = np.flatnonzero(is_first)
    results: Value = (ordered[starts], order[starts]) if return_index else (ordered[starts],)
    if return_inverse:
        inverse = np.empty(len(values), np.int64)
        inverse[order] = np.cumsum(is_first) - 1
        results = (*results, inverse.reshape(np.shape(ar)))
    if return_counts:
        results = (*results, np.diff(starts, append=len(values)))
    return results if len(results) > 1 else results[0]


@implements("np.isin")
def isin(element: Value, test_elements: Value, assume_unique: Value = False, invert: Value = False) -> Value:
    members, values = np.sort(np.ravel(test_elements)), np.asarray(element)
    found = np.searchsorted(members, values, "right") > np.searchsorted(members, values, "left")
    return (found & (values == values)) != invert


@implements("np.union1d")
def union1d(ar1: Value, ar2: Value) -> Value:
    return np.unique(np.append(ar1, ar2))


@implements("np.intersect1d")
def intersect1d(ar1: Value, ar2: Value, assume_unique: Value = False) -> Value:
    values = np.asarray(np.unique(ar1), np.result_type(np.asarray(ar1), np.asarray(ar2)))
    return values[np.isin(values, ar2)]


@implements("np.setdiff1d")
def setdiff1d(ar1: Value, ar2: Value, assume_unique: Value = False) -> Value:
    values = np.ravel(ar1) if assume_unique else np.unique(ar1)
    return values[np.isin(values, ar2, invert=True)]

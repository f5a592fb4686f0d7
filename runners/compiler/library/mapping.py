"""Functions that apply one of the kernel's own functions to each element or row."""

import math

import numpy as np

from pybench.runners.compiler.library.registry import Value, implements


@implements("np.apply_along_axis")
def apply_along_axis(func1d: Value, axis: Value, arr: Value, *args: Value) -> Value:
    moved = np.moveaxis(arr, axis, -1)
    rows = moved.reshape(math.prod(moved.shape[:-1]), moved.shape[-1])
    first = np.asarray(func1d(rows[0], *args))
    results = np.empty((len(rows), *first.shape), first.dtype)
    results[0] = first
    for k in range(1, len(rows)):
        results[k] = func1d(rows[k], *args)
    if first.ndim == 0:
        return results.reshape(moved.shape[:-1])
    new = tuple(range(axis % arr.ndim, axis % arr.ndim + first.ndim))
    return np.moveaxis(results.reshape((*moved.shape[:-1], *first.shape)), tuple(range(-first.ndim, 0)), new)


@implements("np.vectorize")
def vectorized(pyfunc: Value, otypes: Value, *args: Value) -> Value:
    """A call of what np.vectorize returns."""
    arrays = (np.asarray(args[0]),) if len(args) == 1 else np.broadcast_arrays(*args)
    lines = [np.ravel(array) for array in arrays]
    dtype = otypes[0] if otypes else np.asarray(pyfunc(*[line[0].item() for line in lines])).dtype
    results = np.empty(len(lines[0]), dtype)
    for k in range(len(results)):
        results[k] = pyfunc(*[line[k].item() for line in lines])
    return results.reshape(arrays[0].shape)


def best_by(items: Value, key: Value, is_max: Value) -> Value:
    """Python's `max` and `min` with `key=`."""
    best, record = 0, key(items[0])
    for k in range(1, len(items)):
        score = key(items[k])
        if score > record if is_max else score < record:
            best, record = k, score
    return items[best]


def sorted_by(items: Value, key: Value = None, reverse: Value = False) -> Value:
    """Python's `sorted`, which keeps equal items in their order even when it reverses."""
    values = np.asarray(items)
    if values.ndim == 2 and key is not None and isinstance(items, np.ndarray):
        scores = np.apply_along_axis(key, 1, values)
    elif values.ndim == 1:
        scores = values if key is None else vectorized(key, None, values)
    else:
        raise NotImplementedError("only numbers can be sorted like this. Use np.argsort")
    if reverse:
        return values[::-1][np.argsort(scores[::-1], kind="stable")][::-1]
    return values[np.argsort(scores, kind="stable")]

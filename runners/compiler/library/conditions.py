"""What must hold for NumPy not to raise. A build that is called for real tests these as it runs.

A condition may be stricter than NumPy: where one fails, the call is made again by the original.
"""

import math

import numpy as np

from pybench.runners.compiler.library.axes import as_tuple
from pybench.runners.compiler.library.registry import Value

# Conditions on values, which the passes ask for.


def in_range(index: Value, owner: Value, axis: Value) -> Value:
    if isinstance(owner, dict) or index is None or index is ... or isinstance(index, (slice, str)):
        return True
    if isinstance(index, tuple):
        return _all_in_range(tuple([part for part in index if part is not None]), owner, axis)
    length = len(owner) if axis == 0 else owner.shape[axis]
    if np.isscalar(index):
        place: Value = index
        return (-length <= int(place)) & (int(place) < length)
    places = np.asarray(index)
    if places.dtype.kind == "b":
        return equal_lengths(places.shape, owner.shape[axis:][: places.ndim])
    return all_within(places if places.dtype == np.int64 else places.astype(np.int64), -length, length)


def _all_in_range(parts: Value, owner: Value, axis: Value) -> Value:
    holds = True
    for k in tuple(range(len(parts))):
        if parts[k] is ...:
            axis = owner.ndim - len(parts)
        holds = holds & in_range(parts[k], owner, axis + k)
    return holds


def all_within(places: Value, low: Value, stop: Value) -> Value:
    return not np.any((places < low) | (places >= stop))


def can_take(index: Value, a: Value, axis: Value = None) -> Value:
    return (
        all_within(np.asarray(index), -np.size(a), np.size(a)) if axis is None else in_range(index, a, axis)
    )


def not_negative(a: Value) -> Value:
    return not np.any(np.asarray(a) < 0)


def not_empty(a: Value) -> Value:
    return a.size > 0 if isinstance(a, np.ndarray) else len(a) > 0 if isinstance(a, list) else True


def finite(a: Value) -> Value:
    if isinstance(a, tuple):
        return finite(a[0])
    return np.all(np.isfinite(a)) if isinstance(a, np.ndarray) and a.dtype.kind in "fc" else True


def has_pivots(factor: Value) -> Value:
    """Of a Cholesky factor."""
    if isinstance(factor, tuple):
        return has_pivots(factor[0])
    return np.all(np.diagonal(factor, 0, -2, -1).real > 0)


# Conditions on shapes. JAX and DaCe work these out for each set of shapes, so only source needs them.


def equal_lengths(first: Value, second: Value) -> Value:
    holds = len(first) == len(second)
    for k in tuple(range(min(len(first), len(second)))):
        holds = holds & (first[k] == second[k])
    return holds


def can_broadcast(*shapes: Value) -> Value:
    holds = True
    for back in tuple(range(1, max([len(shape) for shape in shapes]) + 1)):
        common = 1
        for length in tuple([shape[-back] for shape in shapes if len(shape) >= back]):
            common = length if common == 1 else common
            holds = holds & ((length == common) | (length == 1))
    return holds


def can_fill(target: Value, *shapes: Value) -> Value:
    holds = True
    for shape in shapes:
        for back in tuple(range(1, min(len(shape), len(target)) + 1)):
            holds = holds & ((shape[-back] == target[-back]) | (shape[-back] == 1))
    return holds


def can_multiply(a: Value, b: Value) -> Value:
    return True if np.ndim(a) == 0 or np.ndim(b) == 0 else np.shape(a)[-1] == np.shape(b)[-2:][0]


def same_size(a: Value, b: Value = None) -> Value:
    return True if b is None else np.size(a) == np.size(b)


def is_square(a: Value) -> Value:
    return np.shape(a)[-1] == np.shape(a)[-2]


def can_solve(a: Value, b: Value) -> Value:
    return is_square(a) & can_multiply(a, b)


def can_reshape(a: Value, shape: Value) -> Value:
    size = math.prod(as_tuple(shape))
    return np.size(a) == size if size >= 0 else np.size(a) % size == 0


def can_join(arrays: Value, axis: Value = 0) -> Value:
    holds = True
    if isinstance(arrays, tuple) and axis is not None:
        for other in arrays[1:]:
            for k in tuple([k for k in range(np.ndim(other)) if k != axis % np.ndim(other)]):
                holds = holds & (np.shape(other)[k] == np.shape(arrays[0])[k])
    return holds

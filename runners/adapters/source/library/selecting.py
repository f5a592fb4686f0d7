"""Finds a median or a quantile by selection, as NumPy does, where the shared definition would sort."""

import math

import numpy as np

from pybench.runners.adapters.source.library.registry import overrides
from pybench.runners.compiler.library import quantiles
from pybench.runners.compiler.library.registry import Value


@overrides(quantiles.sorted_around)
def sorted_around(a: Value, axis: Value, place: Value) -> Value:
    moved = np.copy(np.swapaxes(a, axis, -1))
    length = moved.shape[-1]
    values = moved.reshape(moved.size)
    for row in range(math.prod(moved.shape[:-1]) if length else 0):
        low, high, flaws = row * length, (row + 1) * length, 0
        for i in range(low, high):
            flaws += int(values[i] != values[i])
        if flaws == 0:
            _select(values, low, high, low + place)
            _select(values, low + place + 1, high, low + place + 1)
        elif a.dtype.kind == "f":
            values[high - 1] = np.nan
    return np.swapaxes(values.reshape(moved.shape), axis, -1)


def _select(values: Value, low: Value, high: Value, place: Value) -> None:
    """The pivots are scattered, so that no ordinary order of the values takes quadratic time."""
    chance = 1
    while high - low > 1 and low <= place < high:
        chance = chance * 48271 % 2147483647
        pivot = values[low + chance % (high - low)]
        split = _gathered(values, low, high, pivot, False)
        if place < split:
            high = split
        else:
            low = split if split > low else _gathered(values, low, high, pivot, True)


def _gathered(values: Value, low: Value, high: Value, pivot: Value, with_equals: Value) -> Value:
    """Moves what is below `pivot` to the front, without a branch, and gives where that ends."""
    part, end = values[low:high], 0
    for i in range(len(part)):
        value = part[i]
        part[i] = part[end]
        part[end] = value
        end += int(value <= pivot if with_equals else value < pivot)
    return low + end

"""The order in which NumPy would keep a new array in memory, which decides whether a `reshape` is a view."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from pybench.runners.adapters.jax.translator.values import Array


def storage_strides(array: Array) -> tuple[int, ...]:
    shape = array.storage.shape
    return array.storage.strides or tuple(math.prod(shape[i + 1 :]) for i in range(len(shape)))


def keep_in_order(new: Array, axes: Sequence[int]) -> Array:
    """`axes` runs from the outermost in memory to the innermost."""
    shape = new.storage.shape
    strides = {axis: math.prod(shape[inner] for inner in axes[i + 1 :]) for i, axis in enumerate(axes)}
    new.storage.strides = tuple(strides[axis] for axis in range(len(shape)))
    return new


def follow(new: Array, operands: Sequence[Any], order: str | None = "K") -> Array:
    """Give a new array the layout that `order` asks for. "K" is that of its operands."""
    if new.ndim < 2 or new.varies:
        return new
    probes = [_probe(operand) for operand in operands if isinstance(operand, Array) and not operand.varies]
    if order == "A":
        order = "F" if all(probe.flags.fnc for probe in probes) else "C"
    if order == "C" or order == "F" or not probes:
        return keep_in_order(new, range(new.ndim)[:: -1 if order == "F" else 1])
    ranks = (*(1,) * new.ndim, *np.broadcast_shapes(*(probe.shape for probe in probes)))[-new.ndim :]
    corners = [probe[(slice(2),) * probe.ndim] for probe in probes if probe.ndim]
    given: Any = [*corners, np.broadcast_to(np.uint8(0), np.minimum(ranks, 2)), None]
    strides = np.nditer(given, ["zerosize_ok"], order="K").operands[-1].strides
    return keep_in_order(new, sorted(range(new.ndim), key=lambda axis: -strides[axis]))


def has_order(array: Array, order: str | None) -> bool:
    if array.varies or order not in ("C", "F"):
        return True
    flags = _probe(array).flags
    return flags.c_contiguous if order == "C" else flags.f_contiguous


def _probe(array: Array) -> np.ndarray:
    """Its memory must never be touched. A traced step is taken not to reorder the axes."""
    strides = storage_strides(array)
    steps = [
        0 if a.dimension is None else strides[a.dimension] * (a.step if isinstance(a.step, int) else 1)
        for a in array.view.axes
    ]
    return as_strided(np.empty(1, np.uint8), array.fixed_shape, steps, writeable=False)

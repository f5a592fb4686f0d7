"""Functions that give another view of an array, or join arrays."""

from itertools import product as combinations

import numpy as np
from numpy.lib import stride_tricks

from pybench.runners.adapters.dace.lowering import views
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.elementwise import as_array, converted, ufunc, unwrapped
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.iteration import items_of
from pybench.runners.adapters.dace.lowering.library.arithmetic import dtype_of
from pybench.runners.adapters.dace.lowering.library.table import lowers
from pybench.runners.adapters.dace.lowering.lists import StoredList
from pybench.runners.adapters.dace.lowering.memory import allocate, fill, in_memory
from pybench.runners.adapters.dace.lowering.sizes import (
    as_shape,
    as_size,
    at_least,
    at_most,
    axes_of,
    axis_of,
    integer,
    quotient,
    same_extent,
)
from pybench.runners.adapters.dace.lowering.values import Array, Value, View, constant, flat_view
from pybench.runners.adapters.dace.lowering.views import arranged, remap, window
from pybench.runners.compiler.analyses.polynomial import ONE, ZERO, Poly


@lowers(np.shape)
def shape_of(b: Builder, a: Value) -> Value:
    return tuple(integer(b, extent) for extent in as_array(b, a).shape)


@lowers(np.reshape)
def reshape(b: Builder, a: Value, shape: Value, order: Value = "C") -> Array:
    if order == "F":
        return transpose(b, views.reshape(b, transpose(b, a), as_shape(b, shape)[::-1]))
    if order != "C":
        raise Inexpressible("an order that depends on the layout in memory is not lowered. Use 'C' or 'F'")
    return views.reshape(b, as_array(b, a), as_shape(b, shape))


@lowers(np.ravel)
def ravel(b: Builder, a: Value, order: Value = "C") -> Array:
    array = as_array(b, a)
    flat = reshape(b, array, integer(b, array.size), order)
    is_copy = isinstance(flat, View) and not views.is_dense(b, flat)
    return converted(flat, flat.dtype) if is_copy else flat


@lowers(np.transpose, np.permute_dims)
def transpose(b: Builder, a: Value, axes: Value = None) -> Array:
    array = as_array(b, a)
    return arranged(array, range(array.ndim)[::-1] if axes is None else axes_of(axes, array.ndim))


@lowers(np.squeeze)
def squeeze(b: Builder, a: Value, axis: Value = None) -> Value:
    array = as_array(b, a)
    named = axes_of(axis, array.ndim)
    dropped = [place for place in named if axis is not None or b.facts.equal(array.shape[place], 1)]
    return unwrapped(arranged(array, [place for place in range(array.ndim) if place not in dropped]))


@lowers(np.broadcast_to)
def broadcast_to(b: Builder, array: Value, shape: Value) -> Array:
    return views.broadcast_to(b, as_array(b, array), as_shape(b, shape))


@lowers(np.diagonal)
def diagonal(b: Builder, a: Value, offset: Value = 0, axis1: Value = 0, axis2: Value = 1) -> Array:
    array, shift = as_array(b, a), as_size(b, offset)
    rows, columns = axes_of((axis1, axis2), array.ndim)
    first = {rows: at_least(b, -shift, ZERO), columns: at_least(b, shift, ZERO)}
    room = at_most(b, array.shape[rows] - first[rows], array.shape[columns] - first[columns])
    others = [(extent, {axis: ONE}) for axis, extent in enumerate(array.shape) if axis not in first]
    along = (at_least(b, room, ZERO), {rows: ONE, columns: ONE})
    return remap(array, [*others, along], tuple(first.get(axis, ZERO) for axis in range(array.ndim)))


@lowers(stride_tricks.sliding_window_view)
def sliding_window_view(b: Builder, x: Value, window_shape: Value, axis: Value = None) -> Array:
    array = in_memory(b, as_array(b, x))
    windows = list(zip(axes_of(axis, array.ndim), as_shape(b, window_shape), strict=True))
    outer = [
        (n - sum((w - 1 for k, w in windows if k == old), ZERO), {old: ONE})
        for old, n in enumerate(array.shape)
    ]
    return remap(array, [*outer, *((width, {old: ONE}) for old, width in windows)])


@lowers(stride_tricks.as_strided)
def as_strided(b: Builder, x: Value, shape: Value, strides: Value, writeable: Value = True) -> Array:
    view = in_memory(b, as_array(b, x))
    steps = tuple(quotient(b, stride, Poly.of(view.dtype.itemsize)) for stride in as_shape(b, strides))
    return flat_view(view.storage, as_shape(b, shape), view.offset, steps)


@lowers(np.concatenate, np.concat)
def concatenate(b: Builder, arrays: Value, axis: Value = 0, *, dtype: Value = None) -> Array:
    if isinstance(arrays, StoredList | Array) and constant(axis, "an axis") == 0:
        rows = as_array(b, arrays)
        return views.reshape(b, converted(rows, rows.dtype), (rows.shape[0] * rows.shape[1], *rows.shape[2:]))
    parts = [ravel(b, part) if axis is None else as_array(b, part) for part in items_of(b, arrays)]
    if len({part.ndim for part in parts}) != 1:
        raise Inexpressible("the arrays differ in their number of axes. Check the shapes")
    along, shape = axis_of(axis or 0, parts[0].ndim), list(parts[0].shape)
    for part in parts[1:]:
        pairs = enumerate(zip(shape, part.shape, strict=True))
        shape = [
            total + extent if k == along else same_extent(b, total, extent) for k, (total, extent) in pairs
        ]
    kind = np.result_type(*(part.dtype for part in parts)) if dtype is None else dtype_of(dtype)
    joined, start = allocate(b, tuple(shape), kind), ZERO
    for part in parts:
        _copy_into(b, window(joined, along, start, part.shape[along]), part)
        start = start + part.shape[along]
    return joined


@lowers(np.roll)
def roll(b: Builder, a: Value, shift: Value, axis: Value = None) -> Array:
    array = as_array(b, a)
    if axis is None:
        return views.reshape(b, roll(b, ravel(b, array), shift, 0), array.shape)
    axes = axes_of(axis, array.ndim)
    shifts = [shift] * len(axes) if not isinstance(shift, tuple | list | Array) else items_of(b, shift)
    totals: dict[int, Poly] = {}
    for one, amount in zip(axes * len(shifts) if len(axes) == 1 else axes, shifts, strict=True):
        totals[one] = totals.get(one, ZERO) + as_size(b, amount)
    pieces = [_rolled_pieces(b, one, amount, array.shape[one]) for one, amount in totals.items()]
    rolled = allocate(b, array.shape, array.dtype)
    for block in combinations(*pieces):
        source: Array = array
        target: Array = rolled
        for one, old, new, length in block:
            source, target = window(source, one, old, length), window(target, one, new, length)
        _copy_into(b, target, source)
    return rolled


def _rolled_pieces(b: Builder, axis: int, shift: Poly, extent: Poly) -> list[tuple[int, Poly, Poly, Poly]]:
    """The axis, where each piece starts before and after, and its length."""
    if b.facts.at_least(shift, 0) and b.facts.at_least(extent, shift):
        tail = shift
    elif b.facts.at_least(-shift, 0) and b.facts.at_least(extent, -shift):
        tail = extent + shift
    else:
        remainder = ufunc(b, np.remainder, integer(b, shift), integer(b, extent))
        tail = b.hold_index(remainder.expr, ZERO, extent)
    pieces = [(axis, ZERO, tail, extent - tail), (axis, extent - tail, ZERO, tail)]
    return [piece for piece in pieces if piece[3] != ZERO]


def _copy_into(b: Builder, target: Array, source: Array) -> None:
    assert isinstance(target, View)
    fill(b, target, source)

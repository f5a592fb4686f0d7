"""Functions whose result shares memory with their argument."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax
from numpy.lib.stride_tricks import as_strided, sliding_window_view

from pybench.runners.adapters.jax.translator import layout
from pybench.runners.adapters.jax.translator.affine import emit, minimum
from pybench.runners.adapters.jax.translator.containers import items_of, read_only
from pybench.runners.adapters.jax.translator.elementwise import assign, combine, lazy_array
from pybench.runners.adapters.jax.translator.geometry import (
    Varying,
    View,
    Window,
    length_of,
    limit_of,
    packed_window_of,
)
from pybench.runners.adapters.jax.translator.indexing import get_item
from pybench.runners.adapters.jax.translator.library.creation import copied, counting
from pybench.runners.adapters.jax.translator.library.registry import rule
from pybench.runners.adapters.jax.translator.reductions import axes_of
from pybench.runners.adapters.jax.translator.storage import DerivedStorage
from pybench.runners.adapters.jax.translator.tracing import DATA, Untranslatable
from pybench.runners.adapters.jax.translator.ufuncs import weakened
from pybench.runners.adapters.jax.translator.values import (
    Array,
    as_array,
    as_index,
    as_int,
    from_index,
    is_traced,
    is_weak,
    new_array,
    origins_of,
)


def lens(base: Array, forward: Callable[[Any], Any], backward: Callable[[Any], Any]) -> Array:
    """A view whose data is `forward(base)`. A write to it stores `backward(data)` in `base`."""
    base = Array(base.storage, base.view)  # assigning to .shape must not change what the lens sees
    storage = DerivedStorage(
        base.storage.root, lambda: forward(base.read()), lambda d: assign(base, new_array(backward(d)))
    )
    return Array(storage, View.of(storage.shape))


def shape_argument(shape: Any) -> tuple[int, ...]:
    is_many = isinstance(shape, tuple | list) or (isinstance(shape, Array) and shape.ndim)
    return tuple(as_int(length, "a shape") for length in (items_of(shape) if is_many else [shape]))


def strides_of(array: Array) -> tuple[int, ...]:
    """In elements, as NumPy would have them."""
    strides, axes = layout.storage_strides(array), array.view.axes
    return tuple(
        0 if a.dimension is None else strides[a.dimension] * as_int(from_index(a.step), "a step")
        for a in axes
    )


def _layout_of(array: Array) -> np.ndarray:
    """An array with the same shape and strides, whose memory must never be touched."""
    return as_strided(np.empty(1, np.uint8), array.fixed_shape, strides_of(array), writeable=False)


def _rearranging(function: Callable[..., Any], a: Any, *args: Any, **keywords: Any) -> Array:
    """Learn from NumPy where each axis goes, by giving every axis a length of its own."""
    array = as_array(a)
    probe = function(np.broadcast_to(0, range(2, array.ndim + 2)), *args, **keywords)
    return array.rearranged([None if length == 1 else length - 2 for length in probe.shape])


_function: Callable[..., Any]
for _function in (np.transpose, np.swapaxes, np.moveaxis, np.rollaxis, np.expand_dims, np.matrix_transpose):
    rule(_function)(partial(_rearranging, _function))
for _function in (np.atleast_1d, np.atleast_2d, np.atleast_3d):
    rule(_function)(partial(lambda function, a: _rearranging(function, a), _function))


@rule(np.squeeze)
def squeeze(a: Any, axis: Any = None) -> Array:
    array = as_array(a)
    dropped = [i for i in axes_of(array, axis) if array.shape[i] == 1]
    return array.rearranged([i for i in range(array.ndim) if i not in dropped])


@rule(np.reshape)
def reshape(a: Any, shape: Any, order: str = "C") -> Array:
    array = as_array(a)
    if order == "F":
        return _rearranging(
            np.transpose, reshape(_rearranging(np.transpose, array), shape_argument(shape)[::-1])
        )
    if order != "C":
        raise Untranslatable(f"order={order!r} depends on the layout in memory. Use 'C' or 'F'")
    if (rearranged := _with_other_unit_axes(array, shape)) is not None:
        return rearranged
    if array.varies and not origins_of(shape) and shape_argument(shape) == (-1,):
        return _flattened(array)
    old, new = array.fixed_shape, shape_argument(shape)
    try:
        strides = _layout_of(array).reshape(new, copy=False).strides
    except ValueError:
        return new_array(array.read().reshape(new))
    result = lens(array, lambda data: data.reshape(new), lambda data: data.reshape(old))
    result.storage.strides = strides
    return result


def _flattened(array: Array) -> Array:
    source, size = array.frozen(), math.prod(map(length_of, array.shape))
    assert not isinstance(size, int)

    def compute(window: Window) -> Any:
        rest, digits = window[0].positions(), []
        for extent in reversed(source.shape):
            rest, digit = jnp.divmod(rest, jnp.maximum(emit(length_of(extent)), 1))
            digits.append(digit)
        return (
            jnp.asarray(source.read(packed_window_of(source.shape))).at[tuple(digits[::-1])].get(mode="clip")
        )

    result = lazy_array(
        [Varying(size, math.prod(map(limit_of, array.shape)))], array.dtype, compute, [source]
    )
    if not isinstance(array.shape[-1], Varying):  # whole rows, of which NumPy may give a view
        result.storage.is_partial = True
        result.storage.aliases[array.storage.root] = array.storage.root.aliases[result.storage] = DATA
    return result


def _with_other_unit_axes(array: Array, shape: Any) -> Array | None:
    """A reshape that only adds or drops axes of length 1, which works for varying lengths too."""
    lengths = [as_index(length) for length in shape] if isinstance(shape, tuple | list) else None
    lengths = [as_index(shape)] if lengths is None and not isinstance(shape, Array) else lengths
    long_axes = [i for i, extent in enumerate(array.shape) if extent != 1]
    if lengths is None or len(wanted := [length for length in lengths if length != 1]) != len(long_axes):
        return None
    extents = [array.shape[axis] for axis in long_axes]
    if any(
        n not in (-1, length_of(e)) and not (isinstance(e, Varying) and len(extents) == 1)
        for n, e in zip(wanted, extents, strict=True)
    ):
        return None
    remaining = iter(long_axes)
    return array.rearranged([None if length == 1 else next(remaining) for length in lengths])


@rule(np.ravel)
def ravel(a: Any, order: str = "C") -> Array:
    array = as_array(a)
    flat = reshape(array, -1, order)
    is_view = array.varies or _layout_of(array).flags["F" if order == "F" else "C"]
    return flat if is_view else copied(flat, flat.dtype)


@rule(np.real)
def real(val: Any) -> Any:
    return _part(val, jnp.real, lambda old, new: lax.complex(new, old.imag))


@rule(np.imag)
def imag(val: Any) -> Any:
    return _part(val, jnp.imag, lambda old, new: lax.complex(old.real, new))


def _part(value: Any, get: Callable[[Any], Any], put: Callable[[Any, Any], Any]) -> Any:
    if isinstance(value, Array) and value.dtype.kind != "c" and get is jnp.real:
        return value
    if isinstance(value, Array) and not value.varies:
        return lens(value, get, lambda new: put(value.read(), new))
    if not is_traced(value):
        return NotImplemented
    return weakened(combine(get, [value])) if is_weak(value) else combine(get, [value])


@rule(np.ndarray.view)
def reinterpreted(array: Array, dtype: Any = None) -> Array:
    if dtype is None:
        return Array(array.storage, array.view)
    old = array.dtype
    return lens(array, lambda data: data.view(dtype), lambda data: data.view(old))


@rule(np.diagonal)
def diagonal(a: Any, offset: Any = 0, axis1: int = 0, axis2: int = 1) -> Array:
    array, k = as_array(a), as_int(offset, "the offset of a diagonal")
    if array.varies and array.ndim == 2 and k == 0:
        steps = counting(minimum(*map(length_of, array.shape)))
        return as_array(get_item(array, (steps, steps)))
    return read_only(array, lambda: jnp.diagonal(array.read(), k, axis1, axis2))


@rule(np.broadcast_to)
def broadcast_to(array: Any, shape: Any) -> Array:
    base, new = as_array(array), shape_argument(shape)
    return read_only(base, lambda: jnp.broadcast_to(base.read(), new))


@rule(sliding_window_view)
def sliding_windows(x: Any, window_shape: Any, axis: Any = None) -> Array:
    base, widths = as_array(x), shape_argument(window_shape)
    axes = range(base.ndim) if axis is None else np.atleast_1d(axis) % base.ndim

    def windows() -> Any:
        data = base.read()
        for along, width in zip(map(int, axes), widths, strict=True):
            count = data.shape[along] - width + 1
            positions = jnp.arange(count)[:, None] + jnp.arange(width)
            data = jnp.moveaxis(jnp.take(data, positions, axis=along, mode="clip"), along + 1, -1)
        return data

    return read_only(base, windows)


@rule(as_strided)
def strided(x: Array, shape: Any, strides: Any, writeable: bool = True) -> Array:
    if not x.is_whole or not _layout_of(x).flags.c_contiguous:
        raise Untranslatable("as_strided needs a whole contiguous array here. Use sliding_window_view")
    steps = [stride // x.dtype.itemsize for stride in shape_argument(strides)]
    grids = jnp.indices(shape_argument(shape), sparse=True)
    return read_only(
        x, lambda: jnp.ravel(x.read())[sum(g * step for g, step in zip(grids, steps, strict=True))]
    )


rule(np.shape)(lambda a: tuple(from_index(length_of(extent)) for extent in as_array(a).shape))

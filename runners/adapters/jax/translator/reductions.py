"""Reductions and products over axes whose length varies."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from pybench.runners.adapters.jax.translator.affine import Symbol, emit
from pybench.runners.adapters.jax.translator.elementwise import converted, selected, selection_of, unselected
from pybench.runners.adapters.jax.translator.geometry import (
    Span,
    Varying,
    broadcast,
    validity,
    widths_of,
    window_of,
)
from pybench.runners.adapters.jax.translator.tracing import DATA, current
from pybench.runners.adapters.jax.translator.ufuncs import apply_ufunc
from pybench.runners.adapters.jax.translator.values import Array, as_scalar, cast, common_dtype

REDUCERS: dict[np.ufunc, Callable[..., Any]] = {
    np.add: jnp.sum,
    np.multiply: jnp.prod,
    np.maximum: jnp.max,
    np.minimum: jnp.min,
    np.logical_and: jnp.all,
    np.logical_or: jnp.any,
    np.bitwise_and: jnp.bitwise_and.reduce,
    np.bitwise_or: jnp.bitwise_or.reduce,
    np.bitwise_xor: jnp.bitwise_xor.reduce,
}


def axes_of(array: Array, axis: Any) -> tuple[int, ...]:
    return (
        tuple(range(array.ndim))
        if axis is None
        else np.lib.array_utils.normalize_axis_tuple(axis, array.ndim)
    )


def identity_of(ufunc: np.ufunc, dtype: np.dtype[Any]) -> Any:
    if ufunc.identity is not None:
        return np.array(ufunc.identity).astype(dtype)
    if dtype.kind in "iu":
        return np.array(np.iinfo(dtype).min if ufunc is np.maximum else np.iinfo(dtype).max, dtype)
    if dtype.kind == "b":
        return np.array(ufunc is np.minimum)
    return np.array(-np.inf if ufunc is np.maximum else np.inf, dtype)


def reduce(ufunc: np.ufunc, array: Array, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Any:
    axes = axes_of(array, axis)
    dtype = ufunc.reduce(np.ones(1, array.dtype), dtype=dtype, keepdims=True).dtype
    identity = identity_of(ufunc, dtype)
    kept = [extent for i, extent in enumerate(array.shape) if i not in axes]

    def total(data: Any, valid: Any = None) -> Any:
        data = cast(data, dtype) if valid is None else jnp.where(valid, cast(data, dtype), identity)
        for each in sorted(axes, reverse=True) if ufunc.__name__.startswith("bitwise") else [axes]:
            data = REDUCERS[ufunc](data, axis=each)
        return cast(data, dtype)

    if selection := selection_of(array):
        chosen = selection.mask.chosen.reshape(-1, *[1] * (array.ndim - 1))
        data = total(unselected(array), chosen if 0 in axes else None)
        result = Array.padded(data, kept) if 0 in axes else selected(selection.mask, data)
    elif (looped := _axis_to_loop_over(array, axes)) is not None:
        current().note("reduction over a slice of varying length runs as a loop")
        step = getattr(jnp, ufunc.__name__)
        result = Array.padded(
            _accumulate(array, looped, total, step, identity, widths_of(window_of(kept))), kept
        )
    else:
        window = window_of(array.shape)
        reduced = [extent if i in axes else 1 for i, extent in enumerate(array.shape)]
        result = Array.padded(total(array.read(window), validity(reduced, window)), kept)
    if keepdims:
        remaining = iter(range(len(kept)))
        return result.rearranged([None if i in axes else next(remaining) for i in range(array.ndim)])
    return result if kept else as_scalar(result)


def _axis_to_loop_over(array: Array, axes: Sequence[int]) -> int | None:
    """A loop does no work on padding, and XLA compiles one over scalars to a tight native loop."""
    varying = [(i, extent) for i in axes if isinstance(extent := array.shape[i], Varying)]
    if len(varying) != 1:
        return None
    axis, extent = varying[0]
    is_vector = math.prod(widths_of(window_of(array.shape))) == extent.limit
    return axis if is_vector or extent.may_be_short else None


def _accumulate(
    array: Array, axis: int, total: Callable[..., Any], step: Any, identity: Any, shape: tuple[int, ...]
) -> Any:
    extent, window, array = array.shape[axis], window_of(array.shape), array.frozen()
    assert isinstance(extent, Varying)

    def add_one(position: Any, so_far: Any) -> Any:
        window[axis] = Span(Symbol(position, DATA, (0,), (extent.length - 1,)).index, 1, 1)
        return step(so_far, total(array.read(window)))

    return lax.fori_loop(np.int64(0), emit(extent.length), add_one, jnp.full(shape, identity))


def matrix_product(left: Array, right: Array) -> Any:
    """`left @ right` for vectors and matrices."""
    dtype = common_dtype(left, right)
    if left.ndim == 1 and right.ndim == 2:
        return reduce(np.add, apply_ufunc(np.multiply, left.rearranged([0, None]), right), 0, dtype)
    if right.ndim == 1:
        return reduce(np.add, apply_ufunc(np.multiply, left, right), -1, dtype)
    if left.ndim != 2 or right.ndim != 2:
        return Array.padded(data := jnp.matmul(left.read(), right.read()), data.shape)
    (inner,) = broadcast(left.shape[1:], right.shape[:1])
    rows, middle, columns = window_of([left.shape[0], inner, right.shape[1]])
    first = converted(left, dtype).read([rows, middle])
    second = converted(right, dtype).read([middle, columns])
    if (valid := validity([inner], [middle])) is not None:
        first, second = jnp.where(valid, first, 0), jnp.where(valid[:, None], second, 0)
    return Array.padded(cast(jnp.matmul(first, second), dtype), [left.shape[0], right.shape[1]])

"""Reductions and products over axes whose length varies."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from pybench.runners.adapters.jax import slow_forms
from pybench.runners.adapters.jax.translator.affine import emit, floor_divide, up_to
from pybench.runners.adapters.jax.translator.elementwise import selected, selection_of, unselected
from pybench.runners.adapters.jax.translator.geometry import (
    Extent,
    Span,
    Varying,
    Window,
    broadcast,
    length_of,
    limit_of,
    validity,
    widths_of,
    window_of,
)
from pybench.runners.adapters.jax.translator.storage import Triangle
from pybench.runners.adapters.jax.translator.tracing import current
from pybench.runners.adapters.jax.translator.ufuncs import apply_ufunc
from pybench.runners.adapters.jax.translator.values import Array, as_scalar, cast, common_dtype

REDUCERS: dict[np.ufunc, Callable[..., Any]] = {
    np.add: partial(jnp.sum, promote_integers=False),
    np.multiply: jnp.prod,
    np.maximum: jnp.max,
    np.minimum: jnp.min,
    np.fmax: jnp.nanmax,
    np.fmin: jnp.nanmin,
    np.logical_and: jnp.all,
    np.logical_or: jnp.any,
    np.bitwise_and: jnp.bitwise_and.reduce,
    np.bitwise_or: jnp.bitwise_or.reduce,
    np.bitwise_xor: jnp.bitwise_xor.reduce,
}


_LOOPED = "reduction over a slice of varying length runs as a loop"
_CHUNK = 64  # LLVM unrolls a shorter loop instead of vectorising it
_TILE = 4  # rows: enough separate sums to hide the latency of an addition
_WIDE_TILE = 128  # columns, which lie side by side in memory


def axes_of(array: Array, axis: Any) -> tuple[int, ...]:
    return np.lib.array_utils.normalize_axis_tuple(range(array.ndim) if axis is None else axis, array.ndim)


def identity_of(ufunc: np.ufunc, dtype: np.dtype[Any]) -> Any:
    if ufunc.identity is not None:
        return np.array(ufunc.identity).astype(dtype)
    if dtype.kind in "iu":
        return np.array(np.iinfo(dtype).min if ufunc in (np.maximum, np.fmax) else np.iinfo(dtype).max, dtype)
    if dtype.kind == "b":
        return np.array(ufunc in (np.minimum, np.fmin))
    return np.array(-np.inf if ufunc is np.maximum else np.inf if ufunc is np.minimum else np.nan, dtype)


@dataclass(frozen=True)
class _Reducer:
    ufunc: np.ufunc
    axes: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def identity(self) -> Any:
        return identity_of(self.ufunc, self.dtype)

    def step(self, so_far: Any, more: Any) -> Any:
        return getattr(jnp, self.ufunc.__name__)(so_far, more)

    def total(self, data: Any, valid: Any = None) -> Any:
        data = cast(data, self.dtype)
        data = data if valid is None else jnp.where(valid, data, self.identity)
        for each in sorted(self.axes)[::-1] if self.ufunc.__name__.startswith("bitwise") else [self.axes]:
            data = REDUCERS[self.ufunc](data, axis=each)
        return cast(data, self.dtype)


def reduce(ufunc: np.ufunc, array: Array, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Any:
    axes = axes_of(array, axis)
    reducer = _Reducer(ufunc, axes, ufunc.reduce(np.ones(1, array.dtype), dtype=dtype, keepdims=True).dtype)
    kept = [extent for i, extent in enumerate(array.shape) if i not in axes]
    window, may_loop = window_of(array.shape), array.varies and not current().is_vectorised
    if selection := selection_of(array):
        chosen = selection.mask.chosen.reshape(-1, *[1] * (array.ndim - 1))
        data = reducer.total(unselected(array), chosen if 0 in axes else None)
        result = Array.padded(data, kept) if 0 in axes else selected(selection.mask, data)
    elif may_loop and len(kept) == len(axes) == 1 and limit_of(kept[0]) >= 2 * _TILE:
        current().note(_LOOPED)
        result = _by_tiles(array.frozen(), reducer)
    elif may_loop and (looped := _axis_to_loop_over(array, axes)) is not None:
        current().note(_LOOPED)
        result = Array.padded(_accumulate(array.frozen(), window, looped, reducer), kept)
    else:
        reduced = [extent if i in axes else 1 for i, extent in enumerate(array.shape)]
        result = Array.padded(reducer.total(array.read(window), validity(reduced, window)), kept)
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


def _accumulate(array: Array, window: Window, axis: int, reducer: _Reducer) -> Any:
    """Reduce in a loop over the true length: by chunks that LLVM vectorises, or else one by one."""
    extent = array.shape[axis]
    kept = [span.width for i, span in enumerate(window) if i not in reducer.axes]
    is_long = limit_of(extent) >= 4 * _CHUNK and not (isinstance(extent, Varying) and extent.may_be_short)

    def read(span: Span) -> Any:
        return cast(array.read([*window[:axis], span, *window[axis + 1 :]]), reducer.dtype)

    def add_one(position: Any, so_far: Any) -> Any:
        start = up_to(length_of(extent) - 1, position)
        return reducer.step(so_far, reducer.total(read(Span(start, 1, 1))))

    def add_chunk(number: Any, so_far: Any) -> Any:
        span = _piece(extent, number, _CHUNK)
        is_new = (span.positions() >= number * _CHUNK) & (span.positions() < emit(length_of(extent)))
        return reducer.step(so_far, jnp.where(is_new, read(span), reducer.identity))

    if is_long and axis == array.ndim - 1 and math.prod(widths_of(window[:axis])) <= _TILE:
        start = jnp.full((*widths_of(window[:axis]), _CHUNK), reducer.identity)
        return reducer.total(lax.fori_loop(np.int64(0), _pieces(extent, _CHUNK), add_chunk, start))
    return lax.fori_loop(np.int64(0), emit(length_of(extent)), add_one, jnp.full(kept, reducer.identity))


def _by_tiles(matrix: Array, reducer: _Reducer) -> Array:
    """Reduce a few rows or columns at a time, visiting little of the padding along either axis."""
    (axis,) = reducer.axes
    kept = matrix.shape[1 - axis]
    width = _TILE if axis == 1 else min(limit_of(kept), _WIDE_TILE)

    def fill(number: Any, results: Any) -> Any:
        span = _piece(kept, number, width)
        part = _accumulate(matrix, [span, span], axis, reducer)
        place = emit(span.start - window_of([kept])[0].start)
        return lax.dynamic_update_slice(results, part, [place], allow_negative_indices=False)

    blank = jnp.full(limit_of(kept), reducer.identity)
    return Array.padded(lax.fori_loop(np.int64(0), _pieces(kept, width), fill, blank), [kept])


def _pieces(extent: Extent, width: int) -> Any:
    return emit(floor_divide(length_of(extent) + width - 1, width))


def _piece(extent: Extent, number: Any, width: int) -> Span:
    """The last one slides back to stay within the padding, so it may overlap the one before."""
    (whole,) = window_of([extent])
    last = whole.width - width
    place = up_to(last, jnp.minimum(number * width - emit(whole.start), last))
    return Span(place + whole.start, 1, width, whole.inside)


def matrix_product(left: Array, right: Array) -> Any:
    """`left @ right` for vectors and matrices."""
    dtype = common_dtype(left, right)
    current().events.append(Triangle(is_product=True))
    if 1 in (left.ndim, right.ndim) and not current().is_vectorised:
        if max(left.ndim, right.ndim) == 2:
            current().note(slow_forms.CHANGING_PRODUCT)
        terms = apply_ufunc(np.multiply, left.rearranged([0, None]) if right.ndim == 2 else left, right)
        return reduce(np.add, terms, -right.ndim, dtype)
    inner = broadcast(left.shape[-1:], right.shape[:1])
    rows, middle, columns = map(window_of, (left.shape[:-1], inner, right.shape[1:]))
    first, second = cast(left.read(rows + middle), dtype), cast(right.read(middle + columns), dtype)
    if (valid := validity(inner, middle)) is not None:
        first, second = jnp.where(valid, first, 0), jnp.where(valid[:, None] if columns else valid, second, 0)
    result = Array.padded(cast(jnp.matmul(first, second), dtype), [*left.shape[:-1], *right.shape[1:]])
    return result if result.ndim else as_scalar(result)

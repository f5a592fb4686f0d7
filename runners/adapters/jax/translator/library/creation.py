"""Functions that make arrays, and copy or convert them."""

from functools import partial
from typing import Any

import numpy as np

from pybench.runners.adapters.jax.translator import affine, layout
from pybench.runners.adapters.jax.translator.containers import Counted, items_of
from pybench.runners.adapters.jax.translator.elementwise import converted, lazy_array
from pybench.runners.adapters.jax.translator.geometry import Extent, Varying
from pybench.runners.adapters.jax.translator.library.registry import rule
from pybench.runners.adapters.jax.translator.library.shared import written_out
from pybench.runners.adapters.jax.translator.measuring import constant_of
from pybench.runners.adapters.jax.translator.tracing import Untranslatable, fix_arguments
from pybench.runners.adapters.jax.translator.values import (
    Array,
    Scalar,
    as_array,
    as_index,
    as_operand,
    cast,
    dtype_of,
    fetch,
    is_traced,
    new_array,
    origins_of,
    shape_of,
)
from pybench.runners.compiler.analyses.dtypes import PYTHON_TYPES

_LONGEST_PADDED = 2**24


def extent_of(length: affine.Index) -> Extent:
    if isinstance(length, int):
        return length
    fix_arguments(affine.index_origins(length))
    if affine.highest(length) > _LONGEST_PADDED:
        reason = (
            "the size of this array has no bound that is known beforehand. Allocate the largest and slice it"
        )
        return constant_of(length, reason)
    return Varying(length, max(int(affine.highest(length)), 1))


def _filled(shape: tuple[Extent, ...], value: Any, dtype: Any) -> Array:
    if np.dtype(dtype).kind not in PYTHON_TYPES:
        raise Untranslatable(f"JAX has no arrays of {np.dtype(dtype)}. Use arrays of numbers")
    value = as_operand(value)
    if isinstance(value, Array) and any(isinstance(extent, Varying) for extent in shape):
        value = value.frozen()
    return lazy_array(shape, dtype, lambda window: cast(fetch(value, window), dtype))


@rule(np.full)
def full(shape: Any, fill_value: Any, dtype: Any = None, order: str = "C") -> Array:
    is_many = isinstance(shape, tuple | list) or (isinstance(shape, Array) and shape.ndim)
    extents = tuple(extent_of(as_index(length)) for length in (items_of(shape) if is_many else [shape]))
    return layout.follow(_filled(extents, fill_value, dtype or dtype_of(fill_value)), [], order)


@rule(np.empty, np.ndarray)
def empty(shape: Any, dtype: Any = None, order: str = "C") -> Array:
    return full(shape, 0, dtype or float, order)


@rule(np.full_like)
def full_like(a: Any, fill_value: Any, dtype: Any = None, order: str = "K", shape: Any = None) -> Array:
    dtype = dtype or dtype_of(a)
    if shape is not None:
        return full(shape, fill_value, dtype, order)
    return layout.follow(_filled(shape_of(a), fill_value, dtype), [a], order)


rule(np.empty_like)(lambda prototype, *args, **options: full_like(prototype, 0, *args, **options))


@rule(np.arange)
def arange(*bounds: Any, dtype: Any = None) -> Any:
    if not any(map(is_traced, bounds)):
        return NotImplemented
    if any(dtype_of(bound).kind not in "biu" for bound in bounds):
        fix_arguments(origins_of(bounds))
        return written_out("np.arange", list(bounds), {"dtype": dtype})
    indices = [as_index(bound) for bound in bounds]
    start, stop, step = ([0, *indices, 1] if len(indices) == 1 else [*indices, 1])[:3]
    shape, dtype = [extent_of(affine.maximum(affine.count_of(start, stop, step), 0))], dtype or np.int64
    return lazy_array(
        shape, dtype, lambda w: cast(affine.emit(start) + affine.emit(step) * w[0].positions(), dtype)
    )


def counting(length: affine.Index) -> Array:
    return lazy_array([extent_of(length)], np.int64, lambda window: window[0].positions())


@rule(np.asarray, np.asanyarray)
def asarray(a: Any, dtype: Any = None, order: Any = None, copy: Any = None) -> Array:
    array = as_array(items_of(a) if isinstance(a, Counted) else a, dtype)
    is_same = dtype is None or np.dtype(dtype) == array.dtype
    if is_same and not (copy and array is a) and layout.has_order(array, order):
        return array
    return layout.follow(copied(array, dtype or array.dtype), [array], order)


@rule(np.array)
def array(object: Any, dtype: Any = None, *, copy: Any = True, order: Any = None, ndmin: int = 0) -> Array:
    result = asarray(object, dtype, order, copy)
    return result.rearranged([*[None] * (ndmin - result.ndim), *range(result.ndim)])


@rule(np.copy)
def copy(a: Any, order: str = "K") -> Array:
    return asarray(a, None, order, True)


def _in_order(order: str, a: Any, dtype: Any = None) -> Array:
    return asarray(a, dtype, order, isinstance(a, Array) and a.varies)


rule(np.ascontiguousarray)(partial(_in_order, "C"))
rule(np.asfortranarray)(partial(_in_order, "F"))


@rule(np.astype)
def astype(x: Any, dtype: Any, order: str = "K", casting: str = "unsafe", copy: bool = True) -> Any:
    return converted(x, dtype) if isinstance(x, Scalar) else asarray(x, dtype, order, copy)


def copied(source: Array, dtype: Any) -> Array:
    return converted(source, dtype) if source.ndim else new_array(cast(source.read(), dtype))

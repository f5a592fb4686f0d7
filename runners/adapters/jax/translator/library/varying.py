"""Selecting, joining and elementwise functions that are not ufuncs, for lengths that may vary."""

from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np

from pybench.runners.adapters.jax.translator import affine
from pybench.runners.adapters.jax.translator.elementwise import combine, converted, formula
from pybench.runners.adapters.jax.translator.geometry import (
    Span,
    Varying,
    Window,
    length_of,
    limit_of,
    packed_window_of,
)
from pybench.runners.adapters.jax.translator.indexing import ALL, get_item, nonzero
from pybench.runners.adapters.jax.translator.library.fallback import traced_call
from pybench.runners.adapters.jax.translator.library.registry import rule, varying_rule
from pybench.runners.adapters.jax.translator.library.ufunc_methods import accumulate
from pybench.runners.adapters.jax.translator.library.views import ravel
from pybench.runners.adapters.jax.translator.ufuncs import apply_ufunc
from pybench.runners.adapters.jax.translator.values import (
    Array,
    Scalar,
    as_array,
    cast,
    common_dtype,
    dtype_of,
    is_known,
    is_traced,
    origins_of,
)


@rule(np.where)
def where(condition: Any, *choices: Any) -> Any:
    if not choices:
        return nonzero(as_array(condition))
    if all(map(is_known, [condition, *choices])) and not origins_of(condition, choices):
        return NotImplemented
    dtype = common_dtype(*choices)
    return combine(
        lambda c, a, b: jnp.where(cast(c, bool), cast(a, dtype), cast(b, dtype)), [condition, *choices]
    )


rule(np.nonzero)(lambda a: nonzero(as_array(a)))
rule(np.flatnonzero)(lambda a: nonzero(ravel(a))[0])
rule(np.extract)(lambda condition, arr: get_item(ravel(arr), converted(ravel(condition), bool)))


@rule(np.compress)
def compress(condition: Any, a: Any, axis: int | None = None) -> Any:
    return take(a, nonzero(as_array(condition))[0], axis)


@rule(np.take)
def take(a: Any, indices: Any, axis: int | None = None) -> Any:
    array = ravel(a) if axis is None else as_array(a)
    return get_item(array, (*[ALL] * ((axis or 0) % array.ndim), as_array(indices)))


@rule(np.clip)
def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    if dtype_of(a).kind in "iu":  # NumPy ignores a bound that the dtype cannot reach
        limits = np.iinfo(dtype_of(a))
        low = None if type(low) is int and low <= limits.min else low
        high = None if type(high) is int and high >= limits.max else high
    result = apply_ufunc(np.positive, a) if low is None else apply_ufunc(np.maximum, a, low)
    return result if high is None else apply_ufunc(np.minimum, result, high)


def _elementwise(function: Any, x: Array, *args: Any, **keywords: Any) -> Any:
    if any(map(is_traced, [*args, *keywords.values()])):
        return NotImplemented
    twin = getattr(jnp, function.__name__)
    dtype = dtype_of(
        traced_call(function, twin, [Scalar(jnp.ones((), x.dtype), False, frozenset()), *args], keywords)
    )
    return combine(lambda data: cast(twin(data, *args, **keywords), dtype), [x])


for _function in (np.round, np.around, np.angle, np.nan_to_num, np.sinc):
    varying_rule(_function)(partial(_elementwise, _function))


def _running(ufunc: np.ufunc, a: Any, axis: int | None = None, dtype: Any = None) -> Any:
    return accumulate(ufunc, ravel(a) if axis is None else a, axis or 0, dtype)


rule(np.cumsum)(partial(_running, np.add))
rule(np.cumprod)(partial(_running, np.multiply))


@varying_rule(np.diff)
def diff(a: Array, *, axis: int = -1) -> Any:
    later, earlier = (get_item(a, (*[ALL] * (axis % a.ndim), part)) for part in (slice(1, None), slice(-1)))
    return apply_ufunc(np.not_equal if a.dtype == bool else np.subtract, later, earlier)


@varying_rule(np.concatenate)
def concatenate(arrays: Any, axis: int = 0) -> Any:
    parts = [as_array(part).frozen() for part in arrays]
    dtype, axis, shape = common_dtype(*parts), axis % parts[0].ndim, list(parts[0].shape)
    starts: list[affine.Index] = [0]
    for part in parts:
        starts.append(starts[-1] + length_of(part.shape[axis]))
    total = starts.pop()
    limit = int(min(affine.highest(total), sum(limit_of(part.shape[axis]) for part in parts)))
    shape[axis] = total if isinstance(total, int) else Varying(total, limit)

    def compute(window: Window) -> Any:
        span, result = window[axis], None
        positions = span.positions().reshape(-1, *[1] * (len(shape) - axis - 1))
        for part, start in zip(parts, starts, strict=True):
            shifted = Span(span.start - start, span.step, span.width, False)
            data = cast(part.read([*window[:axis], shifted, *window[axis + 1 :]]), dtype)
            result = data if result is None else jnp.where(positions >= affine.emit(start), data, result)
        return result

    return formula(shape, dtype, compute, parts)


@varying_rule(np.stack)
def stack(arrays: Any, axis: int = 0) -> Any:
    order: list[int | None] = list(range(as_array(arrays[0]).ndim))
    order.insert(axis % (len(order) + 1), None)
    return concatenate([as_array(part).rearranged(order) for part in arrays], axis)


def _with_axes(part: Any, count: int) -> Array:
    array = as_array(part)
    return array.rearranged([*[None] * (count - array.ndim), *range(array.ndim)])


rule(np.argwhere)(lambda a: stack(nonzero(as_array(a)), 1))
varying_rule(np.append)(lambda arr, values: concatenate([ravel(arr), ravel(values)]))
varying_rule(np.vstack)(lambda tup: concatenate([_with_axes(part, 2) for part in tup]))
varying_rule(np.hstack)(
    lambda tup: concatenate([_with_axes(p, 1) for p in tup], int(as_array(tup[0]).ndim > 1))
)


@varying_rule(np.column_stack)
def column_stack(tup: Any) -> Any:
    return concatenate([p.rearranged([0, None]) if p.ndim == 1 else p for p in map(as_array, tup)], 1)


@varying_rule(np.searchsorted)
def searchsorted(a: Array, v: Any, side: str = "left") -> Any:
    edges, length = _extended(a), affine.emit(length_of(as_array(a).shape[0]))
    return combine(lambda x: jnp.minimum(cast(jnp.searchsorted(edges, x, side), np.int64), length), [v])


@varying_rule(np.interp)
def interp(x: Any, xp: Any, fp: Any) -> Any:
    knots, heights = as_array(xp), as_array(fp)
    if knots.varies != heights.varies or heights.dtype.kind == "c":
        return NotImplemented
    places, values = (cast(_extended(part), float) for part in (knots, heights))
    if len(places) != len(values):
        return NotImplemented
    return combine(lambda points: jnp.interp(cast(points, float), places, values), [x])


def _extended(vector: Any) -> Any:
    """Its last element fills the padding, which keeps a sorted vector sorted."""
    array = as_array(vector)
    data = array.read(packed_window_of(array.shape))
    if not array.varies:
        return data
    last = affine.emit(length_of(array.shape[0]) - 1)
    return jnp.take(data, jnp.minimum(jnp.arange(len(data)), last), mode="clip")


def _on_dtypes(function: Any, *values: Any) -> Any:
    """A question that only the dtypes and ranks of its arguments answer."""
    samples = [
        np.ones((1,) * v.ndim, v.dtype)
        if isinstance(v, Array)
        else v.dtype.type(1)
        if isinstance(v, Scalar)
        else v
        for v in values
    ]
    return function(*samples)


for _question in (np.result_type, np.iscomplexobj, np.isrealobj, np.isscalar, np.finfo, np.iinfo):
    rule(_question)(partial(_on_dtypes, _question))

"""Reductions over varying lengths, and counting functions whose result's length depends on the data."""

import math
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np

from pybench.runners.adapters.jax.translator import affine, blocks
from pybench.runners.adapters.jax.translator.assumptions import ROOM, assume
from pybench.runners.adapters.jax.translator.elementwise import converted, short_axis
from pybench.runners.adapters.jax.translator.geometry import (
    Span,
    Varying,
    length_of,
    limit_of,
    packed_window_of,
    validity,
    window_of,
)
from pybench.runners.adapters.jax.translator.indexing import get_item, update_at
from pybench.runners.adapters.jax.translator.library.creation import full
from pybench.runners.adapters.jax.translator.library.dispatch import call
from pybench.runners.adapters.jax.translator.library.registry import rule, varying_rule
from pybench.runners.adapters.jax.translator.library.views import ravel
from pybench.runners.adapters.jax.translator.reductions import identity_of, reduce
from pybench.runners.adapters.jax.translator.storage import Dense
from pybench.runners.adapters.jax.translator.tracing import DATA, current
from pybench.runners.adapters.jax.translator.ufuncs import apply_ufunc
from pybench.runners.adapters.jax.translator.values import (
    Array,
    Scalar,
    as_array,
    as_int,
    cast,
    data_of,
    from_index,
    is_known,
)

_MOST_REPEATS = 64  # on average


def _total(ufunc: np.ufunc, a: Any, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Any:
    return reduce(ufunc, as_array(a), axis, dtype, keepdims)


def _extreme(ufunc: np.ufunc, a: Any, axis: Any = None, keepdims: bool = False, initial: Any = None) -> Any:
    result = _total(ufunc, a, axis, None, keepdims)
    return result if initial is None else apply_ufunc(ufunc, result, converted(initial, as_array(a).dtype))


varying_rule(np.sum)(partial(_total, np.add))
varying_rule(np.prod)(partial(_total, np.multiply))
varying_rule(np.all)(partial(_total, np.logical_and))
varying_rule(np.any)(partial(_total, np.logical_or))
varying_rule(np.max, np.amax)(partial(_extreme, np.maximum))
varying_rule(np.min, np.amin)(partial(_extreme, np.minimum))


@rule(np.count_nonzero)
def count_nonzero(a: Any) -> Any:
    """With its bounds, so that it can be the length of an array."""
    array = as_array(a)
    if not array.ndim or is_known(array):
        return NotImplemented
    size = math.prod(map(limit_of, array.shape))
    count = reduce(np.add, converted(array, bool), None, np.int32 if size < 2**31 else None)
    return from_index(affine.up_to(size, cast(data_of(count), np.int64)), weak=False)


@rule(np.sum)
def _sum_of_flags(a: Any) -> Any:
    return count_nonzero(a) if isinstance(a, Array) and a.dtype == bool and a.ndim else NotImplemented


def _place_of_extreme(ufunc: np.ufunc, a: Array, axis: int | None = None) -> Any:
    array, along = (ravel(a), 0) if axis is None else (a, axis % a.ndim)
    window, extent, array = window_of(array.shape), array.shape[along], array.frozen()

    def search(span: Span) -> Any:
        window[along] = span
        data, valid = array.read(window), validity(array.shape, window)
        data = data if valid is None else jnp.where(valid, data, identity_of(ufunc, array.dtype))
        found = jnp.argmax(data, along) if ufunc is np.maximum else jnp.argmin(data, along)
        return jnp.maximum(found + affine.emit(span.start), 0)  # padding wins a tie with the first element

    short = short_axis([extent])
    found = blocks.with_enough_width(short[1], search) if short else search(window[along])
    if array.ndim > 1:
        return Array.padded(found, [e for i, e in enumerate(array.shape) if i != along])
    return Scalar(found, False, DATA, affine.up_to(length_of(extent) - 1, found))


varying_rule(np.argmax)(partial(_place_of_extreme, np.maximum))
varying_rule(np.argmin)(partial(_place_of_extreme, np.minimum))


@varying_rule(np.argsort)
def argsort(a: Array, axis: int = -1, kind: Any = None) -> Any:
    window = packed_window_of(a.shape)
    data = a.read(window)
    is_padding = ~jnp.broadcast_to(validity(a.shape, window), data.shape)
    return Array.of(Dense(jnp.lexsort((data, is_padding), axis=axis)), a.shape)


@rule(np.sort)
def sort(a: Any, axis: int | None = -1, kind: Any = None, *, stable: Any = None) -> Any:
    array, along = (ravel(a), 0) if axis is None else (as_array(a), axis)
    if is_known(array):
        return NotImplemented
    data = array.filled(identity_of(np.fmin, array.dtype))
    if array.dtype.kind != "f":
        return Array.of(Dense(jnp.sort(data, along)), array.shape)
    # XLA sorts integers five times as fast. A negative float's other bits count the wrong way.
    current().note("floats are sorted by their bits")
    integers = np.iinfo(f"i{array.dtype.itemsize}")

    def flipped(bits: Any) -> Any:
        return jnp.where(bits < 0, bits ^ integers.max, bits)

    keys = flipped(jnp.where(jnp.isnan(data), np.nan, data).view(integers.dtype))
    return Array.of(Dense(flipped(jnp.sort(keys, along)).view(array.dtype)), array.shape)


@rule(np.repeat)
def repeat(a: Any, repeats: Any, axis: int | None = None) -> Any:
    """With counts from the data, as in expanding the rows of a sparse matrix."""
    if not isinstance(repeats, Array) or is_known(repeats) or repeats.shape in ((), (1,)):
        return NotImplemented
    counts = repeats.filled(0)
    total, room = jnp.sum(counts, dtype=np.int64), max(ROOM, _MOST_REPEATS * len(counts))
    assume(total <= room, f"np.repeat makes more than the {room:,} items set aside. Write it as a loop")
    sources = jnp.repeat(jnp.arange(len(counts)), counts, total_repeat_length=room)
    length = Varying(affine.up_to(room, total), room)
    return call(np.take, [a, Array.of(Dense(sources), [length]), axis], {})


@rule(np.bincount)
def bincount(x: Any, weights: Any = None, minlength: Any = 0) -> Any:
    """XLA needs the number of bins beforehand, and NumPy takes it from the largest value."""
    array, bins = as_array(x), as_int(minlength, "minlength")
    if is_known(array) and weights is None:
        return NotImplemented
    largest = int(np.iinfo(array.dtype).max) + 1 if array.dtype.kind != "b" else 2
    limit = bins or min(largest, max(ROOM, window_of(array.shape)[0].width))
    needed = cast(data_of(reduce(np.maximum, array)), np.int64) + 1
    assume(needed <= limit, "np.bincount met a value beyond the bins set aside. Give a larger minlength")
    counts = full(limit, 0, np.int64 if weights is None else np.float64)
    update_at(counts, converted(array, np.int64), 1 if weights is None else weights, "add")
    return counts if bins else get_item(counts, slice(from_index(affine.up_to(limit, needed))))

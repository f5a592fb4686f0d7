"""np.unique and np.delete, whose results have a length that the data decide."""

from typing import Any

import jax.numpy as jnp
import numpy as np

from pybench.runners.adapters.jax.translator.affine import Symbol, emit, from_the_end
from pybench.runners.adapters.jax.translator.elementwise import combine
from pybench.runners.adapters.jax.translator.geometry import Varying, length_of, packed_window_of, validity
from pybench.runners.adapters.jax.translator.library.creation import counting
from pybench.runners.adapters.jax.translator.library.dispatch import call
from pybench.runners.adapters.jax.translator.library.registry import rule
from pybench.runners.adapters.jax.translator.library.shared import written_out
from pybench.runners.adapters.jax.translator.library.views import ravel, reshape
from pybench.runners.adapters.jax.translator.storage import Dense
from pybench.runners.adapters.jax.translator.tracing import DATA
from pybench.runners.adapters.jax.translator.values import (
    Array,
    Scalar,
    as_array,
    as_index,
    is_known,
)
from pybench.runners.compiler.trees import leaves_of


@rule(np.unique)
def unique(
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
) -> Any:
    array = as_array(ar)
    if is_known(array):
        return NotImplemented
    items = ravel(array) if axis is None else array
    along = (axis or 0) % items.ndim
    shape = list(items.shape if items.ndim == 1 else items.fixed_shape)
    window = packed_window_of(shape)
    data, valid = items.read(window), validity(shape, window)
    data, room = data if valid is None else jnp.where(valid, data, data[0]), data.shape[along]
    values, index, inverse, counts = jnp.unique(
        data, True, True, True, along if items.ndim > 1 else None, size=room
    )
    if valid is not None:  # the padding repeats the first element
        counts = counts.at[inverse[0]].subtract(jnp.sum(~valid))
    inverse = Array.of(Dense(inverse.ravel()), [shape[along]])
    shape[along] = count = Varying(Symbol(jnp.sum(counts > 0), DATA, (0,), (room,)).index, room)
    results = [Array.of(Dense(values), shape), *[Array.of(Dense(index), [count])] * return_index]
    if return_inverse:
        results.append(reshape(inverse, array.fixed_shape) if array.ndim > items.ndim else inverse)
    results += [Array.of(Dense(counts), [count])] * return_counts
    return tuple(results) if len(results) > 1 else results[0]


@rule(np.delete)
def delete(arr: Any, obj: Any, axis: int | None = None) -> Any:
    """Without one element, the length is known although its place is not."""
    array = ravel(arr) if axis is None else as_array(arr)
    if all(map(is_known, leaves_of(obj))) and not array.varies:
        return NotImplemented
    if not isinstance(obj, Scalar | int | np.integer):
        return written_out("np.delete", [array, obj, axis or 0], {})
    length = length_of(array.shape[axis or 0])
    gap = emit(from_the_end(as_index(obj), length))
    kept = combine(lambda place: place + (place >= gap), [counting(length - 1)])
    return call(np.take, [array, kept, axis or 0], {})

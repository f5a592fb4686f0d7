"""np.unique and np.delete, whose results have a length that the data decide."""

import itertools
from typing import Any

import jax.numpy as jnp
import numpy as np

from pybench.runners.adapters.jax.translator.affine import emit, from_the_end, up_to
from pybench.runners.adapters.jax.translator.elementwise import combine
from pybench.runners.adapters.jax.translator.geometry import Extent, Varying, length_of
from pybench.runners.adapters.jax.translator.library.creation import counting
from pybench.runners.adapters.jax.translator.library.dispatch import call
from pybench.runners.adapters.jax.translator.library.registry import rule
from pybench.runners.adapters.jax.translator.library.shared import written_out
from pybench.runners.adapters.jax.translator.library.views import ravel
from pybench.runners.adapters.jax.translator.storage import Dense
from pybench.runners.adapters.jax.translator.values import (
    Array,
    Scalar,
    as_array,
    as_index,
    is_known,
    new_array,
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
    array, wanted = as_array(ar), (return_index, return_inverse, return_counts)
    if is_known(array):
        return NotImplemented
    if axis is None or array.ndim == 1:
        return written_out("np.unique", [array, *wanted], {})
    room = array.fixed_shape[axis]
    values, index, inverse, counts = jnp.unique(array.read(), True, True, True, axis, size=room)
    shape: list[Extent] = list(array.fixed_shape)
    shape[axis] = count = Varying(up_to(room, jnp.sum(counts > 0)), room)
    others = Array.of(Dense(index), [count]), new_array(inverse.ravel()), Array.of(Dense(counts), [count])
    distinct = Array.of(Dense(values), shape)
    return (distinct, *itertools.compress(others, wanted)) if any(wanted) else distinct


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

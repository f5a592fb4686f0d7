"""Functions that write to an argument."""

from typing import Any

import jax.numpy as jnp
import numpy as np

from pybench.runners.adapters.jax.translator.elementwise import assign, combine
from pybench.runners.adapters.jax.translator.indexing import set_item
from pybench.runners.adapters.jax.translator.library.registry import rule
from pybench.runners.adapters.jax.translator.library.views import lens
from pybench.runners.adapters.jax.translator.values import Array, as_array, cast, data_of, new_array, shape_of


@rule(np.copyto)
def copyto(dst: Array, src: Any, casting: str = "same_kind", where: Any = True) -> None:
    dtype = dst.dtype
    assign(
        dst,
        src if where is True else combine(lambda m, a, b: jnp.where(m, cast(a, dtype), b), [where, src, dst]),
    )


@rule(np.fill_diagonal)
def fill_diagonal(a: Array, val: Any) -> None:
    length = min(a.fixed_shape)
    set_item(a, (new_array(jnp.arange(length)),) * a.ndim, _repeated(val, (length,)))


@rule(np.putmask)
def putmask(a: Array, mask: Any, values: Any) -> None:
    copyto(a, _repeated(values, a.fixed_shape), where=mask)


@rule(np.place)
def place(arr: Array, mask: Any, vals: Any) -> None:
    chosen, values = data_of(mask), jnp.ravel(data_of(vals))
    ranks = (jnp.cumsum(jnp.ravel(chosen)) - 1) % values.size
    copyto(arr, new_array(values[ranks].reshape(arr.fixed_shape)), where=mask)


@rule(np.put)
def put(a: Array, ind: Any, v: Any) -> None:
    set_item(flat(a), ind, _repeated(v, as_array(ind).fixed_shape))


@rule(np.put_along_axis)
def put_along_axis(arr: Array, indices: Array, values: Any, axis: int) -> None:
    key = list(map(new_array, jnp.indices(arr.fixed_shape, sparse=True)))
    key[axis] = indices
    set_item(arr, tuple(key), values)


def _repeated(values: Any, shape: tuple[int, ...]) -> Any:
    return new_array(jnp.resize(data_of(values), shape)) if shape_of(values) else values


def flat(array: Array) -> Array:
    """`array.flat`, which writes through even where `ravel` would copy."""
    shape = array.fixed_shape
    return lens(array, lambda data: data.reshape(-1), lambda data: data.reshape(shape))

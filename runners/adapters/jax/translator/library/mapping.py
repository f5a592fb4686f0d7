"""Functions that apply one of the kernel's own functions to each element or row."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import jaxpr_as_fun

from pybench.runners.adapters.jax.translator.control.staging import stage
from pybench.runners.adapters.jax.translator.library.dispatch import call
from pybench.runners.adapters.jax.translator.library.registry import rule, takes_traced_values
from pybench.runners.adapters.jax.translator.tracing import DATA, Region, Untranslatable, next_serial
from pybench.runners.adapters.jax.translator.values import as_array, cast, data_of, new_array, wrap


def mapped_over(function: Callable[..., Any], arrays: list[Any], axes: int) -> Any:
    """`function` of the items that lie beyond the first `axes` axes."""
    types = [jax.ShapeDtypeStruct(array.shape[axes:], array.dtype) for array in arrays]
    region = Region(next_serial(), DATA, is_loop=True, trips=np.inf)
    code = stage(lambda *items: [data_of(call(function, list(map(wrap, items)), {}))], region, types)
    if code.written or code.spoiled:
        raise Untranslatable("the function writes to an array outside itself. Write this as a loop")
    mapped = jaxpr_as_fun(code.jaxpr)
    for _ in range(axes):
        mapped = jax.vmap(mapped)
    return mapped(*arrays)[0]


@rule(np.apply_along_axis)
def apply_along_axis(func1d: Callable[..., Any], axis: int, arr: Any) -> Any:
    data = jnp.moveaxis(as_array(arr).read(), axis, -1)
    others = data.ndim - 1
    result, axis = mapped_over(func1d, [data], others), axis % data.ndim
    return new_array(
        jnp.moveaxis(result, range(others, result.ndim), range(axis, axis + result.ndim - others))
    )


@rule(np.vectorize)
def vectorize(pyfunc: Callable[..., Any], otypes: Any = None) -> Any:
    return partial(_each_element, pyfunc, otypes)


@takes_traced_values
def _each_element(function: Callable[..., Any], otypes: Any, *operands: Any) -> Any:
    arrays = jnp.broadcast_arrays(*map(data_of, operands))
    result = mapped_over(function, list(arrays), arrays[0].ndim)
    return new_array(cast(result, otypes[0]) if otypes else result)

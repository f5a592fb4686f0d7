"""Matrix and tensor products."""

import string
from typing import Any

import jax.numpy as jnp
import numpy as np

from pybench.runners.adapters.jax.translator.library import matrices
from pybench.runners.adapters.jax.translator.library.registry import rule, varying_rule
from pybench.runners.adapters.jax.translator.library.views import lens
from pybench.runners.adapters.jax.translator.reductions import matrix_product
from pybench.runners.adapters.jax.translator.ufuncs import apply_ufunc
from pybench.runners.adapters.jax.translator.values import (
    Array,
    as_array,
    cast,
    common_dtype,
    data_of,
    is_known,
    shape_of,
    wrap,
)


@rule(np.matmul)
def matmul(a: Any, b: Any) -> Any:
    left, right = as_array(a), as_array(b)
    if is_known(left) and is_known(right):
        return NotImplemented
    if (left.varies or right.varies) and max(left.ndim, right.ndim) > 2:
        batch = string.ascii_uppercase[: max(left.ndim, right.ndim) - 2]
        ours, theirs = (batch + "ij")[-left.ndim :], (batch + "jk")[-right.ndim :] if right.ndim > 1 else "j"
        wanted = batch + "i" * (left.ndim > 1) + "k" * (right.ndim > 1)
        return matrices.einsum(f"{ours},{theirs}->{wanted}", left, right)
    if left.varies or right.varies:
        return matrix_product(left, right)
    dtype = common_dtype(left, right)
    return wrap(jnp.matmul(cast(left.read(), dtype), cast(right.read(), dtype)))


@varying_rule(np.dot)
def dot(a: Any, b: Any) -> Any:
    if len(shape_of(b)) > 2 and shape_of(a):
        return matrices.tensordot(a, b, (-1, -2))
    return matmul(a, b) if shape_of(a) and shape_of(b) else apply_ufunc(np.multiply, a, b)


@rule(np.einsum)
def einsum(subscripts: str, *operands: Any, optimize: Any = False) -> Any:
    if not isinstance(subscripts, str):
        return NotImplemented
    if len(operands) == 1 and (view := _einsum_view(subscripts, as_array(operands[0]))) is not None:
        return view
    dtype = common_dtype(*map(as_array, operands))
    return wrap(jnp.einsum(subscripts, *(cast(data_of(operand), dtype) for operand in operands)))


def _einsum_view(subscripts: str, array: Array) -> Array | None:
    """With nothing to sum, as in "ii->i", NumPy gives a view that can be written to."""
    probe = np.ones((2,) * array.ndim)
    if not np.shares_memory(np.einsum(subscripts, probe), probe):
        return None

    def put(values: Any) -> Any:
        data = jnp.asarray(array.read())
        places = jnp.einsum(subscripts, jnp.arange(data.size).reshape(data.shape))
        return data.ravel().at[places].set(values).reshape(data.shape)

    return lens(array, lambda data: cast(jnp.einsum(subscripts, data), array.dtype), put)

"""Matrix and tensor products."""

import math
import string
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from pybench.runners.adapters.jax.translator.elementwise import key_of
from pybench.runners.adapters.jax.translator.library import matrices
from pybench.runners.adapters.jax.translator.library.registry import rule
from pybench.runners.adapters.jax.translator.library.views import lens
from pybench.runners.adapters.jax.translator.reductions import matrix_product
from pybench.runners.adapters.jax.translator.tracing import current
from pybench.runners.adapters.jax.translator.ufuncs import apply_ufunc
from pybench.runners.adapters.jax.translator.values import (
    Array,
    as_array,
    cast,
    common_dtype,
    data_of,
    is_known,
    new_array,
    shape_of,
    wrap,
)
from pybench.runners.compiler.analyses.dtypes import DType

_SMALLEST_SCALED = 2**12  # elements; a smaller matrix stays in the cache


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
    dtype, scales = common_dtype(left, right), list[Any]()
    (first, is_turned), (second, is_other_turned) = (_as_stored(x, dtype, scales) for x in (left, right))
    if right.ndim > 2:
        product = jnp.matmul(first.T if is_turned else first, second)
    else:
        if is_turned != is_other_turned and key_of(left.rearranged(range(left.ndim)[::-1])) == key_of(right):
            second = first  # so that a product with its own transpose can be recognised
        axes = ((0 if is_turned else left.ndim - 1,), (int(is_other_turned),))
        product = lax.dot_general(first, second, (axes, ((), ())))
    return wrap(math.prod(scales, start=product))


def _as_stored(array: Array, dtype: DType, scales: list[Any]) -> tuple[Any, bool]:
    """The data, and whether `array` is its transpose. A number that multiplies it goes to `scales`.

    XLA would write out a transposed or scaled matrix, which takes far longer than its product with a vector.
    """
    factors = array.storage.content.factors
    if factors and factors[1].size >= _SMALLEST_SCALED:
        current().note("a factor is moved out of a matrix product")
        scales.append(factors[0])
        array = Array(new_array(factors[1]).storage, array.view)
    dimensions = [axis.dimension or 0 for axis in array.view.axes]
    is_turned = array.ndim == 2 and dimensions[0] > dimensions[1]
    return cast((array.rearranged([1, 0]) if is_turned else array).read(), dtype), is_turned


@rule(np.dot)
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

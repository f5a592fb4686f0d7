"""np.dot, a core operation. It goes to BLAS wherever the dtype and the layout allow."""

import numpy as np

from pybench.runners.adapters.source.library.registry import overrides
from pybench.runners.compiler.library.registry import Value


@overrides("np.dot")
def dot(a: Value, b: Value) -> Value:
    b = np.asarray(b)
    if np.ndim(a) == 0 or np.ndim(b) == 0:
        return a * b
    if a.ndim > 2 or b.ndim > 2:
        return np.tensordot(a, b, ([-1], [max(b.ndim - 2, 0)]))
    dtype = np.result_type(a, b)
    if a.ndim == b.ndim == 1:
        return vector_product(a, b, dtype)
    # With a vector, copying a slice for BLAS would cost more than the product.
    if b.ndim == 1 and is_slice(a):
        out = np.empty(len(a), dtype)
        for i in range(len(a)):
            out[i] = vector_product(a[i], b, dtype)
        return out
    if dtype.kind not in "fc" or (a.ndim == 1 and is_slice(b)):
        return np.einsum("ij,jk" if a.ndim == b.ndim else "ij,j" if a.ndim == 2 else "j,jk", a, b)
    if a.size == 0 or b.size == 0:  # BLAS refuses, and leaves the result unwritten
        return np.zeros(a.shape[:-1] + b.shape[1:], dtype)
    return np.dot(np.ascontiguousarray(a, dtype), np.ascontiguousarray(b, dtype))


def is_slice(a: Value) -> Value:
    """Calls of this are answered by the translator, from what it knows of the layout."""
    return a.base is not None


def vector_product(a: Value, b: Value, dtype: Value) -> Value:
    n, zero = len(a), np.astype(0, np.result_type(dtype, np.float64) if dtype.kind in "fc" else dtype)
    first = second = third = fourth = zero
    for block in range(n // 4):
        first += a[4 * block] * b[4 * block]
        second += a[4 * block + 1] * b[4 * block + 1]
        third += a[4 * block + 2] * b[4 * block + 2]
        fourth += a[4 * block + 3] * b[4 * block + 3]
    for i in range(n // 4 * 4, n):
        first += a[i] * b[i]
    return np.astype((first + second) + (third + fourth), dtype)

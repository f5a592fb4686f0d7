"""Matrix and tensor products. They go to BLAS wherever the dtype allows."""

import math
from dataclasses import replace

import numpy as np

from pybench.runners.adapters.source.library.arithmetic import typed_as
from pybench.runners.adapters.source.library.registry import Native, Value, replaces
from pybench.runners.adapters.source.value_types import Array


def _has_scalar(given: Value) -> bool:
    return not all(isinstance(found, Array) for found in given.values())


_BLAS = Native("a b", "fc", ranks=[1, 2], narrow=True, unless=_has_scalar)


@replaces("np.dot", numba=_BLAS, pythran=replace(_BLAS, layouts=["plain", "lazy"]))
def dot(a: Value, b: Value) -> Value:
    b = np.asarray(b)
    if np.ndim(a) == 0 or np.ndim(b) == 0:
        return a * b
    if a.ndim > 2 or b.ndim > 2:
        return tensordot(a, b, ([-1], [max(b.ndim - 2, 0)]))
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
    n, zero = len(a), typed_as(0, np.result_type(dtype, np.float64) if dtype.kind in "fc" else dtype)
    first = second = third = fourth = zero
    for block in range(n // 4):
        first += a[4 * block] * b[4 * block]
        second += a[4 * block + 1] * b[4 * block + 1]
        third += a[4 * block + 2] * b[4 * block + 2]
        fourth += a[4 * block + 3] * b[4 * block + 3]
    for i in range(n // 4 * 4, n):
        first += a[i] * b[i]
    return np.astype((first + second) + (third + fourth), dtype)


@replaces("np.matmul")
def matmul(a: Value, b: Value) -> Value:
    if b.ndim <= 2:
        rows = a.reshape(math.prod(a.shape[:-1]), a.shape[-1])
        return np.dot(rows, b).reshape(a.shape[:-1] + b.shape[1:])
    if a.ndim == 1:
        return np.einsum("j,...jk->...k", a, b)
    lefts, rights = as_stack(a), as_stack(b)
    left_places, right_places = np.broadcast_arrays(stack_places(a), stack_places(b))
    left_order, right_order = left_places.ravel(), right_places.ravel()
    out = np.empty((len(left_order), a.shape[-2], b.shape[-1]), np.result_type(a, b))
    for at in range(len(out)):
        out[at] = np.dot(lefts[left_order[at]], rights[right_order[at]])
    return out.reshape(left_places.shape + out.shape[1:])


def as_stack(a: Value) -> Value:
    return a.reshape(math.prod(a.shape[:-2]), a.shape[-2], a.shape[-1])


def stack_places(a: Value) -> Value:
    return np.arange(math.prod(a.shape[:-2])).reshape(a.shape[:-2] if a.ndim > 2 else (1,))


@replaces("np.tensordot", "np.linalg.tensordot")
def tensordot(a: Value, b: Value, axes: Value = 2) -> Value:
    pair = (tuple(range(-axes, 0)), tuple(range(axes))) if isinstance(axes, int) else axes
    left = [k % a.ndim for k in ((pair[0],) if isinstance(pair[0], int) else pair[0])]
    right = [k % b.ndim for k in ((pair[1],) if isinstance(pair[1], int) else pair[1])]
    left_kept = [k for k in range(a.ndim) if k not in left]
    right_kept = [k for k in range(b.ndim) if k not in right]
    rows, columns = [a.shape[k] for k in left_kept], [b.shape[k] for k in right_kept]
    shared = math.prod([a.shape[k] for k in left])
    first = np.transpose(a, left_kept + left).reshape(math.prod(rows), shared)
    second = np.transpose(b, right + right_kept).reshape(shared, math.prod(columns))
    return np.dot(first, second).reshape(rows + columns)


@replaces("np.inner")
def inner(a: Value, b: Value) -> Value:
    return np.dot(a, b) if b.ndim == 1 else tensordot(a, b, (-1, -1))


@replaces("np.vdot")
def vdot(a: Value, b: Value) -> Value:
    return np.dot(np.conj(a.ravel()) if a.dtype.kind == "c" else a.ravel(), b.ravel())


@replaces("np.vecdot", "np.linalg.vecdot")
def vecdot(a: Value, b: Value, *, axis: Value = -1) -> Value:
    return np.sum(np.conj(a) * b, axis=axis)


@replaces("np.linalg.multi_dot")
def multi_dot(arrays: Value) -> Value:
    return arrays[0] if len(arrays) == 1 else np.dot(multi_dot(arrays[:-1]), arrays[-1])


@replaces("np.outer", "np.linalg.outer", numba=Native("a b", "ifc", narrow=True))
def outer(a: Value, b: Value) -> Value:
    return np.ravel(a)[:, None] * np.ravel(b)


@replaces("ufunc.outer")
def ufunc_outer(op: Value, a: Value, b: Value) -> Value:
    return op(np.asarray(a)[(...,) + (None,) * np.ndim(b)], np.asarray(b))


@replaces("np.kron")
def kron(a: Value, b: Value) -> Value:
    assert a.ndim == b.ndim
    blocks = a[(slice(None), None) * a.ndim] * b[(None, slice(None)) * b.ndim]
    return blocks.reshape([a.shape[k] * b.shape[k] for k in range(a.ndim)])


@replaces("np.cross", "np.linalg.cross", numba=Native("a b", "f"))
def cross(a: Value, b: Value, *, axis: Value = -1) -> Value:
    u, v = np.moveaxis(a, axis, -1), np.moveaxis(np.asarray(b), axis, -1)
    parts = [u[..., i] * v[..., j] - u[..., j] * v[..., i] for i, j in ((1, 2), (2, 0), (0, 1))]
    return np.stack(parts, axis)

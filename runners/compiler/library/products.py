"""Matrix and tensor products, by way of np.dot."""

import math

import numpy as np

from pybench.runners.compiler.library.axes import as_stack, axes_of
from pybench.runners.compiler.library.registry import Value, implements


@implements("np.matmul")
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


def stack_places(a: Value) -> Value:
    return np.arange(math.prod(a.shape[:-2])).reshape(a.shape[:-2] if a.ndim > 2 else (1,))


@implements("np.tensordot", "np.linalg.tensordot")
def tensordot(a: Value, b: Value, axes: Value = 2) -> Value:
    pair = (tuple(range(-axes, 0)), tuple(range(axes))) if isinstance(axes, int) else axes
    left, right = axes_of(a, pair[0]), axes_of(b, pair[1])
    left_kept = [k for k in axes_of(a, None) if k not in left]
    right_kept = [k for k in axes_of(b, None) if k not in right]
    rows, columns = [a.shape[k] for k in left_kept], [b.shape[k] for k in right_kept]
    shared = math.prod([a.shape[k] for k in left])
    first = np.transpose(a, (*left_kept, *left)).reshape(math.prod(rows), shared)
    second = np.transpose(b, (*right, *right_kept)).reshape(shared, math.prod(columns))
    return np.dot(first, second).reshape((*rows, *columns))[()]


@implements("np.inner")
def inner(a: Value, b: Value) -> Value:
    return np.dot(a, b) if np.ndim(a) == 0 or np.ndim(b) < 2 else np.tensordot(a, b, (-1, -1))


@implements("np.vdot")
def vdot(a: Value, b: Value) -> Value:
    return np.dot(np.conj(np.ravel(a)) if np.iscomplexobj(a) else np.ravel(a), np.ravel(b))


@implements("np.vecdot", "np.linalg.vecdot")
def vecdot(x1: Value, x2: Value, *, axis: Value = -1) -> Value:
    return np.sum((np.conj(x1) if np.iscomplexobj(x1) else x1) * x2, axis, np.result_type(x1, x2))


@implements("np.linalg.multi_dot")
def multi_dot(arrays: Value) -> Value:
    return arrays[0] if len(arrays) == 1 else np.dot(multi_dot(arrays[:-1]), arrays[-1])


@implements("np.outer", "np.linalg.outer")
def outer(a: Value, b: Value) -> Value:
    return np.ravel(a)[:, None] * np.ravel(b)


@implements("ufunc.outer")
def ufunc_outer(op: Value, a: Value, b: Value) -> Value:
    return op(np.asarray(a)[(...,) + (None,) * np.ndim(b)], np.asarray(b))


@implements("np.kron")
def kron(a: Value, b: Value) -> Value:
    if a.ndim != b.ndim:
        return kron(a[None], b) if a.ndim < b.ndim else kron(a, b[None])
    blocks = a[(slice(None), None) * a.ndim] * b[(None, slice(None)) * b.ndim]
    return blocks.reshape([m * n for m, n in zip(a.shape, b.shape, strict=True)])


@implements("np.cross", "np.linalg.cross")
def cross(a: Value, b: Value, *, axis: Value = -1) -> Value:
    u, v = np.moveaxis(np.asarray(a), axis, -1), np.moveaxis(np.asarray(b), axis, -1)
    assert u.shape[-1] == 3 and v.shape[-1] == 3, "np.cross needs vectors of three. Write the components out"
    parts = [u[..., i] * v[..., j] - u[..., j] * v[..., i] for i, j in ((1, 2), (2, 0), (0, 1))]
    return np.stack(parts, axis)

"""Norms, inverses and least squares, by way of the factorisations."""

import numpy as np

from pybench.runners.compiler.library.axes import as_tuple, inexact, squared_modulus
from pybench.runners.compiler.library.registry import Value, implements


@implements("np.linalg.norm")
def norm(x: Value, ord: Value = None, axis: Value = None, keepdims: Value = False) -> Value:
    is_matrix = len(as_tuple(axis)) == 2 or (axis is None and np.ndim(x) == 2)
    if ord is None or ord == "fro" or (ord == 2 and not is_matrix):
        return np.sqrt(np.sum(squared_modulus(np.asarray(x, inexact(x))), axis, keepdims=keepdims))
    if is_matrix:
        if axis is not None or keepdims or ord not in (1, 2, np.inf):
            raise NotImplementedError("this matrix norm cannot be compiled. Write it with abs, sum and max")
        if ord == 2:
            return svdvals(x)[0]
        return np.max(np.sum(np.abs(np.asarray(x, inexact(x))), 0 if ord == 1 else 1))
    return _vector_norm(np.abs(np.asarray(x, inexact(x))), ord, axis, keepdims)


def _vector_norm(sizes: Value, ord: Value, axis: Value, keepdims: Value) -> Value:
    if ord in (np.inf, -np.inf):
        return np.max(sizes, axis, keepdims=keepdims) if ord > 0 else np.min(sizes, axis, keepdims=keepdims)
    if ord in (0, 1):
        return np.sum(sizes if ord else sizes != 0, axis, sizes.dtype, keepdims=keepdims)
    return np.sum(sizes**ord, axis, keepdims=keepdims) ** (1 / ord)


@implements("np.linalg.inv")
def inv(a: Value) -> Value:
    return np.linalg.solve(a, np.eye(a.shape[-1], dtype=inexact(a)))


@implements("np.linalg.matrix_power")
def matrix_power(a: Value, n: Value) -> Value:
    assert a.dtype.kind in "fc" or n >= 0, "a negative power needs a matrix of floats. Convert it"
    square = np.linalg.inv(a) if a.dtype.kind in "fc" and n < 0 else np.copy(a)
    power, remaining = np.eye(len(a), dtype=a.dtype), abs(n)
    while remaining > 0:
        if remaining & 1:
            power[:] = power @ square
        remaining >>= 1
        if remaining > 0:
            square[:] = square @ square
    return power


@implements("np.linalg.svdvals")
def svdvals(x: Value) -> Value:
    return np.linalg.svd(x, compute_uv=False)


@implements("np.linalg.cond")
def cond(x: Value) -> Value:
    values = svdvals(x)
    return values[..., 0] / values[..., -1]


@implements("np.linalg.matrix_rank")
def matrix_rank(A: Value) -> Value:
    values = svdvals(A)
    return np.sum(values > values[0] * max(A.shape) * np.finfo(values.dtype).eps)


def thin_svd(a: Value) -> Value:
    """For uses that the signs of the vectors do not change."""
    return np.linalg.svd(np.asarray(a, inexact(a)), False)


def _adjoint(m: Value) -> Value:
    return np.conj(m).T if np.iscomplexobj(m) else m.T


@implements("np.linalg.pinv")
def pinv(a: Value, rcond: Value = 1e-15) -> Value:
    u, s, vt = thin_svd(a)
    return _adjoint(vt) @ (np.where(s > rcond * s[0], 1 / s, 0)[:, None] * _adjoint(u))


@implements("np.linalg.lstsq")
def lstsq(a: Value, b: Value, rcond: Value = None) -> Value:
    u, s, vt = thin_svd(a)
    rows, columns = a.shape
    least = float(np.finfo(s.dtype).eps)
    kept = s > (least * max(rows, columns) if rcond is None else rcond if rcond >= 0 else least) * s[0]
    weights = np.where(kept, 1 / s, 0)
    solution = _adjoint(vt) @ ((weights if b.ndim == 1 else weights[:, None]) * (_adjoint(u) @ b))
    residuals, rank = np.atleast_1d(np.sum(squared_modulus(b - a @ solution), 0)), np.sum(kept)
    return solution, residuals[: len(residuals) * (rank == columns and rows > columns)], np.int32(rank), s

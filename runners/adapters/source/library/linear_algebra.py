"""np.dot and the factorisations, by way of BLAS and LAPACK wherever the dtype allows.

A routine's body says what it does, and is what runs where that library is missing.
"""

import numpy as np

from pybench.runners.adapters.source.library.registry import overrides, own, routine
from pybench.runners.compiler.library.axes import inexact
from pybench.runners.compiler.library.factorisations import cholesky, eliminate, qr, solve
from pybench.runners.compiler.library.registry import Value
from pybench.runners.compiler.library.spectra import eigvalsh, svd, thin_svd_by_rotations


@overrides("np.dot")
def dot(a: Value, b: Value) -> Value:
    b = np.asarray(b)
    if np.ndim(a) == 0 or np.ndim(b) == 0:
        return a * b
    if a.ndim > 2 or b.ndim > 2:
        return np.tensordot(a, b, ([-1], [max(b.ndim - 2, 0)]))
    dtype = np.result_type(a, b)
    if a.ndim == b.ndim == 1:
        return np.sum(a * b, None, dtype)
    if dtype.kind not in "fc":
        return np.einsum("ij,jk" if a.ndim == b.ndim else "ij,j" if a.ndim == 2 else "j,jk", a, b)
    if a.size == 0 or b.size == 0:  # BLAS refuses, and leaves the result unwritten
        return np.zeros(a.shape[:-1] + b.shape[1:], dtype)
    if a.ndim == b.ndim:
        return own(np.dot, np.ascontiguousarray(a, dtype), np.ascontiguousarray(b, dtype))
    # With a vector, copying a slice of a matrix would cost more than the product.
    matrix, vector = (a, b) if a.ndim == 2 else (b, a)
    out = np.empty(matrix.shape[2 - a.ndim], dtype)
    gemv(np.asarray(matrix, dtype), np.ascontiguousarray(vector, dtype), out, a.ndim == 1)
    return out


@routine
def gemv(matrix: Value, vector: Value, out: Value, from_the_left: Value) -> None:
    out[:] = np.einsum("j,jk", vector, matrix) if from_the_left else np.einsum("ij,j", matrix, vector)


def gram(a: Value, of_rows: Value) -> Value:
    out = np.zeros((a.shape[1 - of_rows],) * 2, a.dtype)
    syrk(np.ascontiguousarray(a), out, of_rows)
    return out


@routine
def syrk(a: Value, out: Value, of_rows: Value) -> None:
    out[:] = np.einsum("ik,jk", a, a) if of_rows else np.einsum("ki,kj", a, a)


routine(eliminate)


def lapack_solve(a: Value, b: Value) -> Value:
    x = np.copy(b)
    gesv(np.copy(a), x)
    return x


@routine
def gesv(m: Value, b: Value) -> None:
    b[:] = solve(m, b)


def lapack_cholesky(a: Value) -> Value:
    m = np.copy(a)
    potrf(m)
    return np.tril(m)


@routine
def potrf(m: Value) -> None:
    m[:] = cholesky(m)


def lapack_qr(a: Value) -> Value:
    m, q = np.copy(a), np.empty((len(a), min(a.shape)), a.dtype)
    geqrf(m, q)
    return q, np.triu(m[: min(a.shape)])


@routine
def geqrf(m: Value, q: Value) -> None:
    q[:], m[: min(m.shape)] = qr(m)


def lapack_eigvalsh(a: Value) -> Value:
    values = np.empty(len(a), a.dtype)
    syevd(np.copy(a), values)
    return values


@routine
def syevd(m: Value, values: Value) -> None:
    values[:] = eigvalsh(m)


def lapack_svd(a: Value, vectors: Value = True) -> Value:
    m, rank = np.array(a, inexact(a)), min(a.shape)
    u, s, vt = (
        np.empty((len(m), rank), m.dtype),
        np.empty(rank, m.dtype),
        np.empty((rank, m.shape[1]), m.dtype),
    )
    gesdd(m, u, s, vt, vectors)
    return u, s, vt


def lapack_singular_values(a: Value, full_matrices: Value = True, compute_uv: Value = True) -> Value:
    return svd(a) if compute_uv else lapack_svd(a, False)[1]


@routine
def gesdd(m: Value, u: Value, s: Value, vt: Value, vectors: Value) -> None:
    u[:], s[:], vt[:] = thin_svd_by_rotations(m)

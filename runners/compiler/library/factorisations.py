"""Elimination, Cholesky and QR as loops, for a framework without LAPACK."""

import numpy as np

from pybench.runners.compiler.library.axes import as_stack, inexact
from pybench.runners.compiler.library.registry import Value, implements


def for_each_matrix(function: Value, a: Value) -> Value:
    stack = as_stack(a)
    out = np.array([function(stack[at]) for at in range(len(stack))])
    return out.reshape(a.shape[:-2] + out.shape[1:])


def eliminate(m: Value, n: Value) -> Value:
    """Factorises the first n columns in place, as LAPACK does. Returns the row swapped with each."""
    pivots = np.empty(n, np.int32)
    for k in range(n):
        pivot = k
        for i in range(k + 1, len(m)):
            if _size(m[i, k]) > _size(m[pivot, k]):
                pivot = i
        pivots[k] = pivot
        if pivot != k:
            for j in range(m.shape[1]):
                m[k, j], m[pivot, j] = m[pivot, j], m[k, j]
        for i in range(k + 1, len(m) if m[k, k] != 0 else 0):
            m[i, k] /= m[k, k]
            subtract_multiple(m[i, k + 1 :], m[i, k], m[k, k + 1 :])
    return pivots


def _size(x: Value) -> Value:
    return abs(x.real) + abs(x.imag) if np.iscomplexobj(x) else abs(x)


def _sign_of(pivots: Value) -> Value:
    return 1 - 2 * (int(np.sum(pivots != np.arange(len(pivots)))) % 2)


def subtract_multiple(row: Value, factor: Value, other: Value) -> None:
    for j in range(len(row)):
        row[j] -= factor * other[j]


@implements("np.linalg.solve")
def solve(a: Value, b: Value) -> Value:
    if a.ndim > 2:
        if b.ndim == 1:
            return solve(a, b[:, None])[..., 0]
        shape = (*a.shape[:-2], *b.shape[-2:])
        matrices, sides = as_stack(a), as_stack(b if b.ndim == a.ndim else np.full(shape, b))
        return np.array([np.linalg.solve(matrices[at], sides[at]) for at in range(len(sides))]).reshape(shape)
    n, dtype = len(a), np.result_type(inexact(a), inexact(b))
    m = np.hstack((a.astype(dtype), b.reshape(n, b.size // n).astype(dtype)))
    eliminate(m, n)
    for i in range(n - 1, -1, -1):
        for k in range(i + 1, n):
            subtract_multiple(m[i, n:], m[i, k], m[k, n:])
        for j in range(n, m.shape[1]):
            m[i, j] /= m[i, i]
    return np.copy(m[:, n:]).reshape(b.shape)


@implements("np.linalg.det")
def det(a: Value) -> Value:
    if a.ndim > 2:
        return for_each_matrix(np.linalg.det, a)
    m = np.array(a, inexact(a))
    sign = _sign_of(eliminate(m, len(m)))
    return sign * np.prod(np.diag(m))


@implements("np.linalg.slogdet")
def slogdet(a: Value) -> Value:
    if a.ndim != 2:
        raise NotImplementedError("only one matrix at a time can be compiled. Loop over the stack")
    m = np.array(a, inexact(a))
    sign = _sign_of(eliminate(m, len(m)))
    return sign * np.prod(np.sign(np.diag(m))), np.sum(np.log(np.abs(np.diag(m))))


@implements("np.linalg.cholesky")
def cholesky(a: Value) -> Value:
    if a.ndim > 2:
        return for_each_matrix(np.linalg.cholesky, a)
    out = np.zeros(a.shape, inexact(a))
    for i in range(len(a)):
        for j in range(i + 1):
            rest = a[i, j] - np.vdot(out[j, :j], out[i, :j])
            out[i, j] = np.sqrt(rest.real) if i == j else rest / out[j, j]
    return out


@implements("np.linalg.qr")
def qr(a: Value, mode: Value = "reduced") -> Value:
    """By Householder reflections with LAPACK's choice of signs."""
    if a.ndim != 2 or a.dtype.kind != "f" or mode not in ("reduced", "r"):
        raise NotImplementedError("only the reduced QR of one real matrix can be compiled. Pass one")
    rows, columns = a.shape
    rank, r = min(rows, columns), np.copy(a)
    mirrors = np.zeros((rank, rows), a.dtype)
    for k in range(rank):
        v = np.copy(r[k:, k])
        if np.any(v[1:] != 0):
            v[0] += np.copysign(np.linalg.norm(v), v[0])
            mirrors[k, k:] = v / np.linalg.norm(v)
            reflect(r, mirrors[k], k)
    if mode == "r":
        return np.triu(r[:rank])
    q = np.eye(rows, rank, dtype=a.dtype)
    for k in range(rank - 1, -1, -1):
        reflect(q, mirrors[k], k)
    return q, np.triu(r[:rank])


def reflect(m: Value, v: Value, start: Value) -> None:
    image = np.zeros(m.shape[1] - start, m.dtype)
    for i in range(start, len(m)):
        subtract_multiple(image, -2 * v[i], m[i, start:])
    for i in range(start, len(m)):
        subtract_multiple(m[i, start:], v[i], image)

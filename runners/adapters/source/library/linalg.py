"""Norms and factorisations. Numba has LAPACK for single matrices; Pythran has none."""

import numpy as np

from pybench.runners.adapters.source.library.products import as_stack
from pybench.runners.adapters.source.library.registry import Native, Value, replaces
from pybench.runners.adapters.source.library.statistics import inexact

_LAPACK = Native("a b", "fc", ranks=[1, 2], narrow=True)


@replaces("np.linalg.norm", numba=Native("x", "fc", ranks=[1, 2]))
def norm(x: Value, ord: Value = None, axis: Value = None, keepdims: Value = False) -> Value:
    values = np.asarray(x, inexact(x))
    is_matrix = isinstance(axis, tuple) or (axis is None and x.ndim == 2)
    if ord is None or ord == "fro" or (ord == 2 and not is_matrix):
        squares = values.real**2 + values.imag**2 if x.dtype.kind == "c" else values * values
        return np.sqrt(np.sum(squares, axis, keepdims=keepdims))
    sizes = np.abs(values)
    if is_matrix:
        assert axis is None and not keepdims and ord in (1, 2, np.inf)
        if ord == 2:
            return np.linalg.svdvals(values)[0]
        return np.max(np.sum(sizes, 0 if ord == 1 else 1))
    if ord in (np.inf, -np.inf):
        return np.max(sizes, axis, keepdims=keepdims) if ord > 0 else np.min(sizes, axis, keepdims=keepdims)
    if ord == 0:
        return np.sum(sizes != 0, axis, sizes.dtype, keepdims=keepdims)
    return np.sum(sizes**ord, axis, keepdims=keepdims) ** (1 / ord)


def for_each_matrix(function: Value, a: Value) -> Value:
    stack = as_stack(a)
    out = np.array([function(stack[at]) for at in range(len(stack))])
    return out.reshape(a.shape[:-2] + out.shape[1:])


def eliminate(m: Value, n: Value) -> Value:
    """Makes the first n columns upper triangular, with row pivoting. Returns the permutation's sign."""
    sign = 1
    for k in range(n):
        pivot = k
        for i in range(k + 1, n):
            if abs(m[i, k]) > abs(m[pivot, k]):
                pivot = i
        if pivot != k:
            sign = -sign
            for j in range(m.shape[1]):
                m[k, j], m[pivot, j] = m[pivot, j], m[k, j]
        for i in range(k + 1, n if m[k, k] != 0 else 0):
            subtract_multiple(m[i, k:], m[i, k] / m[k, k], m[k, k:])
    return sign


def subtract_multiple(row: Value, factor: Value, other: Value) -> None:
    for j in range(len(row)):
        row[j] -= factor * other[j]


@replaces("np.linalg.solve", numba=_LAPACK)
def solve(a: Value, b: Value) -> Value:
    if a.ndim > 2:
        assert b.ndim == a.ndim
        matrices, sides = as_stack(a), as_stack(b)
        return np.array([np.linalg.solve(matrices[at], sides[at]) for at in range(len(sides))]).reshape(
            b.shape
        )
    n, dtype = len(a), np.result_type(inexact(a), inexact(b))
    m = np.hstack((a.astype(dtype), b.reshape(n, b.size // n).astype(dtype)))
    eliminate(m, n)
    for i in range(n - 1, -1, -1):
        for k in range(i + 1, n):
            subtract_multiple(m[i, n:], m[i, k], m[k, n:])
        for j in range(n, m.shape[1]):
            m[i, j] /= m[i, i]
    return np.copy(m[:, n:]).reshape(b.shape)


@replaces("np.linalg.inv", numba=_LAPACK)
def inv(a: Value) -> Value:
    return for_each_matrix(np.linalg.inv, a) if a.ndim > 2 else solve(a, np.eye(len(a), dtype=inexact(a)))


@replaces("np.linalg.det", numba=_LAPACK)
def det(a: Value) -> Value:
    if a.ndim > 2:
        return for_each_matrix(np.linalg.det, a)
    m = np.array(a, inexact(a))
    sign = eliminate(m, len(m))
    return sign * np.prod(np.diag(m))


@replaces("np.linalg.slogdet", numba=_LAPACK)
def slogdet(a: Value) -> Value:
    assert a.ndim == 2
    m = np.array(a, inexact(a))
    sign = eliminate(m, len(m))
    return sign * np.prod(np.sign(np.diag(m))), np.sum(np.log(np.abs(np.diag(m))))


@replaces("np.linalg.cholesky", numba=_LAPACK)
def cholesky(a: Value) -> Value:
    if a.ndim > 2:
        return for_each_matrix(np.linalg.cholesky, a)
    out = np.zeros(a.shape, inexact(a))
    for i in range(len(a)):
        for j in range(i + 1):
            rest = a[i, j] - np.vdot(out[j, :j], out[i, :j])
            out[i, j] = np.sqrt(rest.real) if i == j else rest / out[j, j]
    return out


@replaces("np.linalg.qr", numba=_LAPACK)
def qr(a: Value) -> Value:
    """By Householder reflections with LAPACK's choice of signs."""
    assert a.ndim == 2 and a.dtype.kind == "f"
    rows, columns = a.shape
    rank, r = min(rows, columns), np.copy(a)
    mirrors = np.zeros((rank, rows), a.dtype)
    for k in range(rank):
        v = np.copy(r[k:, k])
        if np.any(v[1:] != 0):
            v[0] += np.copysign(norm(v), v[0])
            mirrors[k, k:] = v / norm(v)
            reflect(r, mirrors[k], k)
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


@replaces("np.linalg.matrix_power", numba=Native("a n", "fc", ranks=[2]))
def matrix_power(a: Value, n: Value) -> Value:
    out, square, left = np.eye(len(a), dtype=a.dtype), np.copy(a), abs(n)
    if a.dtype.kind in "fc" and n < 0:
        square = inv(a)
    while left > 0:
        if left % 2:
            out = out @ square
        left //= 2
        if left > 0:
            square = square @ square
    return out


@replaces("np.polyfit")
def polyfit(x: Value, y: Value, deg: Value) -> Value:
    powers = np.vander(x.astype(np.float64), deg + 1)
    scale = norm(powers, axis=0)
    q, r = np.linalg.qr(powers / scale)
    return (np.linalg.solve(r, q.T @ y).T / scale).T


@replaces("np.linalg.eigvalsh", numba=_LAPACK)
def eigvalsh(a: Value) -> Value:
    """By Jacobi rotations, from the lower triangle."""
    assert a.ndim == 2 and a.dtype.kind == "f"
    m = (np.tril(a) + np.tril(a, -1).T).astype(np.float64)
    negligible, rotated = 1e-17 * norm(m), True
    while rotated:
        rotated = False
        for p in range(len(m)):
            for q in range(p):
                if abs(m[p, q]) > negligible:
                    rotate(m, p, q)
                    rotated = True
    return np.sort(np.diag(m)).astype(a.dtype)


def rotate(m: Value, p: Value, q: Value) -> None:
    ratio = (m[q, q] - m[p, p]) / (2 * m[p, q])
    tangent = np.copysign(1.0, ratio) / (abs(ratio) + np.sqrt(ratio * ratio + 1))
    cosine = 1 / np.sqrt(tangent * tangent + 1)
    first, second = m[p, p] - tangent * m[p, q], m[q, q] + tangent * m[p, q]
    for k in range(len(m)):
        x, y = m[p, k], m[q, k]
        m[p, k], m[q, k] = cosine * (x - tangent * y), cosine * (y + tangent * x)
        m[k, p], m[k, q] = m[p, k], m[q, k]
    m[p, p], m[q, q], m[p, q], m[q, p] = first, second, 0.0, 0.0

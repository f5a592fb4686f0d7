"""Eigenvalues and singular values by Jacobi rotations, for a framework without LAPACK."""

import numpy as np

from pybench.runners.compiler.library.axes import inexact
from pybench.runners.compiler.library.registry import Value, implements


@implements("np.linalg.eigvalsh")
def eigvalsh(a: Value, UPLO: Value = "L") -> Value:
    """Only one triangle is read."""
    if a.ndim != 2 or a.dtype.kind == "c":
        raise NotImplementedError("this needs LAPACK for all but one real matrix. Pass one")
    if UPLO == "U":
        return eigvalsh(a.T)
    m = (np.tril(a) + np.tril(a, -1).T).astype(np.float64)
    negligible, rotated = 1e-17 * np.linalg.norm(m), True
    while rotated:
        rotated = False
        for p in range(len(m)):
            for q in range(p):
                if abs(m[p, q]) > negligible:
                    rotate(m, p, q)
                    rotated = True
    return np.sort(np.diag(m)).astype(inexact(a))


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


def orthogonalised(a: Value) -> Value:
    """By one-sided Jacobi rotations: `a` is `right.T @ rows`, both with orthogonal rows."""
    if a.ndim != 2 or a.dtype.kind == "c":
        raise NotImplementedError("this needs LAPACK for all but one real matrix. Pass one")
    rows, right = np.empty(a.shape), np.eye(len(a))
    rows[...] = a
    for _ in range(60):  # it converges in about ten sweeps
        rotated = False
        for p in range(len(rows)):
            for q in range(p):
                first, second = row_product(rows, p, p), row_product(rows, q, q)
                mixed = row_product(rows, p, q)
                if abs(mixed) > 1e-15 * np.sqrt(first) * np.sqrt(second):
                    angle = 0.5 * np.arctan(2 * mixed / (second - first)) if first != second else np.pi / 4
                    turn_rows(rows, p, q, angle)
                    turn_rows(right, p, q, angle)
                    rotated = True
        if not rotated:
            break
    return rows, right, np.array([np.sqrt(row_product(rows, p, p)) for p in range(len(rows))])


def row_product(m: Value, p: Value, q: Value) -> Value:
    total = 0.0
    for k in range(m.shape[1]):
        total += m[p, k] * m[q, k]
    return total


def turn_rows(m: Value, p: Value, q: Value, angle: Value) -> None:
    cosine, sine = np.cos(angle), np.sin(angle)
    for k in range(m.shape[1]):
        x, y = m[p, k], m[q, k]
        m[p, k], m[q, k] = cosine * x - sine * y, sine * x + cosine * y


def wide(a: Value) -> Value:
    """The matrix or its transpose, whichever has fewer rows."""
    return np.copy(a.T) if a.shape[0] > a.shape[1] else np.copy(a)


@implements("np.linalg.svd")
def svd(a: Value, full_matrices: Value = True, compute_uv: Value = True) -> Value:
    if compute_uv:
        raise NotImplementedError("without LAPACK the vectors would differ in sign. Use pinv or lstsq")
    return np.astype(np.copy(np.sort(orthogonalised(wide(a))[2])[::-1]), inexact(a))


def thin_svd_by_rotations(a: Value) -> Value:
    """Its vectors may differ from LAPACK's in sign."""
    rows, right, lengths = orthogonalised(wide(a))
    order = np.copy(np.argsort(lengths)[::-1])
    values = lengths[order]
    units, turns = rows[order] / np.where(values > 0, values, 1.0)[:, None], right[order]
    is_tall, kind = a.shape[0] > a.shape[1], inexact(a)
    u = np.array(units.T, kind) if is_tall else np.array(turns.T, kind)
    return u, np.asarray(values, kind), np.array(turns, kind) if is_tall else np.array(units, kind)

"""What follows from a singular value decomposition and does not depend on the signs of its vectors."""

import numpy as np

from pybench.runners.adapters.source.library.registry import Native, Value, replaces
from pybench.runners.adapters.source.library.statistics import inexact
from pybench.runners.adapters.source.value_types import NONE


def orthogonalised(a: Value) -> Value:
    """By one-sided Jacobi rotations: `a` is `right.T @ rows`, both with orthogonal rows."""
    assert a.ndim == 2 and a.dtype.kind != "c"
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


@replaces("np.linalg.svdvals")
def svdvals(x: Value) -> Value:
    return np.astype(np.copy(np.sort(orthogonalised(wide(x))[2])[::-1]), inexact(x))


@replaces("np.linalg.svd", numba=Native("a full_matrices", "fc", ranks=[2], narrow=True))
def svd(a: Value, full_matrices: Value = True, compute_uv: Value = True) -> Value:
    assert not compute_uv
    return svdvals(a)


@replaces("np.linalg.matrix_rank", numba=Native("a", "fc", narrow=True))
def matrix_rank(a: Value) -> Value:
    values = svdvals(a)
    return np.sum(values > values[0] * max(a.shape) * np.finfo(values.dtype).eps)


@replaces("np.linalg.cond", numba=Native("x", "fc", narrow=True))
def cond(x: Value) -> Value:
    values = svdvals(x)
    return values[0] / values[-1]


@replaces("np.linalg.pinv", numba=Native("a rcond", "fc", ranks=[2], narrow=True))
def pinv(a: Value, rcond: Value = 1e-15) -> Value:
    rows, right, values = orthogonalised(wide(a))
    cutoff = rcond * np.max(values)
    weights = np.array([1 / value / value if value > cutoff else 0.0 for value in values])
    out = rows.T @ (weights[:, None] * right)
    return np.astype(np.copy(out.T) if a.shape[0] > a.shape[1] else np.copy(out), inexact(a))


_WITH_CUTOFF = Native("a b rcond", "fc", [1, 2], True, unless=lambda given: given.get("rcond", NONE) == NONE)


@replaces("np.linalg.lstsq", numba=_WITH_CUTOFF)
def lstsq(a: Value, b: Value, rcond: Value = None) -> Value:
    """Numba has it, but only with a number for `rcond`. NumPy's default is worked out for it."""
    dtype = np.result_type(inexact(a), inexact(b))
    if rcond is None:
        default = float(np.finfo(dtype).eps) * max(a.shape)
        return np.linalg.lstsq(np.asarray(a, dtype), np.asarray(b, dtype), default)
    values, cutoff = svdvals(a), rcond if rcond >= 0 else float(np.finfo(dtype).eps)
    rank, x = np.int32(np.sum(values > cutoff * values[0])), pinv(a, cutoff) @ b
    misses = (a @ x - b).reshape(len(b), b.size // len(b))
    count = misses.shape[1] if rank == a.shape[1] < len(a) else 0
    return x, np.copy(np.sum(misses * misses, 0)[:count]), rank, values

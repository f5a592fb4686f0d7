"""scipy.linalg"""

import numpy as np

from pybench.runners.compiler.library.axes import inexact
from pybench.runners.compiler.library.factorisations import eliminate, subtract_multiple
from pybench.runners.compiler.library.registry import Value, implements


def _matrix(a: Value) -> Value:
    if np.ndim(a) != 2:
        raise NotImplementedError("only one matrix at a time can be compiled. Loop over the stack")
    return np.asarray(a, inexact(a))


def _sides(a: Value, b: Value) -> Value:
    """A copy of `b` in the solution's dtype."""
    return np.copy(np.asarray(b, np.result_type(inexact(a), inexact(b))))


def _conjugate(a: Value) -> Value:
    return np.conj(a) if np.iscomplexobj(a) else a


def _from_triangle(a: Value, lower: Value, is_hermitian: Value) -> Value:
    mirrored = np.swapaxes(_conjugate(a) if is_hermitian else a, -1, -2)
    below = np.arange(a.shape[-1])[:, None] - np.arange(a.shape[-1])
    return np.where(below * (1 if lower else -1) >= 0, a, mirrored)


@implements("scipy.linalg.solve")
def solve(
    a: Value,
    b: Value,
    lower: Value = False,
    *,
    assume_a: Value = None,
    transposed: Value = False,
    **hints: Value,
) -> Value:
    matrix = np.asarray(a, inexact(a))
    if assume_a in ("pos", "positive definite", "her", "hermitian", "sym", "symmetric"):
        matrix = _from_triangle(matrix, lower, assume_a not in ("sym", "symmetric"))
    elif assume_a in ("lower triangular", "upper triangular"):
        return solve_triangular(a, b, "T" if transposed else "N", assume_a == "lower triangular")
    elif assume_a not in (None, "gen", "general", "banded"):
        raise NotImplementedError("this assume_a cannot be compiled. Leave it out, or use solve_banded")
    sides = _sides(a, b)
    return np.linalg.solve(
        np.asarray(np.swapaxes(matrix, -1, -2) if transposed else matrix, sides.dtype), sides
    )


def substituted(a: Value, x: Value, lower: Value, unit_diagonal: Value) -> Value:
    """Solves with one triangle of `a`. It may overwrite `x`."""
    n = len(a)
    for step in range(n):
        i = step if lower else n - 1 - step
        first = 0 if lower else i + 1
        if x.ndim == 1:
            x[i] -= np.dot(a[i, first : first + step], x[first : first + step])
        else:
            for k in range(first, first + step):
                subtract_multiple(x[i], a[i, k], x[k])
        if not unit_diagonal:
            x[i] /= a[i, i]
    return x


@implements("scipy.linalg.solve_triangular")
def solve_triangular(
    a: Value, b: Value, trans: Value = 0, lower: Value = False, unit_diagonal: Value = False, **hints: Value
) -> Value:
    x = _sides(a, b)
    matrix = np.asarray(_conjugate(_matrix(a)) if trans in (2, "C") else _matrix(a), x.dtype)
    if trans in (0, "N"):
        return substituted(np.ascontiguousarray(matrix), x, lower, unit_diagonal)
    return substituted(np.ascontiguousarray(matrix.T), x, not lower, unit_diagonal)


@implements("scipy.linalg.cholesky")
def cholesky(a: Value, lower: Value = False, **hints: Value) -> Value:
    factor = np.linalg.cholesky(_from_triangle(_matrix(a), lower, True))
    return np.ascontiguousarray(factor) if lower else np.ascontiguousarray(_conjugate(factor).T)


@implements("scipy.linalg.cho_factor")
def cho_factor(a: Value, lower: Value = False, **hints: Value) -> Value:
    """The other triangle stays as it was."""
    below = np.arange(len(a))[:, None] - np.arange(len(a))
    return np.where(below * (1 if lower else -1) >= 0, cholesky(a, lower), _matrix(a)), lower


@implements("scipy.linalg.cho_solve")
def cho_solve(c_and_lower: Value, b: Value, **hints: Value) -> Value:
    factor, lower = c_and_lower
    half = solve_triangular(factor, b, 0 if lower else 2, lower)
    return solve_triangular(factor, half, 2 if lower else 0, lower)


@implements("scipy.linalg.lu_factor")
def lu_factor(a: Value, **hints: Value) -> Value:
    return factorised(_matrix(a))


def factorised(a: Value) -> Value:
    m = np.copy(a)
    pivots = eliminate(m, min(m.shape))
    return m, pivots


@implements("scipy.linalg.lu_solve")
def lu_solve(lu_and_piv: Value, b: Value, trans: Value = 0, **hints: Value) -> Value:
    factors, pivots = lu_and_piv
    order = np.arange(len(pivots))
    for k in range(len(pivots)):
        order[k], order[pivots[k]] = order[pivots[k]], order[k]
    if trans == 0:
        return solve_triangular(factors, solve_triangular(factors, np.asarray(b)[order], 0, True, True))
    return solve_triangular(factors, solve_triangular(factors, b, trans), trans, True, True)[
        np.argsort(order)
    ]


@implements("scipy.linalg.solve_banded")
def solve_banded(l_and_u: Value, ab: Value, b: Value, **hints: Value) -> Value:
    x = _sides(ab, b)
    columns = x.reshape(len(x), 1) if x.ndim == 1 else x
    return band_solved(l_and_u[0], l_and_u[1], np.asarray(_matrix(ab), x.dtype), columns).reshape(x.shape)


def band_solved(below: Value, above: Value, ab: Value, x: Value) -> Value:
    """Elimination with row pivoting, which widens the band. Element (i, j) is `band[j, wide + i - j]`."""
    n, wide = len(x), below + above
    band = np.zeros((n, wide + below + 1), x.dtype)
    band[:, below:] = ab.T
    for k in range(n):
        rows, columns, pivot = min(below, n - 1 - k), min(wide, n - 1 - k), 0
        for i in range(1, rows + 1):
            pivot = i if abs(band[k, wide + i]) > abs(band[k, wide + pivot]) else pivot
        if pivot > 0:
            for j in range(columns + 1):
                here, there = wide - j, wide - j + pivot
                band[k + j, here], band[k + j, there] = band[k + j, there], band[k + j, here]
            for j in range(x.shape[1]):
                x[k, j], x[k + pivot, j] = x[k + pivot, j], x[k, j]
        for i in range(1, rows + 1):
            factor = band[k, wide + i] / band[k, wide]
            for j in range(1, columns + 1):
                band[k + j, wide + i - j] -= factor * band[k + j, wide - j]
            for j in range(x.shape[1]):
                x[k + i, j] -= factor * x[k, j]
    for k in range(n - 1, -1, -1):
        for j in range(x.shape[1]):
            rest = x[k, j]
            for i in range(1, min(wide, n - 1 - k) + 1):
                rest -= band[k + i, wide - i] * x[k + i, j]
            x[k, j] = rest / band[k, wide]
    return x


@implements("scipy.linalg.inv")
def inv(a: Value, *, overwrite_a: Value = False, check_finite: Value = True) -> Value:
    return np.linalg.inv(np.asarray(a, inexact(a)))


@implements("scipy.linalg.det")
def det(a: Value, **hints: Value) -> Value:
    return np.linalg.det(np.asarray(a, np.result_type(inexact(a), np.float64)))


@implements("scipy.linalg.norm")
def norm(a: Value, ord: Value = None, axis: Value = None, keepdims: Value = False, **hints: Value) -> Value:
    return np.linalg.norm(np.asarray(a), ord, axis, keepdims)


@implements("scipy.linalg.eigvalsh")
def eigvalsh(a: Value, *, lower: Value = True, check_finite: Value = True) -> Value:
    return np.linalg.eigvalsh(_from_triangle(_matrix(a), lower, True))


@implements("scipy.linalg.toeplitz")
def toeplitz(c: Value, r: Value = None) -> Value:
    column = np.asarray(c)
    row = _conjugate(column) if r is None else np.asarray(r)
    if column.ndim != 1 or row.ndim != 1:
        raise NotImplementedError("only one matrix at a time can be compiled. Pass vectors")
    diagonals = np.concatenate((row[:0:-1], column))
    return diagonals[np.arange(len(column))[:, None] + np.arange(len(row) - 1, -1, -1)]

"""Elementwise functions, calculus and linear algebra."""

from typing import Any

import numpy as np

from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.prelude.arranging import _along, _as_tuple, _is_number, _spread


def _inexact(a: Any) -> Any:
    return a if np.asarray(a).dtype.kind in "fc" else np.asarray(a, np.float64)


def _cut(a: Any, axis: Any, start: Any, stop: Any) -> Any:
    return a[_along(axis, a.ndim, slice(start, stop))]


def _representable(limit: Any, span: Any) -> Any:
    """A Python integer beyond the dtype's range limits nothing. Cast as it is, it would wrap."""
    if not isinstance(limit, int):
        return limit
    return max(limit, 0) if span.max >= 2**63 else min(max(limit, span.min), span.max)


def clip(a: Any, a_min: Any = None, a_max: Any = None, min: Any = None, max: Any = None) -> Any:
    low, high = a_min if min is None else min, a_max if max is None else max
    dtype = np.asarray(a).dtype
    if not isinstance(a, int) and dtype.kind in "iu" and dtype != np.int64:
        low, high = _representable(low, np.iinfo(dtype)), _representable(high, np.iinfo(dtype))
    if low is None or high is None:
        return np.minimum(a, high) if low is None else np.maximum(a, low)
    return np.minimum(np.maximum(a, low), high)


def angle(z: Any, deg: Any = False) -> Any:
    return np.arctan2(np.imag(z), np.real(z)) * (180 / np.pi if deg else 1)


def sinc(x: Any) -> Any:
    turned = np.pi * np.where(x == 0, 1e-20, x)
    return np.sin(turned) / turned


def fix(x: Any) -> Any:
    return np.trunc(x)


def nan_to_num(x: Any, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    if x.dtype.kind == "c":
        return nan_to_num(x.real, nan, posinf, neginf) + 1j * nan_to_num(x.imag, nan, posinf, neginf)
    if x.dtype.kind != "f":
        return np.copy(x)
    largest, values = np.finfo(x.dtype).max, x
    high, low = largest if posinf is None else posinf, -largest if neginf is None else neginf
    finite = np.where(np.isinf(values), np.where(values > 0, high, low).astype(x.dtype), values)
    return np.where(np.isnan(values), nan, finite)


def isposinf(x: Any) -> Any:
    return np.equal(x, np.inf)


def isneginf(x: Any) -> Any:
    return np.equal(x, -np.inf)


def isreal(x: Any) -> Any:
    return np.equal(np.imag(x), 0)


def piecewise(x: Any, condlist: Any, funclist: Any) -> Any:
    conditions = tuple(condlist)
    if len(funclist) > len(conditions):
        conditions = (*conditions, ~np.any(np.array(conditions), 0))
    result = np.zeros_like(x)
    for condition, piece in zip(conditions, funclist, strict=True):
        result[condition] = piece if _is_number(piece) else piece(x[condition])
    return result


def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False) -> Any:
    close = ((np.abs(a - b) <= atol + rtol * np.abs(b)) & np.isfinite(b)) | (a == b)
    return close | (np.isnan(a) & np.isnan(b)) if equal_nan else close


def allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False) -> Any:
    return bool(np.all(isclose(a, b, rtol, atol, equal_nan)))


def array_equal(a1: Any, a2: Any) -> Any:
    return bool(np.all(np.equal(a1, a2)))


def linspace(
    start: Any, stop: Any, num: Any = 50, endpoint: Any = True, retstep: Any = False, dtype: Any = None
) -> Any:
    kind = np.result_type(start, stop, 1.0)
    step = np.subtract(stop, start, dtype=kind) / max(num - 1 if endpoint else num, 1)
    counts = _spread(np.arange(num), 0, np.ndim(step) + 1)
    points = np.where((counts == max(num - 1, 1)) & endpoint, stop, counts.astype(kind) * step + start)
    if dtype is not None:
        points = (np.floor(points) if np.dtype(dtype).kind in "iu" else points).astype(dtype)
    return (points, step) if retstep else points


def logspace(start: Any, stop: Any, num: Any = 50, endpoint: Any = True, base: Any = 10.0) -> Any:
    return np.power(base, linspace(start, stop, num, endpoint))


def geomspace(start: Any, stop: Any, num: Any = 50) -> Any:
    return np.sign(start) * logspace(np.log10(abs(start)), np.log10(abs(stop)), num)


def _cosine_window(M: Any, mean: Any, first: Any, second: Any) -> Any:
    turn = np.pi * np.arange(1 - M, M, 2) / max(M - 1, 1)
    return mean + first * np.cos(turn) + second * np.cos(2 * turn)


def hanning(M: Any) -> Any:
    return _cosine_window(M, 0.5, 0.5, 0.0)


def hamming(M: Any) -> Any:
    return _cosine_window(M, 0.54, 0.46, 0.0)


def blackman(M: Any) -> Any:
    return _cosine_window(M, 0.42, 0.5, 0.08)


def bartlett(M: Any) -> Any:
    return 1 - np.abs(np.arange(1 - M, M, 2)) / max(M - 1, 1)


def _as_edge(a: Any, edge: Any, axis: Any) -> Any:
    return edge if np.ndim(edge) else np.broadcast_to(edge, _cut(a, axis, 0, 1).shape)


def diff(a: Any, n: Any = 1, axis: Any = -1, prepend: Any = None, append: Any = None) -> Any:
    values = np.asarray(a)
    if prepend is not None:
        values = np.concatenate((_as_edge(values, prepend, axis), values), axis)
    if append is not None:
        values = np.concatenate((values, _as_edge(values, append, axis)), axis)
    later, earlier = _cut(values, axis, 1, None), _cut(values, axis, None, -1)
    if n != 1:
        return values if n == 0 else diff(diff(values, 1, axis), n - 1, axis)
    return later != earlier if values.dtype == bool else later - earlier


def ediff1d(ary: Any) -> Any:
    return diff(np.ravel(ary))


def unwrap(p: Any, axis: Any = -1) -> Any:
    steps = diff(p, 1, axis)
    wrapped = (steps + np.pi) % (2 * np.pi) - np.pi
    turns = np.where((wrapped == -np.pi) & (steps > 0), np.pi, wrapped) - steps
    unwrapped = np.array(p, turns.dtype)
    _cut(unwrapped, axis, 1, None)[...] += np.cumsum(np.where(np.abs(steps) < np.pi, 0, turns), axis)
    return unwrapped


def _slope(f: Any, spacing: Any, axis: Any, edge_order: Any) -> Any:
    slope = np.empty_like(f)
    values, out = np.moveaxis(f, axis, -1), np.moveaxis(slope, axis, -1)
    if np.ndim(spacing) == 0:
        out[..., 1:-1] = (values[..., 2:] - values[..., :-2]) / (2.0 * spacing)
        first, last = spacing, spacing
    else:
        left, right = diff(spacing)[:-1], diff(spacing)[1:]
        out[..., 1:-1] = (
            -right / (left * (left + right)) * values[..., :-2]
            + (right - left) / (left * right) * values[..., 1:-1]
            + left / (right * (left + right)) * values[..., 2:]
        )
        first, last = spacing[1] - spacing[0], spacing[-1] - spacing[-2]
    if edge_order == 1:
        out[..., 0] = (values[..., 1] - values[..., 0]) / first
        out[..., -1] = (values[..., -1] - values[..., -2]) / last
    elif np.ndim(spacing) == 0:
        out[..., 0] = (-1.5 * values[..., 0] + 2 * values[..., 1] - 0.5 * values[..., 2]) / spacing
        out[..., -1] = (0.5 * values[..., -3] - 2 * values[..., -2] + 1.5 * values[..., -1]) / spacing
    else:
        raise Inexpressible("edge_order=2 is lowered for even spacing only. Pass the step")
    return slope


def gradient(f: Any, *varargs: Any, axis: Any = None, edge_order: Any = 1) -> Any:
    values = _inexact(f)
    axes = tuple(range(values.ndim)) if axis is None else _as_tuple(axis)
    spacings = varargs if len(varargs) == len(axes) else (varargs or (1.0,)) * len(axes)
    slopes = [_slope(values, spacing, one, edge_order) for spacing, one in zip(spacings, axes, strict=True)]
    return slopes[0] if len(axes) == 1 else tuple(slopes)


def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: Any = -1) -> Any:
    if x is not None:
        dx = _spread(diff(x), axis % y.ndim, y.ndim) if x.ndim == 1 else diff(x, 1, axis)
    return np.sum(dx * (_cut(y, axis, 1, None) + _cut(y, axis, None, -1)) / 2.0, axis)


def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    at, knots, heights = np.asarray(x, np.float64), np.asarray(xp, np.float64), fp * np.float64(1)
    below = clip(np.searchsorted(knots, at, "right") - 1, 0, len(knots) - 2)
    slope = (heights[below + 1] - heights[below]) / (knots[below + 1] - knots[below])
    inside = np.where(at == knots[-1], heights[-1], slope * (at - knots[below]) + heights[below])
    beyond = np.where(at > knots[-1], heights[-1] if right is None else right, inside)
    return np.where(at < knots[0], heights[0] if left is None else left, beyond)


def polyval(p: Any, x: Any) -> Any:
    coefficients = np.asarray(p)
    total = np.zeros(np.shape(x), np.result_type(coefficients, x))
    for coefficient in coefficients:
        total[...] = total * x + coefficient
    return total[()]


def polynomial_polyval(x: Any, c: Any) -> Any:
    return polyval(_inexact(np.asarray(c))[::-1], x)


def polyder(p: Any) -> Any:
    return np.asarray(p)[:-1] * np.arange(len(p) - 1, 0, -1)


def vander(x: Any, N: Any = None, increasing: Any = False) -> Any:
    powers = np.arange(len(x) if N is None else N)
    return np.power(x[:, None], powers if increasing else powers[::-1])


def convolve(a: Any, v: Any, mode: Any = "full") -> Any:
    long, short = np.asarray(a), np.asarray(v)
    if len(short) > len(long):
        long, short = short, long
    m = len(short)
    edges = (0, 0) if mode == "valid" else (m - 1, m - 1) if mode == "full" else (m // 2, m - 1 - m // 2)
    padded = long if mode == "valid" else np.pad(long, edges)
    windows = np.lib.stride_tricks.sliding_window_view(padded, m)
    return np.sum(windows * short[::-1], 1, np.result_type(long, short))


def correlate(a: Any, v: Any, mode: Any = "valid") -> Any:
    if len(v) > len(a):
        return np.conj(correlate(v, a, mode))[::-1]
    return convolve(a, np.conj(v)[::-1], mode)


def outer(a: Any, b: Any) -> Any:
    return np.ravel(a)[:, None] * np.ravel(b)


def inner(a: Any, b: Any) -> Any:
    return np.tensordot(a, b, (-1, -1))


def vdot(a: Any, b: Any) -> Any:
    return np.dot(np.conj(np.ravel(a)) if np.iscomplexobj(a) else np.ravel(a), np.ravel(b))


def kron(a: Any, b: Any) -> Any:
    if a.ndim == 1 and b.ndim == 1:
        return np.ravel(outer(a, b))
    left, right = np.atleast_2d(a), np.atleast_2d(b)
    if left.ndim > 2 or right.ndim > 2:
        raise Inexpressible("np.kron is lowered for vectors and matrices only. Broadcast and reshape")
    blocks = left[:, None, :, None] * right[None, :, None, :]
    return blocks.reshape(left.shape[0] * right.shape[0], left.shape[1] * right.shape[1])


def cross(a: Any, b: Any, axis: Any = -1) -> Any:
    u, v = np.moveaxis(a, axis, -1), np.moveaxis(b, axis, -1)
    if u.shape[-1] != 3 or v.shape[-1] != 3:
        raise Inexpressible("np.cross is lowered for vectors of three. Write the components out")
    parts = [u[..., i] * v[..., j] - u[..., j] * v[..., i] for i, j in ((1, 2), (2, 0), (0, 1))]
    return np.stack(parts, axis)


def trace(a: Any, offset: Any = 0, axis1: Any = 0, axis2: Any = 1) -> Any:
    return np.sum(np.diagonal(a, offset, axis1, axis2), -1)


def _squared(x: Any) -> Any:
    return np.square(x.real) + np.square(x.imag) if np.iscomplexobj(x) else np.square(x)


def linalg_norm(x: Any, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Any:
    is_matrix = len(_as_tuple(axis)) == 2 or (axis is None and np.ndim(x) == 2)
    if ord is None or ord == "fro" or (ord == 2 and not is_matrix):
        return np.sqrt(np.sum(_squared(_inexact(x)), axis, keepdims=keepdims))
    if is_matrix:
        if axis is not None or keepdims or ord not in (1, 2, np.inf):
            raise Inexpressible("this matrix norm is not lowered. Write it with np.abs, sum and max")
        if ord == 2:
            return np.linalg.svd(x, compute_uv=False)[0]
        return np.max(np.sum(np.abs(_inexact(x)), 0 if ord == 1 else 1))
    if ord in (np.inf, -np.inf):
        return (np.max if ord > 0 else np.min)(np.abs(_inexact(x)), axis, keepdims=keepdims)
    if ord == 0:
        return np.sum(x != 0, axis, np.abs(_inexact(x)).dtype, keepdims=keepdims)
    return np.sum(np.abs(_inexact(x)) ** ord, axis, keepdims=keepdims) ** (1 / ord)


def linalg_inv(a: Any) -> Any:
    return np.linalg.solve(a, np.eye(a.shape[-1], dtype=_inexact(a).dtype))


def linalg_matrix_power(a: Any, n: Any) -> Any:
    square = linalg_inv(a) if n < 0 else np.copy(a)
    power, remaining = np.eye(len(a), dtype=square.dtype), abs(n)
    while remaining:
        if remaining & 1:
            power[:] = power @ square
        remaining >>= 1
        if remaining:
            square[:] = square @ square
    return power


def linalg_multi_dot(arrays: Any) -> Any:
    return arrays[0] if len(arrays) == 1 else linalg_multi_dot(arrays[:-1]) @ arrays[-1]


def linalg_eigvalsh(a: Any, UPLO: Any = "L") -> Any:
    return np.linalg.eigh(a, UPLO)[0]


def linalg_svdvals(x: Any) -> Any:
    return np.linalg.svd(x, compute_uv=False)


def linalg_cond(x: Any) -> Any:
    s = linalg_svdvals(x)
    return s[..., 0] / s[..., -1]


def linalg_matrix_rank(A: Any) -> Any:
    s = np.linalg.svd(A, compute_uv=False)
    return np.sum(s > s[0] * max(A.shape) * np.finfo(s.dtype).eps)


def linalg_pinv(a: Any, rcond: Any = 1e-15) -> Any:
    u, s, vt = np.linalg.svd(a, full_matrices=False)
    return np.conj(vt.T) @ (np.where(s > rcond * s[0], 1 / s, 0)[:, None] * np.conj(u.T))


def linalg_lstsq(a: Any, b: Any, rcond: Any = None) -> Any:
    u, s, vt = np.linalg.svd(a, full_matrices=False)
    rows, columns = a.shape
    kept = s > (np.finfo(s.dtype).eps * max(rows, columns) if rcond is None else rcond) * s[0]
    solution = np.conj(vt.T) @ (np.where(kept, 1 / s, 0) * (np.conj(u.T) @ b).T).T
    residuals = np.atleast_1d(np.sum(_squared(b - a @ solution), 0))
    rank = np.sum(kept)
    return solution, residuals[: len(residuals) * (rank == columns and rows > columns)], np.int32(rank), s


def polyfit(x: Any, y: Any, deg: Any) -> Any:
    powers = vander(x, deg + 1)
    scale = linalg_norm(powers, axis=0)
    return (linalg_lstsq(powers / scale, y)[0].T / scale).T

"""Diagonals and triangles."""

import numpy as np

from pybench.runners.compiler.library.registry import Value, implements


@implements("np.eye")
def eye(N: Value, M: Value = None, k: Value = 0, dtype: Value = np.float64) -> Value:
    return (np.arange(N)[:, None] + k == np.arange(N if M is None else M)).astype(dtype)


@implements("np.identity")
def identity(n: Value, dtype: Value = np.float64) -> Value:
    return np.eye(n, dtype=dtype)


@implements("np.diagonal")
def diagonal(a: Value, offset: Value = 0, axis1: Value = 0, axis2: Value = 1) -> Value:
    others = [k for k in tuple(range(a.ndim)) if k not in (axis1 % a.ndim, axis2 % a.ndim)]
    moved = np.transpose(a, (*others, axis1, axis2))
    row, column = max(-offset, 0), max(offset, 0)
    out = np.empty((*moved.shape[:-2], max(min(moved.shape[-2] - row, moved.shape[-1] - column), 0)), a.dtype)
    for i in range(out.shape[-1]):
        out[..., i] = moved[..., row + i, column + i]
    return out


@implements("np.diag")
def diag(v: Value, k: Value = 0) -> Value:
    if np.ndim(v) == 2:
        return np.diagonal(v, k)
    values = np.asarray(v)
    out = np.zeros((len(values) + abs(k), len(values) + abs(k)), values.dtype)
    for i in range(len(values)):
        out[i + max(-k, 0), i + max(k, 0)] = values[i]
    return out


@implements("np.diagflat")
def diagflat(v: Value, k: Value = 0) -> Value:
    return np.diag(np.ravel(v), k)


@implements("np.fill_diagonal")
def fill_diagonal(a: Value, val: Value) -> None:
    for i in range(min(a.shape)):
        a[(i,) * a.ndim] = val[i % len(val)] if np.ndim(val) else val


@implements("np.trace")
def trace(a: Value, offset: Value = 0, axis1: Value = 0, axis2: Value = 1) -> Value:
    return np.sum(np.diagonal(a, offset, axis1, axis2), -1)


@implements("np.tri")
def tri(N: Value, M: Value = None, k: Value = 0, dtype: Value = np.float64) -> Value:
    return (np.arange(N)[:, None] + k >= np.arange(N if M is None else M)).astype(dtype)


@implements("np.tril")
def tril(m: Value, k: Value = 0) -> Value:
    return np.where(np.arange(m.shape[-2:][0])[:, None] + k >= np.arange(m.shape[-1]), m, m.dtype.type(0))


@implements("np.triu")
def triu(m: Value, k: Value = 0) -> Value:
    return np.where(np.arange(m.shape[-2:][0])[:, None] + k <= np.arange(m.shape[-1]), m, m.dtype.type(0))


@implements("np.tril_indices")
def tril_indices(n: Value, k: Value = 0, m: Value = None) -> Value:
    return np.nonzero(np.arange(n)[:, None] + k >= np.arange(n if m is None else m))


@implements("np.triu_indices")
def triu_indices(n: Value, k: Value = 0, m: Value = None) -> Value:
    return np.nonzero(np.arange(n)[:, None] + k <= np.arange(n if m is None else m))


@implements("np.tril_indices_from")
def tril_indices_from(arr: Value, k: Value = 0) -> Value:
    return np.tril_indices(arr.shape[0], k, arr.shape[1])


@implements("np.triu_indices_from")
def triu_indices_from(arr: Value, k: Value = 0) -> Value:
    return np.triu_indices(arr.shape[0], k, arr.shape[1])


@implements("np.diag_indices")
def diag_indices(n: Value, ndim: Value = 2) -> Value:
    line = np.arange(n)
    return (line,) * ndim


@implements("np.diag_indices_from")
def diag_indices_from(arr: Value) -> Value:
    return diag_indices(arr.shape[0], arr.ndim)

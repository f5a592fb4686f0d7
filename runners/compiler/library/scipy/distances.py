"""scipy.spatial.distance"""

import numpy as np

from pybench.runners.compiler.library.registry import Value, implements


def _term(u: Value, v: Value, metric: Value, p: Value) -> Value:
    if metric in ("euclidean", "sqeuclidean"):
        return (u - v) * (u - v)
    if metric in ("cityblock", "chebyshev"):
        return np.abs(u - v)
    if metric == "minkowski":
        return np.abs(u - v) ** p
    if metric == "hamming":
        return (u != v) * 1.0
    if metric == "canberra":
        return np.abs(u - v) / np.maximum(np.abs(u) + np.abs(v), 1e-300)
    raise NotImplementedError("this metric cannot be compiled. Write it with broadcasting and a sum")


def pair_totals(a: Value, columns: Value, metric: Value, p: Value) -> Value:
    """The inner loop runs over points, since they may have only two or three coordinates."""
    out = np.zeros((len(a), columns.shape[1]))
    for i in range(len(a)):
        for k in range(len(columns)):
            for j in range(columns.shape[1]):
                term = _term(a[i, k], columns[k, j], metric, p)
                out[i, j] = max(out[i, j], term) if metric == "chebyshev" else out[i, j] + term
    return out


def _directions(points: Value, is_centred: Value) -> Value:
    moved = points - np.mean(points, 1, keepdims=True) if is_centred else points
    return moved / np.sqrt(np.sum(moved * moved, 1, keepdims=True))


@implements("scipy.spatial.distance.cdist")
def cdist(XA: Value, XB: Value, metric: Value = "euclidean", *, p: Value = 2.0) -> Value:
    a, b = np.asarray(XA, np.float64), np.asarray(XB, np.float64)
    if metric in ("cosine", "correlation"):
        cosines = _directions(a, metric == "correlation") @ _directions(b, metric == "correlation").T
        return 1 - np.clip(cosines, -1.0, 1.0)
    assert p < np.inf, "an infinite p cannot be compiled. Use the metric chebyshev"
    totals = pair_totals(a, np.ascontiguousarray(b.T), metric, float(p))
    if metric in ("euclidean", "minkowski"):
        return np.sqrt(totals) if metric == "euclidean" else totals ** (1 / p)
    return totals / a.shape[1] if metric == "hamming" else totals


@implements("scipy.spatial.distance.pdist")
def pdist(X: Value, metric: Value = "euclidean", *, p: Value = 2.0) -> Value:
    return squareform(cdist(X, X, metric, p=p))


@implements("scipy.spatial.distance.squareform")
def squareform(X: Value, *, checks: Value = True) -> Value:
    if X.ndim == 2:
        return X[np.triu_indices(len(X), 1)]
    n = int(np.sqrt(2 * len(X))) + 1
    out, (rows, columns) = np.zeros((n, n), X.dtype), np.triu_indices(n, 1)
    out[rows, columns] = X
    out[columns, rows] = X
    return out

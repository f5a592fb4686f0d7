"""Polynomials, and the series of np.polynomial."""

import numpy as np

from pybench.runners.compiler.library.axes import inexact
from pybench.runners.compiler.library.registry import Value, implements


@implements("np.polyval")
def polyval(p: Value, x: Value) -> Value:
    coefficients = np.asarray(p)
    total = np.zeros(np.shape(x), np.result_type(coefficients, x))[()]
    for k in range(len(coefficients)):
        if np.ndim(x):
            total[...] = total * x + coefficients[k]
        else:
            total = total * x + coefficients[k]
    return total


@implements("np.polyder")
def polyder(p: Value) -> Value:
    return np.asarray(p)[:-1] * np.arange(len(p) - 1, 0, -1)


@implements("np.vander")
def vander(x: Value, N: Value = None, increasing: Value = False) -> Value:
    exponents = np.arange(len(x) if N is None else N)
    powers = np.cumprod(np.where(exponents > 0, x[:, None], np.int64(1)), 1)
    return powers if increasing else np.copy(powers[:, ::-1])


@implements("np.polyfit")
def polyfit(x: Value, y: Value, deg: Value) -> Value:
    powers = vander(np.asarray(x, inexact(x)), deg + 1)
    scale = np.linalg.norm(powers, axis=0)
    return (np.linalg.lstsq(powers / scale, y)[0].T / scale).T


def _coefficients(c: Value) -> Value:
    if np.ndim(c) != 1:
        raise NotImplementedError("only one series at a time can be compiled. Loop over the columns")
    return np.asarray(c, inexact(c))


@implements("np.polynomial.polynomial.polyval")
def power_series(x: Value, c: Value) -> Value:
    return np.polyval(_coefficients(c)[::-1], x)


def _series(following: Value, x: Value, c: Value) -> Value:
    """`following` gives the polynomial of degree n + 1 from the two before it."""
    weights = _coefficients(c)
    this = np.ones(np.shape(x), np.result_type(weights, x))[()]
    last, total = this * 0, this * weights[0]
    for n in range(len(weights) - 1):
        this, last = following(n, x, this, last), this
        total = total + weights[n + 1] * this
    return total


@implements("np.polynomial.chebyshev.chebval")
def chebval(x: Value, c: Value) -> Value:
    return _series(lambda n, x, this, last: (1 + min(n, 1)) * x * this - last, x, c)


@implements("np.polynomial.legendre.legval")
def legval(x: Value, c: Value) -> Value:
    return _series(lambda n, x, this, last: ((2 * n + 1) * x * this - n * last) / (n + 1), x, c)


@implements("np.polynomial.laguerre.lagval")
def lagval(x: Value, c: Value) -> Value:
    return _series(lambda n, x, this, last: ((2 * n + 1 - x) * this - n * last) / (n + 1), x, c)


@implements("np.polynomial.hermite.hermval")
def hermval(x: Value, c: Value) -> Value:
    return _series(lambda n, x, this, last: 2 * x * this - 2 * n * last, x, c)


@implements("np.polynomial.hermite_e.hermeval")
def hermeval(x: Value, c: Value) -> Value:
    return _series(lambda n, x, this, last: x * this - n * last, x, c)

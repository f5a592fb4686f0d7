"""The error function with its relatives, and the normal distribution."""

import math
from functools import cache

import numpy as np

from pybench.runners.compiler.library.registry import Value, implements
from pybench.runners.compiler.library.scipy.evaluation import doubles, each, fitted, polynomial

_ROOT_HALF = math.sqrt(0.5)
_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2
_TAIL, _FAR_TAIL, _LAST = 6.25, 40.0, 750.0
"""Where the pieces of the inverse end, in `w = -log(1 - erf**2)`. It is 745 at the smallest float."""


def _exact_erfcx(x: float) -> float:
    """Beyond 2 by the trapezoid rule on `x / pi * exp(-t**2) / (x**2 + t**2)`."""
    if x < 2:
        return math.exp(x * x) * math.erfc(x)
    squares = (np.arange(-28, 29) / 4) ** 2
    return float(x / math.pi * np.sum(np.exp(-squares) / (x * x + squares)) / 4)


@cache
def _erfcx_table() -> tuple[float, ...]:
    return fitted(lambda t: _exact_erfcx(8 / (1 - t) - 4) * (8 / (1 - t) - 3.5))


def _exact_inverse_ratio(w: float) -> float:
    """erfinv(y) / y, by Newton's method on the logarithm of erfc."""
    y, x = math.sqrt(-math.expm1(-w)), math.sqrt(w)
    for _ in range(7):
        scaled = _exact_erfcx(x)
        x += (math.log(scaled) - x * x + w + math.log1p(y)) * scaled * math.sqrt(math.pi) / 2
    return x / y


@cache
def _central_table() -> tuple[float, ...]:
    return fitted(lambda t: _exact_inverse_ratio((t + 1) * _TAIL / 2))


@cache
def _tail_table(start: float, end: float) -> tuple[float, ...]:
    def over_root(w: float) -> float:
        return _exact_inverse_ratio(w) / math.sqrt(w)

    return fitted(lambda t: over_root(start * (end / start) ** ((t + 1) / 2)))


def _erfcx(x: Value) -> Value:
    scaled = polynomial(1 - 8 / (abs(x) + 4), _erfcx_table) / (abs(x) + 0.5)
    return 2 * np.exp(x * x) - scaled if x < 0 else scaled


def _inverse(y: Value, rest: Value) -> Value:
    """erfinv(y). `rest` is 1 - abs(y), which a caller may know more precisely."""
    w = -np.log(rest * (2 - rest))
    if w < _TAIL:
        return y * polynomial(w * (2 / _TAIL) - 1, _central_table)
    if rest == 0:
        return y * np.inf
    return y * (_tail(w, _TAIL, _FAR_TAIL) if w < _FAR_TAIL else _tail(w, _FAR_TAIL, _LAST))


def _tail(w: Value, start: Value, end: Value) -> Value:
    return np.sqrt(w) * polynomial(
        np.log(w / start) * (2 / math.log(end / start)) - 1, _tail_table, start, end
    )


def _log_ndtr(x: Value) -> Value:
    if x < -1:
        return np.log(_erfcx(-x * _ROOT_HALF) / 2) - x * x / 2
    return np.log1p(-math.erfc(x * _ROOT_HALF) / 2)


@implements("scipy.special.erf")
def erf(x: Value) -> Value:
    return each(math.erf, x)


@implements("scipy.special.erfc")
def erfc(x: Value) -> Value:
    return each(math.erfc, x)


@implements("scipy.special.erfcx")
def erfcx(x: Value) -> Value:
    return each(_erfcx, x)


@implements("scipy.special.erfinv")
def erfinv(x: Value) -> Value:
    return each(lambda y: _inverse(y, 1 - abs(y)), x)


@implements("scipy.special.erfcinv")
def erfcinv(x: Value) -> Value:
    return each(lambda y: _inverse(1 - y, y if y < 1 else 2 - y), x)


@implements("scipy.special.ndtr")
def ndtr(x: Value) -> Value:
    return each(lambda z: math.erfc(-z * _ROOT_HALF) / 2, x)


@implements("scipy.special.log_ndtr")
def log_ndtr(x: Value) -> Value:
    return each(_log_ndtr, x)


@implements("scipy.special.ndtri")
def ndtri(x: Value) -> Value:
    return each(lambda p: _inverse(2 * p - 1, 2 * p if p < 0.5 else 2 - 2 * p) / _ROOT_HALF, x)


def _valid(scale: Value) -> Value:
    return np.where(doubles(scale) > 0, doubles(scale), np.nan)[()]


def _standard(x: Value, loc: Value, scale: Value) -> Value:
    return (doubles(x) - doubles(loc)) / _valid(scale)


@implements("scipy.stats.norm.pdf")
def pdf(x: Value, loc: Value = 0.0, scale: Value = 1.0) -> Value:
    return np.exp(-0.5 * _standard(x, loc, scale) ** 2 - _LOG_ROOT_TWO_PI) / doubles(scale)


@implements("scipy.stats.norm.logpdf")
def logpdf(x: Value, loc: Value = 0.0, scale: Value = 1.0) -> Value:
    return -0.5 * _standard(x, loc, scale) ** 2 - (_LOG_ROOT_TWO_PI + np.log(doubles(scale)))


@implements("scipy.stats.norm.cdf")
def cdf(x: Value, loc: Value = 0.0, scale: Value = 1.0) -> Value:
    return ndtr(_standard(x, loc, scale))


@implements("scipy.stats.norm.logcdf")
def logcdf(x: Value, loc: Value = 0.0, scale: Value = 1.0) -> Value:
    return log_ndtr(_standard(x, loc, scale))


@implements("scipy.stats.norm.sf")
def sf(x: Value, loc: Value = 0.0, scale: Value = 1.0) -> Value:
    return ndtr(-_standard(x, loc, scale))


@implements("scipy.stats.norm.logsf")
def logsf(x: Value, loc: Value = 0.0, scale: Value = 1.0) -> Value:
    return log_ndtr(-_standard(x, loc, scale))


@implements("scipy.stats.norm.ppf")
def ppf(q: Value, loc: Value = 0.0, scale: Value = 1.0) -> Value:
    return ndtri(doubles(q)) * _valid(scale) + doubles(loc)


@implements("scipy.stats.norm.isf")
def isf(q: Value, loc: Value = 0.0, scale: Value = 1.0) -> Value:
    return doubles(loc) - ndtri(doubles(q)) * _valid(scale)

"""The gamma and beta functions, complete and incomplete."""

import math
from fractions import Fraction
from functools import cache

import numpy as np

from pybench.runners.compiler.library.registry import Value, implements
from pybench.runners.compiler.library.scipy.evaluation import doubles, each, polynomial

_LARGE = 10.0  # from here on, the asymptotic series are exact to rounding
_OVERFLOWS = 171.6243769563027
_CONVERGED = 1e-15


@cache
def _bernoulli_table(integrated: bool) -> tuple[float, ...]:
    """B(n) / n for even n, as in digamma's series; over n - 1 as well, as in Stirling's."""
    numbers = [Fraction(1)]
    for n in range(1, 17):
        numbers.append(-sum(math.comb(n + 1, k) * b for k, b in enumerate(numbers)) / Fraction(n + 1))
    return tuple(float(numbers[n] / n / (n - 1 if integrated else 1)) for n in range(16, 0, -2))


@cache
def _exp1_table() -> tuple[float, ...]:
    return tuple(1 / (k * math.factorial(k)) for k in range(24, 0, -1))


def _stirling_rest(x: Value) -> Value:
    return polynomial(1 / (x * x), _bernoulli_table, True) / x


def _is_pole(x: Value) -> Value:
    return (x <= 0) & (x == np.floor(x))


def _sign(x: Value) -> Value:
    return -1.0 if x < 0 and np.floor(x) != 2 * np.floor(x / 2) else 1.0


def _gamma(x: Value) -> Value:
    if _is_pole(x):
        return np.copysign(np.inf, x) if x == 0 else np.nan
    return np.inf if x > _OVERFLOWS else math.gamma(x)


def _gammaln(x: Value) -> Value:
    return x if np.isinf(x) else np.inf if _is_pole(x) else math.lgamma(x)


def _betaln(a: Value, b: Value) -> Value:
    """Where one is large, two of the logarithms would nearly cancel."""
    small, large = (a, b) if a < b else (b, a)
    if large < _LARGE or a + b < _LARGE:
        return _gammaln(a) + _gammaln(b) - _gammaln(a + b)
    leading = small * (1 - np.log(a + b)) - (large - 0.5) * np.log1p(small / large)
    return _gammaln(small) + leading + _stirling_rest(large) - _stirling_rest(a + b)


def _binom(n: Value, k: Value) -> Value:
    if n < 0 and _is_pole(n):
        return np.nan
    value = _sign(n + 1) * _sign(k + 1) * _sign(n - k + 1) * np.exp(-_betaln(k + 1, n - k + 1)) / abs(n + 1)
    return np.rint(value) if n == np.floor(n) and k == np.floor(k) else value


def _digamma(x: Value) -> Value:
    if _is_pole(x):
        return -np.copysign(np.inf, x) if x == 0 else np.nan
    y, total = 1 - x if x < 0 else x, 0.0
    for _ in tuple(range(int(_LARGE))):
        y, total = y + 1, total - 1 / y
    total += np.log(y) - 0.5 / y - polynomial(1 / (y * y), _bernoulli_table, False) / (y * y)
    return total - np.pi / np.tan(np.pi * (x - np.rint(x))) if x < 0 else total


def _continued_fraction(first: Value, terms: Value) -> Value:
    """`1 / (first + a1 / (b1 + a2 / (b2 + ...)))`, forwards. `terms(k)` gives a and b."""
    value, above, below, change, k = first, first, 0.0, 0.0, 1.0
    while abs(change - 1) > _CONVERGED:
        a, b = terms(k)
        above, below = b + a / above, 1 / (b + a * below)
        change = above * below
        value, k = value * change, k + 1
    return 1 / value


def _upper_tail(a: Value, x: Value) -> Value:
    """The upper incomplete gamma function over `x**a * exp(-x)`, for x of at least a + 1."""
    return _continued_fraction(x + 1 - a, lambda k: (k * (a - k), x + 1 - a + 2 * k))


def _lower_tail(a: Value, x: Value) -> Value:
    term, total, k = 1.0, 1.0, 1.0
    while term > total * (_CONVERGED / 10):
        term *= x / (a + k)
        total, k = total + term, k + 1
    return total / a


def _incomplete_gamma(a: Value, x: Value, is_upper: Value) -> Value:
    if not (a > 0 and x > 0 and a + x < np.inf):
        lower = np.nan if not (a >= 0 and x >= 0) or a == x else 1.0 if x > a else 0.0
        return 1 - lower if is_upper else lower
    if a < _LARGE or x < a / 2:
        factor = np.exp(a * np.log(x) - x - math.lgamma(a))
    else:
        excess = (x - a) / a
        factor = np.sqrt(a / (2 * np.pi)) * np.exp(a * (np.log1p(excess) - excess) - _stirling_rest(a))
    is_beyond = x > a + 1
    tail = factor * (_upper_tail(abs(a), max(x, abs(a) + 1)) if is_beyond else _lower_tail(a, min(x, a + 1)))
    return tail if is_beyond == is_upper else 1 - tail


def _beta_terms(a: Value, b: Value, x: Value, k: Value) -> Value:
    m = np.floor(k / 2)
    return x * (m * (b - m) if k == 2 * m else -(a + m) * (a + b + m)) / ((a + k - 1) * (a + k)), 1.0


def _betainc(a: Value, b: Value, x: Value) -> Value:
    is_valid, is_mirrored = (a > 0) & (b > 0) & (x >= 0) & (x <= 1), x * (a + b + 2) > a + 1
    p, q, y = (b, a, 1 - x) if is_mirrored else (a, b, x)
    y = y if is_valid else np.nan
    fraction = _continued_fraction(1.0, lambda k: _beta_terms(p, q, y, k))
    tail = np.exp(a * np.log(x) + b * np.log1p(-x) - _betaln(a, b)) * fraction / p
    return 1 - tail if is_mirrored else tail


def _exp1(x: Value) -> Value:
    if x > 2:
        return 0.0 if x == np.inf else np.exp(-x) * _upper_tail(0.0, max(x, 2.0))
    return x * polynomial(-x, _exp1_table) - np.log(x) - np.euler_gamma


@implements("scipy.special.gamma")
def gamma(x: Value) -> Value:
    return each(_gamma, x)


@implements("scipy.special.gammaln")
def gammaln(x: Value) -> Value:
    return each(_gammaln, x)


@implements("scipy.special.loggamma")
def loggamma(x: Value) -> Value:
    return each(lambda y: np.nan if y < 0 else _gammaln(y), x)


@implements("scipy.special.rgamma")
def rgamma(x: Value) -> Value:
    return each(lambda y: 0.0 if _is_pole(y) else np.divide(1.0, _gamma(y)), x)


@implements("scipy.special.digamma", "scipy.special.psi")
def digamma(x: Value) -> Value:
    return each(_digamma, x)


@implements("scipy.special.beta")
def beta(a: Value, b: Value) -> Value:
    return each(lambda p, q: _sign(p) * _sign(q) * _sign(p + q) * np.exp(_betaln(p, q)), a, b)


@implements("scipy.special.betaln")
def betaln(a: Value, b: Value) -> Value:
    return each(_betaln, a, b)


@implements("scipy.special.factorial")
def factorial(n: Value, exact: Value = False) -> Value:
    if exact and np.ndim(n):
        raise NotImplementedError("only one exact factorial at a time can be compiled. Leave exact= out")
    if exact:
        return math.factorial(n) if n >= 0 else 0
    return each(lambda y: 0.0 if y < 0 else _gamma(y + 1), doubles(n))


@implements("scipy.special.binom")
def binom(x: Value, y: Value) -> Value:
    return each(_binom, x, y)


@implements("scipy.special.comb")
def comb(N: Value, k: Value, *, exact: Value = False) -> Value:
    if exact:
        return math.comb(N, k) if N >= 0 and k >= 0 else 0
    return each(lambda n, taken: _binom(n, taken) if taken >= 0 and taken <= n else 0.0, N, k)


@implements("scipy.special.gammainc")
def gammainc(a: Value, x: Value) -> Value:
    return each(lambda shape, y: _incomplete_gamma(shape, y, False), a, x)


@implements("scipy.special.gammaincc")
def gammaincc(a: Value, x: Value) -> Value:
    return each(lambda shape, y: _incomplete_gamma(shape, y, True), a, x)


@implements("scipy.special.betainc")
def betainc(a: Value, b: Value, x: Value) -> Value:
    return each(_betainc, a, b, x)


@implements("scipy.special.exp1")
def exp1(x: Value) -> Value:
    return each(_exp1, x)

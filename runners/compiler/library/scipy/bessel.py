"""Bessel functions of orders 0 and 1: power series near zero, and fitted amplitudes beyond."""

import math
from functools import cache

import numpy as np

from pybench.runners.compiler.library.registry import Value, implements
from pybench.runners.compiler.library.scipy.evaluation import each, fitted, polynomial

# Where each series ends. Further out, those of J, Y and K cancel, and that of I needs more terms.
_WAVES_FROM, _DECAY_FROM, _GROWTH_FROM = 5.0, 2.0, 8.0


@cache
def _series_table(order: int, end: float, second_kind: bool) -> tuple[float, ...]:
    """In powers of `x**2 / 4`. For the second kind, each term has digamma at both factorials."""

    def digamma(k: int) -> float:
        return math.fsum(1 / j for j in range(1, k + 1)) - np.euler_gamma

    powers = [k for k in range(30, -1, -1) if (end / 2) ** k / math.factorial(k) > 1e-9]
    weights = [digamma(k) + digamma(k + order) if second_kind else 1 for k in powers]
    return tuple(
        w / (math.factorial(k) * math.factorial(k + order)) for k, w in zip(powers, weights, strict=True)
    )


def _amplitude(order: int, z: complex) -> complex:
    """K(z) over its leading term: Hankel's integral, by the trapezoid rule."""
    squares = (np.arange(-35, 36) / 5) ** 2
    values = np.exp(-squares) * squares**order * (1 + squares / (2 * z)) ** (order - 0.5)
    return complex(np.sum(values) / 5 / math.gamma(order + 0.5))


@cache
def _wave_table(order: int, in_quadrature: bool) -> tuple[float, ...]:
    def part(x: float) -> float:
        amplitude = _amplitude(order, -1j * x)
        return amplitude.imag * x if in_quadrature else amplitude.real

    return fitted(lambda t: part(_WAVES_FROM * math.sqrt(2 / (t + 1))))


@cache
def _decay_table(order: int) -> tuple[float, ...]:
    return fitted(lambda t: _amplitude(order, 2 * _DECAY_FROM / (t + 1)).real * math.sqrt(math.pi / 2))


@cache
def _growth_table(order: int) -> tuple[float, ...]:
    """I(x) is the mean of `exp(x cos a) cos(order a)` over half a circle."""
    angles = (np.arange(1024) + 0.5) * (np.pi / 1024)

    def scaled(x: float) -> float:
        return float(np.mean(np.exp(-2 * x * np.sin(angles / 2) ** 2) * np.cos(order * angles))) * math.sqrt(
            x
        )

    return fitted(lambda t: scaled(2 * _GROWTH_FROM / (t + 1)))


def _series(x: Value, order: Value, sign: Value, end: Value, second_kind: Value) -> Value:
    total = polynomial(sign * x * x / 4, _series_table, order, end, second_kind)
    return total * x / 2 if order else total


def _singular(x: Value, order: Value, sign: Value, end: Value) -> Value:
    """What Y and K are multiples of near zero."""
    if x == 0:
        return -np.inf
    value = np.log(x / 2) * _series(x, order, sign, end, False) - _series(x, order, sign, end, True) / 2
    return value + sign / x if order else value


def _wave(x: Value, order: Value, second_kind: Value) -> Value:
    t, phase = 2 * (_WAVES_FROM / x) ** 2 - 1, x - (2 * order + 1) * np.pi / 4
    p, q = polynomial(t, _wave_table, order, False), polynomial(t, _wave_table, order, True) / x
    sine, cosine = np.sin(phase), np.cos(phase)
    return np.sqrt(2 / (np.pi * x)) * (p * sine + q * cosine if second_kind else p * cosine - q * sine)


def _j(x: Value, order: Value) -> Value:
    if abs(x) < _WAVES_FROM:
        return _series(x, order, -1.0, _WAVES_FROM, False)
    return _wave(abs(x), order, False) * (np.sign(x) if order else 1.0)


def _y(x: Value, order: Value) -> Value:
    return _singular(x, order, -1.0, _WAVES_FROM) * (2 / np.pi) if x < _WAVES_FROM else _wave(x, order, True)


def _i(x: Value, order: Value, is_scaled: Value) -> Value:
    size = abs(x)
    if size < _GROWTH_FROM:
        return _series(x, order, 1.0, _GROWTH_FROM, False) * (np.exp(-size) if is_scaled else 1.0)
    scaled = polynomial(2 * _GROWTH_FROM / size - 1, _growth_table, order) / np.sqrt(size)
    return scaled * (np.sign(x) if order else 1.0) * (1.0 if is_scaled else np.exp(size))


def _k(x: Value, order: Value, is_scaled: Value) -> Value:
    if x < _DECAY_FROM:
        value = np.inf if x == 0 else _singular(x, order, 1.0, _DECAY_FROM) * (2 * order - 1)
        return value * np.exp(x) if is_scaled else value
    scaled = polynomial(2 * _DECAY_FROM / x - 1, _decay_table, order) / np.sqrt(x)
    return scaled if is_scaled else scaled * np.exp(-x)


@implements("scipy.special.j0")
def j0(x: Value) -> Value:
    return each(lambda v: _j(v, 0), x)


@implements("scipy.special.j1")
def j1(x: Value) -> Value:
    return each(lambda v: _j(v, 1), x)


@implements("scipy.special.y0")
def y0(x: Value) -> Value:
    return each(lambda v: _y(v, 0), x)


@implements("scipy.special.y1")
def y1(x: Value) -> Value:
    return each(lambda v: _y(v, 1), x)


@implements("scipy.special.i0")
def i0(x: Value) -> Value:
    return each(lambda v: _i(v, 0, False), x)


@implements("scipy.special.i1")
def i1(x: Value) -> Value:
    return each(lambda v: _i(v, 1, False), x)


@implements("scipy.special.i0e")
def i0e(x: Value) -> Value:
    return each(lambda v: _i(v, 0, True), x)


@implements("scipy.special.i1e")
def i1e(x: Value) -> Value:
    return each(lambda v: _i(v, 1, True), x)


@implements("scipy.special.k0")
def k0(x: Value) -> Value:
    return each(lambda v: _k(v, 0, False), x)


@implements("scipy.special.k1")
def k1(x: Value) -> Value:
    return each(lambda v: _k(v, 1, False), x)


@implements("scipy.special.k0e")
def k0e(x: Value) -> Value:
    return each(lambda v: _k(v, 0, True), x)


@implements("scipy.special.k1e")
def k1e(x: Value) -> Value:
    return each(lambda v: _k(v, 1, True), x)

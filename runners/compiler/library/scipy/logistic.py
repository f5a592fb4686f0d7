"""The logistic function, entropies, and sums of exponentials."""

import numpy as np

from pybench.runners.compiler.library.axes import axes_of, inexact
from pybench.runners.compiler.library.registry import Value, implements
from pybench.runners.compiler.library.scipy.evaluation import each, precision


def _real(x: Value) -> Value:
    return np.asarray(x, precision(x))[()]


@implements("scipy.special.expit")
def expit(x: Value) -> Value:
    return 1 / (1 + np.exp(-_real(x)))


@implements("scipy.special.log_expit")
def log_expit(x: Value) -> Value:
    return np.minimum(_real(x), 0) - np.log1p(np.exp(-np.abs(_real(x))))


@implements("scipy.special.softplus")
def softplus(x: Value) -> Value:
    return -log_expit(-_real(x))


@implements("scipy.special.logit")
def logit(x: Value) -> Value:
    """Near a half, the ratio would round to 1."""
    return each(
        lambda p: np.log1p((2 * p - 1) / (1 - p)) if abs(p - 0.5) < 0.2 else np.log(np.divide(p, 1 - p)), x
    )


@implements("scipy.special.expm1")
def expm1(x: Value) -> Value:
    return np.expm1(_real(x))


@implements("scipy.special.log1p")
def log1p(x: Value) -> Value:
    return np.log1p(_real(x))


@implements("scipy.special.exprel")
def exprel(x: Value) -> Value:
    return each(lambda y: 1.0 if y == 0 else y if y == np.inf else np.expm1(y) / y, x)


def _times(logarithm: Value, x: Value, y: Value) -> Value:
    factor, argument = np.asarray(x, precision(x, y)), np.asarray(y, precision(x, y))
    return np.where((factor == 0) & (argument == argument), 0, factor * logarithm(argument))[()]


@implements("scipy.special.xlogy")
def xlogy(x: Value, y: Value) -> Value:
    return _times(np.log, x, y)


@implements("scipy.special.xlog1py")
def xlog1py(x: Value, y: Value) -> Value:
    return _times(np.log1p, x, y)


@implements("scipy.special.entr")
def entr(x: Value) -> Value:
    return np.where(_real(x) < 0, -np.inf, -xlogy(x, x))[()]


def _relative_entropy(p: Value, q: Value) -> Value:
    if p > 0 and q > 0:
        return p * (np.log1p((p - q) / q) if abs(p - q) < q / 2 else np.log(p) - np.log(q))
    return np.nan if p != p or q != q else 0.0 if p == 0 and q >= 0 else np.inf


@implements("scipy.special.rel_entr")
def rel_entr(x: Value, y: Value) -> Value:
    return each(_relative_entropy, x, y)


def _finite_peak(values: Value, axis: Value) -> Value:
    peak = np.max(values, axis, keepdims=True)
    return np.where(np.isfinite(peak), peak, 0)


@implements("scipy.special.logsumexp")
def logsumexp(a: Value, axis: Value = None, b: Value = None, keepdims: Value = False) -> Value:
    values = _real(a) if b is None else np.where(np.asarray(b) == 0, -np.inf, _real(a))
    peak = _finite_peak(values, axis)
    # The largest terms are summed apart, or they would round the others away in a result near zero.
    terms = np.exp(values - peak) if b is None else np.asarray(b) * np.exp(values - peak)
    largest = np.sum(np.where(values == peak, terms, 0), axis, keepdims=True)
    others = np.sum(np.where(values == peak, 0, terms), axis, keepdims=True)
    total = np.where(largest == 1, np.log1p(others), np.log(largest + others)) + peak
    return total if keepdims else np.squeeze(total, axes_of(total, axis))[()]


@implements("scipy.special.softmax")
def softmax(x: Value, axis: Value = None) -> Value:
    values = np.asarray(x, inexact(x))
    terms = np.exp(values - np.max(values, axis, keepdims=True))
    return terms / np.sum(terms, axis, keepdims=True)


@implements("scipy.special.log_softmax")
def log_softmax(x: Value, axis: Value = None) -> Value:
    shifted = _real(x) - _finite_peak(_real(x), axis)
    return shifted - np.log(np.sum(np.exp(shifted), axis, keepdims=True))

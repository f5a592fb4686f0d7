"""The rules of scipy.integrate for samples."""

import numpy as np

from pybench.runners.compiler.library import calculus
from pybench.runners.compiler.library.axes import along, spread, with_length
from pybench.runners.compiler.library.registry import Value, implements

implements("scipy.integrate.trapezoid")(calculus.trapezoid)


def _steps(y: Value, x: Value, dx: Value, axis: Value) -> Value:
    if x is None:
        return dx
    return spread(np.diff(x), axis % y.ndim, y.ndim) if np.ndim(x) == 1 else np.diff(x, 1, axis)


@implements("scipy.integrate.cumulative_trapezoid")
def cumulative_trapezoid(
    y: Value, x: Value = None, dx: Value = 1.0, axis: Value = -1, initial: Value = None
) -> Value:
    heights = np.asarray(y)
    sides = along(heights, axis, slice(1, None)) + along(heights, axis, slice(-1))
    totals = np.cumsum(_steps(heights, x, dx, axis) * sides / 2.0, axis)
    if initial is None:
        return totals
    return np.concatenate((np.zeros(with_length(totals.shape, axis, 1), totals.dtype), totals), axis)


@implements("scipy.integrate.simpson")
def simpson(y: Value, x: Value = None, *, dx: Value = 1.0, axis: Value = -1) -> Value:
    """A parabola through each three samples. A step that is left over lies under that of the last three."""
    if x is not None and np.ndim(x) != 1:
        raise NotImplementedError("only one grid can be compiled. Pass a vector for x")
    n = np.shape(y)[axis]
    assert n > 2, "Simpson's rule needs three samples. Use trapezoid"
    steps, pairs = np.full(n - 1, float(dx)) if x is None else np.diff(x) * 1.0, (n - 1) // 2
    left, right, weights = steps[0 : 2 * pairs : 2], steps[1 : 2 * pairs : 2], np.zeros(n)
    weights[0 : 2 * pairs : 2] += (left + right) / 6 * (2 - right / left)
    weights[1 : 2 * pairs : 2] += (left + right) ** 3 / (6 * left * right)
    weights[2 : 2 * pairs + 1 : 2] += (left + right) / 6 * (2 - left / right)
    if n % 2 == 0:
        before, last = steps[-2], steps[-1]
        weights[-1] += last * (2 * last + 3 * before) / (6 * (before + last))
        weights[-2] += last * (last + 3 * before) / (6 * before)
        weights[-3] -= last**3 / (6 * before * (before + last))
    return np.sum(np.asarray(y) * spread(weights, axis % np.ndim(y), np.ndim(y)), axis)

"""How a special function is evaluated: one number at a time, by polynomials that are fitted here."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from pybench.runners.compiler.library.registry import Value

_MOST_TERMS = 32  # which every back end unrolls
_NEGLIGIBLE = 4e-16  # just above the noise in a fitted coefficient


def precision(*args: Value) -> Value:
    """SciPy answers in float32 only where every argument is."""
    if len([arg for arg in args if np.iscomplexobj(arg)]) > 0:
        raise NotImplementedError("only real arguments can be compiled. Pass real numbers")
    return np.float64 if len([x for x in args if np.asarray(x).dtype != np.float32]) > 0 else np.float32


def doubles(x: Value) -> Value:
    return np.asarray(x, np.float64)[()]


def each(function: Value, *args: Value) -> Value:
    """`function` takes floats. JAX runs all its branches, so its loops must end for any argument."""
    dtype = precision(*args)
    if len([arg for arg in args if np.ndim(arg) > 0]) == 0:
        return dtype(function(*[float(arg) for arg in args]))
    return np.asarray(np.vectorize(function, otypes=[np.float64])(*[doubles(arg) for arg in args]), dtype)


def polynomial(t: Value, table: Value, *args: Value) -> Value:
    """`table(*args)` gives the coefficients, highest first. Odd and even ones are summed side by side."""
    square, even, odd = t * t, 0.0, 0.0
    for coefficient in table(*args):
        even, odd = odd * square + coefficient, even
    return even + t * odd


def fitted(function: Callable[[float], float]) -> tuple[float, ...]:
    """The table for a smooth function from -1 to 1, by interpolation at Chebyshev's points."""
    halves = 2 * np.arange(_MOST_TERMS) + 1
    turns = np.outer(np.arange(_MOST_TERMS), halves) % (4 * _MOST_TERMS)  # reduced while still exact
    basis = np.cos(turns * (np.pi / (2 * _MOST_TERMS)))
    values = np.array([function(t) for t in basis[1].tolist()])
    weights = basis @ (values - values[0]) * (2 / _MOST_TERMS)
    weights[0] = values.mean()
    kept = chebyshev.chebtrim(weights, _NEGLIGIBLE * abs(weights[0]))
    return tuple(chebyshev.cheb2poly(kept)[::-1].tolist())

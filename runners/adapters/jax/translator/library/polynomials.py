"""The series of `np.polynomial`, which `jax.numpy` lacks."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from numpy.polynomial import chebyshev, hermite, hermite_e, laguerre, legendre, polynomial

from pybench.runners.adapters.jax.translator.elementwise import combine
from pybench.runners.adapters.jax.translator.library.registry import rule
from pybench.runners.adapters.jax.translator.values import as_array, cast, common_dtype, is_known

_RECURRENCES: dict[Any, Callable[[int, Any, Any, Any], Any]] = {
    polynomial.polyval: lambda n, x, this, last: x * this,
    chebyshev.chebval: lambda n, x, this, last: (2 if n else 1) * x * this - last,
    legendre.legval: lambda n, x, this, last: ((2 * n + 1) * x * this - n * last) / (n + 1),
    laguerre.lagval: lambda n, x, this, last: ((2 * n + 1 - x) * this - n * last) / (n + 1),
    hermite.hermval: lambda n, x, this, last: 2 * x * this - 2 * n * last,
    hermite_e.hermeval: lambda n, x, this, last: x * this - n * last,
}
"""Each gives the polynomial of degree n + 1 from the two before it."""


def _series(following: Callable[[int, Any, Any, Any], Any], x: Any, c: Any) -> Any:
    factors = as_array(c)
    if factors.ndim != 1 or (is_known(x) and is_known(factors)):
        return NotImplemented
    dtype = common_dtype(x, factors if factors.dtype.kind in "fc" else np.float64(0))
    weights = cast(factors.read(), dtype)

    def total(points: Any) -> Any:
        points = cast(points, dtype)
        this, last = jnp.ones_like(points), 0
        result = weights[0] * this
        for degree in range(len(weights) - 1):
            this, last = following(degree, points, this, last), this
            result += weights[degree + 1] * this
        return result

    return combine(total, [x])


for _function, _following in _RECURRENCES.items():
    rule(_function)(partial(_series, _following))

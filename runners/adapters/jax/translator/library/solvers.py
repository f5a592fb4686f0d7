"""JAX's own routines in place of the loops that the shared library has for SciPy."""

import math
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.scipy import linalg

from pybench.runners.adapters.jax.translator.library.registry import rule
from pybench.runners.adapters.jax.translator.values import as_array, data_of, is_known, new_array
from pybench.runners.compiler.library.scipy import convolution, solvers

_MOST_FUSED = 64  # weights; XLA takes long to compile a longer sum


@rule(solvers.substituted)
def substituted(a: Any, x: Any, lower: Any, unit_diagonal: Any) -> Any:
    if not (is_known(lower) and is_known(unit_diagonal)):
        return NotImplemented
    return new_array(linalg.solve_triangular(data_of(a), data_of(x), 0, bool(lower), bool(unit_diagonal)))


@rule(solvers.factorised)
def factorised(a: Any) -> Any:
    return tuple(map(new_array, linalg.lu_factor(data_of(a))))


@rule(convolution.window_sums)
def window_sums(a: Any, weights: Any, skips_zeros: bool) -> Any:
    """XLA's own convolution is made for many channels, and is slow with one."""
    data, shape = jnp.asarray(data_of(a)), as_array(weights).fixed_shape
    factors, count = jnp.ravel(data_of(weights)), math.prod(shape)
    kept = [n - m + 1 for n, m in zip(data.shape, shape, strict=True)]
    starts = jnp.asarray(np.indices(shape).reshape(len(shape), count).T)

    def added(k: Any, total: Any) -> Any:
        start = np.unravel_index(k, shape) if isinstance(k, int) else starts[k]
        term = factors[k] * lax.dynamic_slice(data, list(start), kept)
        return total + (jnp.where(factors[k] != 0, term, 0) if skips_zeros else term)

    total = jnp.zeros(kept, data.dtype)
    if count > _MOST_FUSED:
        return new_array(lax.fori_loop(0, count, added, total, unroll=8))
    data = lax.optimization_barrier(data)  # or it would be computed again for each weight
    for k in range(count):
        total = added(k, total)
    return new_array(total)

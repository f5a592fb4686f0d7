"""Selecting, joining and searching, for lengths that may vary."""

from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np

from pybench.runners.adapters.jax.translator import affine
from pybench.runners.adapters.jax.translator.elementwise import combine, lazy_array
from pybench.runners.adapters.jax.translator.geometry import Span, Varying, Window, length_of, limit_of
from pybench.runners.adapters.jax.translator.indexing import nonzero
from pybench.runners.adapters.jax.translator.library.registry import rule, varying_rule
from pybench.runners.adapters.jax.translator.library.ufunc_methods import accumulate
from pybench.runners.adapters.jax.translator.library.views import ravel
from pybench.runners.adapters.jax.translator.reductions import identity_of
from pybench.runners.adapters.jax.translator.values import as_array, cast, common_dtype, is_known


@rule(np.where)
def where(condition: Any, *choices: Any) -> Any:
    if not choices:
        return nonzero(as_array(condition))
    if all(map(is_known, [condition, *choices])):
        return NotImplemented
    dtype = common_dtype(*choices)
    return combine(
        lambda c, a, b: jnp.where(cast(c, bool), cast(a, dtype), cast(b, dtype)), [condition, *choices]
    )


rule(np.nonzero)(lambda a: nonzero(as_array(a)))


def _running(ufunc: np.ufunc, a: Any, axis: int | None = None, dtype: Any = None) -> Any:
    return accumulate(ufunc, ravel(a) if axis is None else a, axis or 0, dtype)


rule(np.cumsum)(partial(_running, np.add))
rule(np.cumprod)(partial(_running, np.multiply))


@varying_rule(np.concatenate)
def concatenate(arrays: Any, axis: int = 0) -> Any:
    parts = [as_array(part).frozen() for part in arrays]
    dtype, axis, shape = common_dtype(*parts), axis % parts[0].ndim, list(parts[0].shape)
    starts: list[affine.Index] = [0]
    for part in parts:
        starts.append(starts[-1] + length_of(part.shape[axis]))
    total = starts.pop()
    limit = int(min(affine.highest(total), sum(limit_of(part.shape[axis]) for part in parts)))
    shape[axis] = total if isinstance(total, int) else Varying(total, limit)

    def compute(window: Window) -> Any:
        span, result = window[axis], None
        positions = span.positions().reshape(-1, *[1] * (len(shape) - axis - 1))
        for part, start in zip(parts, starts, strict=True):
            shifted = Span(span.start - start, span.step, span.width, False)
            data = cast(part.read([*window[:axis], shifted, *window[axis + 1 :]]), dtype)
            result = data if result is None else jnp.where(positions >= affine.emit(start), data, result)
        return result

    return lazy_array(shape, dtype, compute, parts)


@varying_rule(np.searchsorted)
def searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    """The largest value there is fills the padding, which keeps the vector sorted."""
    vector = as_array(a)
    edges = vector.filled(identity_of(np.fmin, vector.dtype))
    length = affine.emit(length_of(vector.shape[0]))
    return combine(lambda x: jnp.minimum(cast(jnp.searchsorted(edges, x, side), np.int64), length), [v])

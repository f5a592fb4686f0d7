"""`np.add.outer`, `np.maximum.accumulate`, `np.add.at` and their kin."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from pybench.runners.adapters.jax.translator.geometry import packed_window_of
from pybench.runners.adapters.jax.translator.indexing import update_at
from pybench.runners.adapters.jax.translator.library.fallback import traced_call
from pybench.runners.adapters.jax.translator.reductions import REDUCERS, identity_of, reduce
from pybench.runners.adapters.jax.translator.storage import Dense
from pybench.runners.adapters.jax.translator.tracing import Untranslatable, current
from pybench.runners.adapters.jax.translator.ufuncs import apply_ufunc
from pybench.runners.adapters.jax.translator.values import Array, as_array, cast, data_of, is_known, new_array

_SCATTERS = {
    np.add: "add",
    np.subtract: "subtract",
    np.multiply: "multiply",
    np.maximum: "max",
    np.minimum: "min",
}
_UNROLLED = 8  # steps of a running total; this halved its time


def call_ufunc_method(method: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    ufunc, name = method.__self__, method.__name__
    implementation: dict[str, Callable[..., Any]] = {
        "outer": outer,
        "reduce": _reduce,
        "accumulate": accumulate,
        "at": _at,
        "reduceat": _reduceat,
    }
    result = implementation[name](ufunc, *args, **keywords)
    if result is not NotImplemented:
        return result
    twin = getattr(getattr(jnp, ufunc.__name__, None), name, None)
    if twin is None or name == "at":
        raise Untranslatable(f"JAX has no {ufunc.__name__}.{name}. Write it as a loop")
    return traced_call(method, twin, args, keywords)


def outer(ufunc: np.ufunc, left: Any, right: Any) -> Any:
    left, right = as_array(left), as_array(right)
    return apply_ufunc(ufunc, left.rearranged([*range(left.ndim), *[None] * right.ndim]), right)


def _reduce(
    ufunc: np.ufunc, array: Any, axis: Any = 0, dtype: Any = None, keepdims: bool = False, **rest: Any
) -> Any:
    if ufunc not in REDUCERS or rest:
        return NotImplemented
    return reduce(ufunc, as_array(array), axis, dtype, keepdims)


def accumulate(ufunc: np.ufunc, array: Any, axis: int = 0, dtype: Any = None) -> Any:
    array = as_array(array)
    if is_known(array):
        return ufunc.accumulate(array.read(), axis, dtype)
    if not hasattr(jnp, ufunc.__name__):
        return NotImplemented
    dtype = ufunc.accumulate(np.ones(1, array.dtype), dtype=dtype).dtype
    data = jnp.moveaxis(cast(array.read(packed_window_of(array.shape)), dtype), axis, 0)

    def step(total: Any, item: Any) -> tuple[Any, Any]:
        total = cast(getattr(jnp, ufunc.__name__)(total, item), dtype)
        return total, total

    if len(data) > 1:  # XLA's own scans do several times the work, in order to be parallel
        current().note("a running total is one pass")
        unroll = _UNROLLED if data.ndim == 1 or len(data) <= _UNROLLED else 1
        data = jnp.concatenate([data[:1], lax.scan(step, data[0], data[1:], unroll=unroll)[1]])
    return Array.of(Dense(jnp.moveaxis(data, 0, axis)), array.shape)


def _at(ufunc: np.ufunc, array: Array, key: Any, value: Any = None) -> Any:
    return update_at(array, key, value, _SCATTERS[ufunc]) if ufunc in _SCATTERS else NotImplemented


def _reduceat(ufunc: np.ufunc, array: Any, indices: Any, axis: int = 0) -> Any:
    """Indices that never decrease make disjoint segments, which one scatter reduces."""
    if ufunc not in _SCATTERS or ufunc is np.subtract:
        return NotImplemented
    data, starts = jnp.moveaxis(as_array(array).read(), axis, 0), jnp.asarray(data_of(indices))
    data = cast(data, ufunc.reduce(np.ones(1, data.dtype)).dtype)
    ends = jnp.append(starts[1:], len(data))
    empty = jnp.full((len(starts), *data.shape[1:]), identity_of(ufunc, data.dtype))

    def by_segments() -> Any:
        segments = jnp.cumsum(jnp.zeros(len(data), np.int64).at[starts].add(1)) - 1
        return getattr(empty.at[segments], _SCATTERS[ufunc])(data, mode="drop", wrap_negative_indices=False)

    def one_by_one() -> Any:
        step = getattr(jnp, ufunc.__name__)
        return lax.map(
            lambda b: lax.fori_loop(b[0], b[1], lambda i, t: step(t, data[i]), b[2]), (starts, ends, empty)
        )

    totals = lax.cond(jnp.all(starts <= ends), by_segments, one_by_one)
    is_single = (starts >= ends).reshape(-1, *[1] * (data.ndim - 1))
    return new_array(jnp.moveaxis(jnp.where(is_single, data[starts], totals), 0, axis))

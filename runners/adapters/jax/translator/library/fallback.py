"""Calls a function that has no rule: at compile time if that is possible, or else its twin in `jax.numpy`."""

import re
import warnings
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from pybench.runners.adapters.jax.translator.measuring import constant_of
from pybench.runners.adapters.jax.translator.tracing import (
    DATA,
    NeedsConstant,
    Untranslatable,
    at_compile_time,
    current,
)
from pybench.runners.adapters.jax.translator.values import (
    FOLD_LIMIT,
    Array,
    Scalar,
    as_array,
    as_index,
    cast,
    data_of,
    is_known,
    is_traced,
    origins_of,
    wrap,
)
from pybench.runners.compiler.analyses.dtypes import NUMBER
from pybench.runners.compiler.interpreter.frames import Bound, Function
from pybench.runners.compiler.trees import flatten, leaves_of, map_leaves

_NAMESPACES = ((np, jnp), (np.linalg, jnp.linalg), (np.fft, jnp.fft))
_WITHOUT_EFFECT = {"kind", "order", "subok", "casting", "overwrite_input"}
_REFUSALS = (TypeError, ValueError, NotImplementedError, IndexError, AssertionError, OverflowError)
_PROBE_LENGTH = 3


def call_twin(function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    name, twin = getattr(function, "__name__", repr(function)), twin_of(function)
    if any(isinstance(leaf, Function | Bound) for leaf in leaves_of([args, keywords])):
        raise Untranslatable(f"{name} cannot be given one of the kernel's functions. Write it as a loop")
    if all(map(is_known, leaves_of([args, keywords]))):
        result = _fold(function, args, keywords)
        if twin is None or all(np.size(leaf) <= FOLD_LIMIT for leaf in leaves_of(result)):
            return result
        try:
            return traced_call(function, twin, args, keywords)
        except Untranslatable:
            return result
    if twin is None:
        reason = f"JAX has no {name} for values that are computed. Write it with other NumPy functions"
        raise NeedsConstant(origins_of(args, keywords), reason)
    return traced_call(function, twin, args, keywords)


def traced_call(function: Any, twin: Callable[..., Any], args: list[Any], keywords: dict[str, Any]) -> Any:
    """`twin`, giving the dtypes that NumPy's `function` would."""
    expected = _numpy_dtypes(function, args, keywords)
    keywords = {key: value for key, value in keywords.items() if key not in _WITHOUT_EFFECT}
    try:
        result = _attempt(twin, args, keywords, None)
    except Untranslatable as error:
        if not re.search("not inexact|not compatible with finfo", str(error)):
            raise
        result = _attempt(twin, args, keywords, np.float64)  # NumPy converts integers where JAX refuses them
    structure, leaves = flatten(result)
    if expected is not None and len(expected) == len(leaves):
        pairs = zip(leaves, expected, strict=True)
        narrow = [d for leaf, d in pairs if d.kind in "fc" and not np.can_cast(d, jnp.result_type(leaf))]
        if narrow:  # JAX takes small integers to float32, where NumPy takes them to float64
            leaves = leaves_of(_attempt(twin, args, keywords, np.finfo(narrow[0]).dtype))
        elif any(
            d.kind in "iu" and jnp.result_type(leaf).kind == "f"
            for leaf, d in zip(leaves, expected, strict=True)
        ):
            wide = leaves_of(_attempt(twin, args, keywords, np.float64))  # JAX convolves integers as floats
            leaves = [
                cast(leaf, np.int64) if d.kind in "iu" else leaf
                for leaf, d in zip(wide, expected, strict=True)
            ]
        leaves = [cast(leaf, dtype) for leaf, dtype in zip(leaves, expected, strict=True)]
    origins = origins_of(args, keywords) or DATA
    return structure.fill(leaf if isinstance(leaf, NUMBER) else wrap(leaf, origins) for leaf in leaves)


def twin_of(function: Any) -> Callable[..., Any] | None:
    name = getattr(function, "__name__", "")
    twins = (
        getattr(ours, name, None) for theirs, ours in _NAMESPACES if getattr(theirs, name, None) is function
    )
    return next(twins, None)


def _fold(function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    args, keywords = map_leaves(lambda v: np.array(v.read()) if isinstance(v, Array) else v, (args, keywords))
    with at_compile_time():
        return function(*args, **keywords)


def _attempt(twin: Callable[..., Any], args: list[Any], keywords: dict[str, Any], widen_to: Any) -> Any:
    def lowered(value: Any) -> Any:
        if not is_traced(value):
            return value
        data = data_of(value)
        return data if widen_to is None else cast(data, np.result_type(data.dtype, widen_to))

    def listed(value: Any) -> Any:
        is_numbers = isinstance(value, list) and all(isinstance(v, Scalar | NUMBER) for v in leaves_of(value))
        return as_array(value) if is_numbers or isinstance(value, range) else value

    spellings = [(args, keywords), (list(map(listed, args)), {k: listed(v) for k, v in keywords.items()})]
    if args and isinstance(args[0], list | tuple):  # as in np.concatenate([x, [0]])
        spellings.append(([list(map(listed, args[0])), *args[1:]], keywords))
    errors: list[Exception] = []
    for spelling in spellings:
        lowered_args, lowered_keywords = map_leaves(lowered, spelling)
        try:
            return _on_tracers(twin, lowered_args, lowered_keywords)
        except _REFUSALS as error:
            errors.append(error)
    if args and isinstance(args[0], list | tuple) and "requires ndarray" in str(errors[1]):
        return _attempt(twin, [as_array(args[0]), *args[1:]], keywords, widen_to)
    refusal = _refusal(errors[-1], leaves_of([args, keywords]))
    if current().decisions.lengths is not None and any(map(_is_computed_count, leaves_of([args, keywords]))):
        args, keywords = map_leaves(
            lambda v: constant_of(as_index(v), str(refusal)) if _is_computed_count(v) else v, (args, keywords)
        )
        return _attempt(twin, args, keywords, widen_to)
    raise refusal from errors[-1]


def _is_computed_count(value: Any) -> bool:
    return isinstance(value, Scalar) and value.dtype.kind in "iu" and bool(value.origins & DATA)


def _on_tracers(twin: Callable[..., Any], args: list[Any], keywords: dict[str, Any]) -> Any:
    """While lengths are measured, values are at hand that will not be when the kernel is compiled."""
    if current().decisions.lengths is None:
        return twin(*args, **keywords)
    structure, leaves = flatten((args, keywords))

    def run(arrays: dict[int, Any]) -> Any:
        args, keywords = structure.fill(arrays.get(i, leaf) for i, leaf in enumerate(leaves))
        return twin(*args, **keywords)

    return jax.jit(run)({i: leaf for i, leaf in enumerate(leaves) if isinstance(leaf, jax.Array)})


def _refusal(error: Exception, leaves: list[Any]) -> Untranslatable:
    scalars = [leaf for leaf in leaves if isinstance(leaf, Scalar)]
    integers = [scalar for scalar in scalars if scalar.dtype.kind in "biu"]
    if isinstance(error, jax.errors.ConcretizationTypeError | jax.errors.TracerIntegerConversionError):
        reason = "the shape of its result depends on computed values. Give it a size that is known beforehand"
    else:
        reason = f"JAX refuses it ({str(error).partition(chr(10))[0][:120]}). Write it with simpler functions"
    return NeedsConstant(origins_of(integers or scalars), reason)


def _numpy_dtypes(function: Any, args: list[Any], keywords: dict[str, Any]) -> list[np.dtype[Any]] | None:
    """Ask NumPy, on stand-ins for the arrays: tiny ones if it accepts those."""
    for longest in (_PROBE_LENGTH, None):
        probe_args, probe_keywords = map_leaves(lambda v, n=longest: _stand_in(v, n), (args, keywords))  # type: ignore[misc]
        try:
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                return [np.asarray(leaf).dtype for leaf in leaves_of(function(*probe_args, **probe_keywords))]
        except (ArithmeticError, *_REFUSALS):
            continue
    return None


def _stand_in(value: Any, longest: int | None) -> Any:
    if not isinstance(value, Array):
        return current().interpreter.example(value)
    if longest is None and is_known(value):
        return np.array(value.read())
    shape = tuple(min(length, longest or length) for length in value.fixed_shape)
    if len(shape) < 2:
        return np.ones(shape, value.dtype)
    return np.broadcast_to(np.eye(shape[-2], shape[-1], dtype=value.dtype), shape)  # linalg needs it regular

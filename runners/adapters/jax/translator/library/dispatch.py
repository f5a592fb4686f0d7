"""Chooses how to make a call: by a rule, at compile time, with its twin in `jax.numpy`, or written out."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np

from pybench.runners.adapters.jax.translator.containers import Counted, Table, before_change, items_of
from pybench.runners.adapters.jax.translator.elementwise import assign, combine, converted
from pybench.runners.adapters.jax.translator.library import shared
from pybench.runners.adapters.jax.translator.library.fallback import call_twin, twin_of
from pybench.runners.adapters.jax.translator.library.registry import RULES, VARYING_RULES
from pybench.runners.adapters.jax.translator.library.ufunc_methods import call_ufunc_method
from pybench.runners.adapters.jax.translator.tracing import DATA, Untranslatable, current
from pybench.runners.adapters.jax.translator.ufuncs import apply_ufunc
from pybench.runners.adapters.jax.translator.values import Array, as_array, as_operand, cast, is_traced
from pybench.runners.compiler.library import lookup
from pybench.runners.compiler.trees import leaves_of, map_leaves

_READING_METHODS = {"keys", "values", "items", "get", "copy", "index", "count"}


def call(function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    if getattr(function.func if isinstance(function, partial) else function, "takes_traced_values", False):
        return function(*args, **keywords)
    if lookup.definition_for(function) is function:  # a helper that the library names
        return current().interpreter.call(lookup.interpreted(function), args, keywords)
    owner = getattr(function, "__self__", None)
    if isinstance(owner, list | dict | set):
        return _call_container_method(function, args, keywords)
    if isinstance(owner, np.random.RandomState) or "numpy.random" in str(getattr(function, "__module__", "")):
        raise Untranslatable("JAX cannot reproduce NumPy's random numbers. Draw them in the inputs function")
    if isinstance(function, np.ufunc) and len(args) > function.nin:
        args, keywords = args[: function.nin], keywords | {"out": tuple(args[function.nin :])}
    if (
        getattr(function, "__module__", None) not in ("builtins", "math", "cmath")
        and function is not np.ndarray
    ):
        args = [arg.to_array() if isinstance(arg, Table) else arg for arg in args]
    if "out" not in keywords:
        return _call_pure(function, args, keywords)
    keywords = dict(keywords)
    out = keywords.pop("out")
    where = keywords.pop("where", True) if isinstance(function, np.ufunc) else True
    result = _call_pure(function, args, keywords)
    if out is None:
        return result
    for target, value in zip(leaves_of(out), leaves_of(result), strict=True):
        assign(target, value if where is True else _blend(where, value, target))
    return out[0] if isinstance(out, tuple) and len(out) == 1 else out


def _blend(where: Any, new: Any, old: Array) -> Any:
    dtype = old.dtype
    return combine(lambda mask, a, b: jnp.where(mask, cast(a, dtype), b), [where, new, old])


def _call_pure(function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    arrays = [leaf for leaf in leaves_of([args, keywords]) if isinstance(leaf, Array)]
    varies = any(array.varies for array in arrays)
    for table in (VARYING_RULES, RULES) if varies else (RULES,):
        implementation = table.get(function) if isinstance(function, Hashable) else None
        if implementation and lookup.accepts(implementation, args, keywords):
            result = implementation(*args, **keywords)
            if result is not NotImplemented:
                return result
    definition, name = lookup.definition_for(function), lookup.name_of(function)
    if definition and lookup.accepts(definition, args, keywords):
        return _by_twin_or_written_out(function, name, varies, args, keywords)
    if isinstance(function, np.ufunc) and function.signature is None:
        if unknown := keywords.keys() - {"dtype", "casting", "order"}:
            raise Untranslatable(f"{min(unknown)}= cannot be compiled here. Give out= too, or use np.where")
        return apply_ufunc(function, *args, dtype=keywords.get("dtype"))
    if isinstance(getattr(function, "__self__", None), np.ufunc):
        return call_ufunc_method(function, args, keywords)
    if (
        isinstance(function, type)
        and issubclass(function, np.generic)
        and any(map(is_traced, leaves_of(args)))
    ):
        return converted(as_operand(args[0]), function)
    return call_twin(function, map_leaves(_listed, args), keywords)


def _by_twin_or_written_out(
    function: Any, name: str, varies: bool, args: list[Any], keywords: dict[str, Any]
) -> Any:
    args = map_leaves(_listed, args)
    if not shared.is_preferred(name, varies):
        try:
            return call_twin(function, args, keywords)
        except Untranslatable as error:
            # A later attempt can make an argument constant, and for a twin it can measure a length.
            origins = getattr(error, "origins", None)
            if origins and (twin_of(function) or not origins & DATA):
                raise
    return shared.written_out(name, args, keywords)


def _listed(value: Any) -> Any:
    return (
        items_of(value)
        if isinstance(value, Counted)
        else as_array(value)
        if isinstance(value, Table)
        else value
    )


def _call_container_method(method: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    if method.__name__ in ("sort", "index", "count", "remove") and any(
        map(is_traced, leaves_of([method.__self__, args]))
    ):
        raise Untranslatable("a list of traced values cannot be searched or sorted. Use an array")
    if method.__name__ not in ("insert", "update") and args and is_traced(args[0]):
        raise Untranslatable("this list or dict needs a key that is known beforehand. Use an array")
    if method.__name__ not in _READING_METHODS:
        before_change(method.__self__)
    return method(*args, **keywords)

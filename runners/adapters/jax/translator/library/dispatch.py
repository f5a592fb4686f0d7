"""Chooses how to make a call: by a rule, at compile time, with its twin in `jax.numpy`, or written out."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from pybench.runners.adapters.jax.translator.containers import Counted, Table, before_change, items_of
from pybench.runners.adapters.jax.translator.elementwise import converted
from pybench.runners.adapters.jax.translator.library import shared
from pybench.runners.adapters.jax.translator.library.fallback import call_twin, twin_of
from pybench.runners.adapters.jax.translator.library.registry import RULES, VARYING_RULES, Rule
from pybench.runners.adapters.jax.translator.library.ufunc_methods import call_ufunc_method
from pybench.runners.adapters.jax.translator.tracing import Untranslatable, current
from pybench.runners.adapters.jax.translator.ufuncs import apply_ufunc
from pybench.runners.adapters.jax.translator.values import Array, as_array, as_operand, is_traced
from pybench.runners.compiler.interpreter import arrays, built_ins
from pybench.runners.compiler.interpreter.frames import Bound, Function, Value
from pybench.runners.compiler.library import generators, lookup
from pybench.runners.compiler.trees import leaves_of, map_leaves

_ON_CONTAINERS = (len, list, list.append, list.extend, list.pop)
_READING_METHODS = {"keys", "values", "items", "get", "copy", "index", "count"}


def call(function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    if lookup.definition_for(function) is function:  # a helper that the library names
        if function in RULES and (result := RULES[function](*args, **keywords)) is not NotImplemented:
            return result
        return current().interpreter.call(lookup.interpreted(function), args, keywords)
    owner = getattr(function, "__self__", None)
    if isinstance(owner, list | dict | set):
        return _call_container_method(function, args, keywords)
    if function is np.random.default_rng:
        return shared.written_out("np.random.default_rng", args, keywords)
    if isinstance(owner, np.random.RandomState) or "numpy.random" in str(getattr(function, "__module__", "")):
        raise Untranslatable(f"JAX would not draw NumPy's numbers. {generators.ADVICE}")
    if function is open or function is input:
        raise Untranslatable("compiled code cannot read. Move this out of the kernel")
    if isinstance(function, np.ufunc) and len(args) > function.nin:
        args, keywords = args[: function.nin], keywords | {"out": tuple(args[function.nin :])}
    if "out" in keywords:
        return arrays.with_out(current().interpreter, function, args, keywords)
    home = getattr(getattr(function, "__objclass__", function), "__module__", None)
    if home not in ("builtins", "math", "cmath"):
        args = [arg.to_array() if isinstance(arg, Table) else arg for arg in args]
    elif function not in _ON_CONTAINERS and not _are_computed(args, keywords):
        return call_twin(function, args, keywords)
    return _call_pure(function, args, keywords)


def _are_computed(*values: Value) -> bool:
    return any(is_traced(leaf) or isinstance(leaf, Counted | Function | Bound) for leaf in leaves_of(values))


def _rules_for(function: Value, varies: bool) -> Iterator[Rule]:
    if type(function).__hash__ is None:
        return
    own = (VARYING_RULES, RULES) if varies else (RULES,)
    yield from (table[function] for table in own if function in table)
    for table in (built_ins.RULES, arrays.RULES):
        if function in table:
            yield partial(table[function], current().interpreter)


def _call_pure(function: Value, args: list[Value], keywords: dict[str, Value]) -> Value:
    varies = any(isinstance(leaf, Array) and leaf.varies for leaf in leaves_of([args, keywords]))
    for rule in _rules_for(function, varies):
        if lookup.accepts(rule, args, keywords) and (result := rule(*args, **keywords)) is not NotImplemented:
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
    if isinstance(function, type) and issubclass(function, np.generic) and _are_computed(args):
        return converted(as_operand(args[0]), function)
    return call_twin(function, map_leaves(_listed, args), keywords)


def _by_twin_or_written_out(
    function: Any, name: str, varies: bool, args: list[Any], keywords: dict[str, Any]
) -> Any:
    args = map_leaves(_listed, args)
    if not shared.is_preferred(name, varies) or keywords.get("method", "linear") != "linear":
        try:
            return call_twin(function, args, keywords)
        except Untranslatable as error:
            # A later attempt can give the twin a constant argument, or a length that was measured.
            if getattr(error, "origins", None) and twin_of(function):
                raise
    return shared.written_out(name, args, keywords)


def _listed(value: Value) -> Value:
    if isinstance(value, Counted):
        return items_of(value)
    return as_array(value) if isinstance(value, Table) else value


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

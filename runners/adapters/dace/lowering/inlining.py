"""Calls of NumPy, `math` and the built-ins: folded, lowered by a rule, or inlined from the library."""

import cmath
import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from pybench.runners.adapters.dace.lowering.elementwise import as_array
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.interpreter import Interpreter
from pybench.runners.adapters.dace.lowering.library.table import lowerings
from pybench.runners.adapters.dace.lowering.lists import StoredList
from pybench.runners.adapters.dace.lowering.operators import folded
from pybench.runners.adapters.dace.lowering.values import Value, describe, is_number, is_plain
from pybench.runners.compiler.interpreter import arrays, built_ins
from pybench.runners.compiler.library import lookup

_FOLDED = (np.dtype, np.issubdtype, np.promote_types, np.can_cast, str, complex, *built_ins.RULES)


def call_library(it: Interpreter, callee: Value, args: list[Value], keywords: dict[str, Value]) -> Value:
    if not callable(callee):
        raise Inexpressible(f"{describe(callee)} cannot be called here. Call a function by its name")
    if _can_fold(callee, [*args, *keywords.values()]):
        return folded(it.b, partial(callee, **keywords), args)
    inputs = 2 if callee is np.dot else getattr(callee, "nin", len(args))
    if len(args) > inputs:
        args, keywords = args[:inputs], keywords | {"out": tuple(args[inputs:])}
    if "out" in keywords:
        return arrays.with_out(it, callee, args, keywords)
    definition = lookup.definition_for(callee)
    rules = list(_rules_for(it, callee, has_definition=bool(definition)))
    for rule in rules:
        if lookup.accepts(rule, args, keywords) and (result := rule(*args, **keywords)) is not NotImplemented:
            return result
    if definition is callee:
        return it.call(lookup.interpreted(callee), args, keywords)
    if definition and lookup.accepts(definition, args, keywords):
        return written_out(it, lookup.name_of(callee), args, keywords)
    name = getattr(callee, "__name__", describe(callee))
    if not rules and not definition:
        raise Inexpressible(f"{name} is not lowered. Write it with simpler functions, or as loops")
    form = f" with {', '.join(f'{keyword}=' for keyword in keywords)}" if keywords else ""
    raise Inexpressible(f"this form of {name}{form} is not lowered. Use a simpler one")


def written_out(it: Interpreter, name: str, args: list[Value], keywords: dict[str, Value]) -> Value:
    if not it.frame.is_library:
        it.b.note(f"{name} written out")
    args = [as_array(it.b, arg) if isinstance(arg, StoredList) else arg for arg in args]
    return it.call(lookup.interpreted(lookup.definitions()[name]), args, keywords)


def _rules_for(it: Interpreter, callee: Value, has_definition: bool) -> Iterator[Callable[..., Value]]:
    """Our own, the interpreter's, and last the one for the function's whole family."""
    own, owner = lowerings(), getattr(callee, "__self__", None)
    if callee in own:
        yield partial(own[callee], it.b)
    yield from (partial(rules[callee], it) for rules in (built_ins.RULES, arrays.RULES) if callee in rules)
    if isinstance(callee, np.ufunc) and not has_definition:
        yield partial(own["ufunc"], it.b, callee)
    elif isinstance(owner, np.ufunc) and (method := own.get(f"ufunc.{callee.__name__}")):
        yield partial(method, it.b, owner)
    elif _is_dtype(callee):
        yield partial(own["dtype"], it.b, callee)


def _is_dtype(callee: Value) -> bool:
    return isinstance(callee, type) and issubclass(callee, np.generic)


def _can_fold(callee: Value, args: list[Value]) -> bool:
    owner = getattr(callee, "__self__", None)
    if callee in _FOLDED or isinstance(owner, str):
        return is_plain(args)
    is_arithmetic = isinstance(callee, np.ufunc) or _is_dtype(callee) or owner in (math, cmath)
    are_numbers = all(isinstance(x, str) or (is_number(x) and is_plain(x)) for x in args)
    return are_numbers and (is_arithmetic or lookup.is_table(callee))

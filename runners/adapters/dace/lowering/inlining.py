"""Calls of NumPy, `math` and the built-ins: folded, inlined from the library, or lowered by a rule."""

import cmath
import math
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numpy as np

from pybench.runners.adapters.dace.lowering.attributes import Method
from pybench.runners.adapters.dace.lowering.elementwise import assign
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.interpreter import Interpreter
from pybench.runners.adapters.dace.lowering.library.table import lowering_of, method_of
from pybench.runners.adapters.dace.lowering.memory import settle
from pybench.runners.adapters.dace.lowering.values import Value, is_number, is_plain
from pybench.runners.compiler.library import lookup, mapping

_ALWAYS_FOLDED = (np.dtype, np.finfo, np.iinfo, np.issubdtype, np.promote_types, np.can_cast, str)
_FOLDED_ON_NUMBERS = (abs, bool, complex, divmod, float, int, max, min, pow, round)


@dataclass(frozen=True)
class _Vectorized:
    function: Value
    otypes: Value


def call_library(it: Interpreter, callee: Value, args: list[Value], keywords: dict[str, Value]) -> Value:
    if callee is np.vectorize and len(args) == 1 and keywords.keys() <= {"otypes"}:
        return _Vectorized(args[0], keywords.get("otypes"))
    if isinstance(callee, _Vectorized):
        return written_out(it, "np.vectorize", [callee.function, callee.otypes, *args], keywords)
    if callee is sorted and keywords and keywords.keys() <= {"key", "reverse"}:
        return it.call(mapping.sorted_by, args, keywords)
    if (callee is max or callee is min) and keywords.keys() == {"key"}:
        items = args[0] if len(args) == 1 else tuple(args)
        return it.call(mapping.best_by, [items, keywords["key"], callee is max], {})
    if isinstance(callee, Method):
        callee, args = method_of(callee.owner, callee.name), [callee.owner, *args]
    if _can_fold(callee, [*args, *keywords.values()]):
        try:
            with np.errstate(all="ignore"):
                return callee(*args, **keywords)
        except (ArithmeticError, TypeError, ValueError) as error:
            raise Inexpressible(f"this raises {type(error).__name__} ({error}). Mend it") from error
    if (callee is np.matmul or callee is np.dot) and len(args) == 3:
        args, keywords = args[:2], keywords | {"out": args[2]}
    if (callee is np.matmul or not isinstance(callee, np.ufunc)) and keywords.get("out") is not None:
        out = settle(it.b, keywords["out"])
        assign(it.b, out, it.call(callee, args, {k: v for k, v in keywords.items() if k != "out"}))
        return out
    found = lowering_of(it.b, callee, args, keywords)
    if found is callee:
        return it.call(lookup.interpreted(callee), args, keywords)
    if isinstance(found, FunctionType):
        return written_out(it, lookup.name_of(callee), args, keywords)
    return found(*args, **keywords)


def written_out(it: Interpreter, name: str, args: list[Value], keywords: dict[str, Value]) -> Value:
    if not it.frame.is_library:
        it.b.note(f"{name} written out")
    return it.call(lookup.interpreted(lookup.definitions()[name]), args, keywords)


def _can_fold(callee: Any, args: list[Value]) -> bool:
    if any(callee is function for function in _ALWAYS_FOLDED) or isinstance(
        getattr(callee, "__self__", 0), str
    ):
        return is_plain(args)
    is_arithmetic = (
        isinstance(callee, np.ufunc)
        or lookup.is_table(callee)
        or (isinstance(callee, type) and issubclass(callee, np.generic))
        or getattr(callee, "__self__", None) in (math, cmath)
        or any(callee is function for function in _FOLDED_ON_NUMBERS)
    )
    return is_arithmetic and all(isinstance(x, str) or (is_number(x) and is_plain(x)) for x in args)

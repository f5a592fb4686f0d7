"""Finds the lowering of a function or method."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from importlib import import_module
from typing import Any, TypeVar

import numpy as np

from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.lists import StoredList
from pybench.runners.adapters.dace.lowering.values import Array, Value, describe, is_number
from pybench.runners.compiler.library import lookup

Lowering = Callable[..., Value]
"""Takes the builder, then the function's own arguments."""

_L = TypeVar("_L", bound=Lowering)
_MODULES = (
    "arithmetic",
    "creation",
    "linear_algebra",
    "products",
    "python",
    "reductions",
    "routines",
    "shapes",
)
_LOWERINGS: dict[Any, Lowering] = {}
_UNLIKE_THE_FUNCTION = ("compress", "partition", "resize")
"""Any other method of an array does what NumPy's function of that name does, unless it has a lowering."""

_MATH_IN_CXX = (math.gcd, math.lcm, math.comb, math.factorial)


def lowers(*functions: Any) -> Callable[[_L], _L]:
    """A string such as "ufunc.reduce" stands for a whole family, whose lowering gets the member first."""

    def register(lowering: _L) -> _L:
        _LOWERINGS.update(dict.fromkeys(functions, lowering))
        return lowering

    return register


@cache
def _table() -> dict[Any, Lowering]:
    for module in _MODULES:
        import_module(f"{__package__}.{module}")
    return _LOWERINGS


def lowering_of(b: Builder, function: Any, args: Sequence[Value], keywords: Mapping[str, Value]) -> Lowering:
    """Our own, if it takes these arguments; or else the shared library's definition, to be inlined."""
    own = _table().get(function) if callable(function) else None
    shared = None if any(function is each for each in _MATH_IN_CXX) else lookup.definition_for(function)
    for found in (partial(own, b) if own else None if shared else _of_family(b, function), shared):
        if found and lookup.accepts(found, args, keywords):
            return found
    form = f" with {', '.join(f'{name}=' for name in keywords)}" if keywords else ""
    raise Inexpressible(f"this form of {name_of(function)}{form} is not lowered. Use a simpler one")


def _of_family(b: Builder, function: Any) -> Lowering:
    owner = getattr(function, "__self__", None)
    if isinstance(function, np.ufunc):
        family, member = "ufunc", function
    elif isinstance(owner, np.ufunc):
        family, member = f"ufunc.{function.__name__}", owner
    else:
        is_dtype = isinstance(function, type) and issubclass(function, np.generic)
        family, member = "dtype" if is_dtype else getattr(owner, "__name__", ""), function
    if family not in _table():
        raise Inexpressible(
            f"{name_of(function)} is not lowered. Write it with simpler functions, or as loops"
        )
    return partial(_table()[family], b, member)


def method_of(owner: Value, name: str) -> Any:
    """The function that does the same, with the owner as its first argument."""
    is_array = isinstance(owner, Array) or is_number(owner)
    kind = np.ndarray if is_array else list if isinstance(owner, list | StoredList) else dict
    for method in (getattr(kind, name, None), getattr(int, name, None) if is_number(owner) else None):
        if method in _table():
            return method
    if is_array and name not in _UNLIKE_THE_FUNCTION and hasattr(np.ndarray, name) and hasattr(np, name):
        return getattr(np, name)
    raise Inexpressible(f".{name} of {describe(owner)} is not lowered. Write it with simpler functions")


def name_of(function: Any) -> str:
    return str(getattr(function, "__name__", describe(function)))

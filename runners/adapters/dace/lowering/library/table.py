"""Finds the lowering of a function or method."""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from typing import Any, TypeVar

import numpy as np

from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.lists import StoredList
from pybench.runners.adapters.dace.lowering.values import Array, Value, describe, is_number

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
_SAME_AS_FUNCTION = frozenset(
    [
        "all",
        "any",
        "argmax",
        "argmin",
        "argpartition",
        "argsort",
        "choose",
        "clip",
        "compress",
        "conj",
        "conjugate",
        "copy",
        "cumprod",
        "cumsum",
        "diagonal",
        "dot",
        "max",
        "mean",
        "min",
        "nonzero",
        "prod",
        "put",
        "ravel",
        "repeat",
        "round",
        "searchsorted",
        "squeeze",
        "std",
        "sum",
        "swapaxes",
        "take",
        "trace",
        "var",
    ]
)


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


def lowering_of(b: Builder, function: Any) -> Lowering:
    if callable(function) and function in _table():
        return partial(_table()[function], b)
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
    if is_array and name in _SAME_AS_FUNCTION:
        return getattr(np, name)
    raise Inexpressible(f".{name} of {describe(owner)} is not lowered. Write it with simpler functions")


def name_of(function: Any) -> str:
    return str(getattr(function, "__name__", describe(function)))

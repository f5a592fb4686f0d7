"""The functions that have a lowering of their own. The others come from the compiler's core."""

import pkgutil
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from pybench.runners.adapters.dace.lowering import library

Lowering = Callable[..., Any]
"""Takes the builder, then the function's own arguments. With NotImplemented it leaves a call to the core."""

_L = TypeVar("_L", bound=Lowering)
_LOWERINGS: dict[Any, Lowering] = {}


def lowers(*functions: Any) -> Callable[[_L], _L]:
    """A string such as "ufunc.reduce" stands for a whole family, whose lowering gets the member first."""

    def register(lowering: _L) -> _L:
        _LOWERINGS.update(dict.fromkeys(functions, lowering))
        return lowering

    return register


@cache
def lowerings() -> dict[Any, Lowering]:
    for module in pkgutil.iter_modules(library.__path__):
        import_module(f"{__package__}.{module.name}")
    return _LOWERINGS

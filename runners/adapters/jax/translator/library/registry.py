"""The tables of rules. A rule has the parameters of the function that it stands for."""

from collections.abc import Callable
from typing import Any, TypeVar

Rule = Callable[..., Any]
_R = TypeVar("_R", bound=Rule)

RULES: dict[Any, Rule] = {}
VARYING_RULES: dict[Any, Rule] = {}
"""Tried first when an argument's length varies. A rule returns NotImplemented to pass."""


def _registrar(table: dict[Any, Rule]) -> Callable[..., Callable[[_R], _R]]:
    def for_functions(*functions: Any) -> Callable[[_R], _R]:
        def register(implementation: _R) -> _R:
            table.update(dict.fromkeys(functions, implementation))
            return implementation

        return register

    return for_functions


rule = _registrar(RULES)
varying_rule = _registrar(VARYING_RULES)

"""How a definition says which function it stands for."""

from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeAlias, TypeVar

Value: TypeAlias = Any
"""An array, a number or a constant: each call decides which."""

Function = TypeVar("Function", bound=Callable[..., Any])

DEFINITIONS: dict[str, FunctionType] = {}


def implements(*names: str) -> Callable[[Function], Function]:
    """A name is a path to import, such as `np.linalg.norm`, `math.comb` or `scipy.special.expit`.

    `ndarray.fill` is a method, and `ufunc.reduce` is one that takes the ufunc first.
    """

    def register(function: Function) -> Function:
        assert isinstance(function, FunctionType) and not DEFINITIONS.keys() & names, names
        DEFINITIONS.update(dict.fromkeys(names, function))
        return function

    return register

"""How a library function says what it replaces, and where the compiler's own version will do."""

import ast
import inspect
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from types import FunctionType
from typing import Any, TypeAlias, TypeVar

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.target import Target
from pybench.runners.adapters.source.value_types import (
    Array,
    Group,
    Scalar,
    Series,
    Type,
    arrays_in,
    is_known,
    is_narrow,
)
from pybench.runners.compiler.frontend.source import definition_of
from pybench.runners.compiler.pipeline import simplified_functions

Value: TypeAlias = Any
"""An array, a number or a constant: each call decides which."""

Function = TypeVar("Function", bound=Callable[..., Any])

_CONSTANT_PARAMETERS = ("axis", "axes", "axis1", "axis2", "keepdims", "source", "destination", "mode", "ord")


@dataclass(frozen=True)
class Native:
    """The calls that a compiler gets right by itself."""

    parameters: str
    """Those that may be given, with spaces between."""
    kinds: str = "bifc"
    """Of the dtypes of its arrays."""
    ranks: Container[int] = range(1, 33)
    narrow: bool = False
    """It also knows dtypes such as float32, if all its arrays have the same one."""
    layouts: Container[str] = ("plain", "lazy", "rows", "view", "transposed")
    unless: Callable[[Mapping[str, Type]], bool] = lambda given: False

    def covers(self, given: Mapping[str, Type]) -> bool:
        arrays = arrays_in(*given.values())
        first, axis = (
            next(iter(given.values())),
            given.get("axis", Scalar(arrays[0].dtype) if arrays else None),
        )
        return (
            set(given) <= set(self.parameters.split())
            and not isinstance(first, Series)
            and (not isinstance(first, Group) or next(iter(given)) == "arrays")
            and (axis is None or (isinstance(axis, Scalar) and (axis.value or 0) >= 0))
            and all(self._covers_array(array, arrays[0]) for array in arrays)
            and not self.unless(given)
        )

    def _covers_array(self, array: Array, first: Array) -> bool:
        is_known_dtype = array.dtype.kind in self.kinds and (self.narrow or not is_narrow(array.dtype))
        return (
            is_known_dtype
            and array.dtype == first.dtype
            and array.ndim in self.ranks
            and array.layout in self.layouts
        )


@dataclass(frozen=True)
class Replacement:
    function: FunctionType
    numba: Native | None
    pythran: Native | None

    @property
    def definition(self) -> ast.FunctionDef:
        return parsed(self.function)

    @property
    def takes_array_first(self) -> bool:
        return next(iter(inspect.signature(self.function).parameters)) in ("a", "m", "v", "x")

    def bind(self, args: Sequence[Type], keywords: Mapping[str, Type]) -> dict[str, Type] | None:
        try:
            given = inspect.signature(self.function).bind(*args, **keywords).arguments
        except TypeError:
            return None
        return {name: Group(found) if isinstance(found, tuple) else found for name, found in given.items()}

    def is_native(self, target: Target, given: Mapping[str, Type]) -> bool:
        native = self.numba if target.numba else self.pythran
        return (
            native is not None
            and not (target.thorough and self.function.__name__ not in BLAS)
            and native.covers(given)
        )

    def first_unknown_constant(self, given: Mapping[str, Type]) -> str | None:
        return next(
            (name for name in _CONSTANT_PARAMETERS if name in given and not is_known(given[name])), None
        )


BLAS = ("dot",)
"""Kept native even in a thorough translation, since no loop comes near it."""

REPLACEMENTS: dict[str, Replacement] = {}
SCALAR_HELPERS: dict[str, list[tuple[FunctionType, str, str]]] = {}


def replaces(
    *names: str, numba: Native | None = None, pythran: Native | None = None
) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        assert isinstance(function, FunctionType)
        REPLACEMENTS.update(dict.fromkeys(names, Replacement(function, numba, pythran)))
        return function

    return register


def replaces_ufunc(*names: str, numba: str = "", pythran: str = "") -> Callable[[Function], Function]:
    """For one element. `numba` and `pythran` are the kinds of dtype for which that compiler needs it."""

    def register(function: Function) -> Function:
        assert isinstance(function, FunctionType)
        for name in names:
            SCALAR_HELPERS.setdefault(name, []).append((function, numba, pythran))
        return function

    return register


@cache
def parsed(function: FunctionType) -> ast.FunctionDef:
    return nodes.marked(simplified_functions([definition_of(function)])[0], "library")

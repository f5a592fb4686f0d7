"""How an override says what it replaces, and a table where a compiler's own function will do."""

import inspect
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from typing import Any

from pybench.runners.compiler.analyses.value_types import (
    Array,
    Group,
    Scalar,
    Series,
    Type,
    arrays_in,
    is_narrow,
)
from pybench.runners.compiler.library.registry import Function, Value

OVERRIDES: dict[object, Any] = {}
ROUTINES: set[object] = set()


def overrides(replaced: str | Callable[..., Value]) -> Callable[[Function], Function]:
    """`replaced` is the name of a function, or one of the shared library's helpers."""

    def register(function: Function) -> Function:
        OVERRIDES[replaced] = function
        return function

    return register


def routine(function: Function) -> Function:
    """The adapter may build something faster in its place, which it knows by this function's name."""
    ROUTINES.add(function)
    return function


def own(function: Value, *args: Value) -> Value:
    """The translator makes this a call of the compiler's own function, whatever the tables say."""
    return function(*args)


@dataclass(frozen=True)
class Native:
    """The calls that a compiler gets right by itself."""

    options: str = ""
    """The parameters with defaults that may be given, with spaces between."""
    kinds: str = "bifc"
    """Of the dtypes of its arrays."""
    ranks: Container[int] = range(1, 33)
    narrow: bool = False
    """It also knows dtypes such as float32, if all its arrays have the same one."""
    layouts: Container[str] = ("plain", "whole", "rows", "view", "transposed")
    unless: Callable[[Mapping[str, Type]], bool] = lambda given: False
    through: Callable[..., Value] | None = None
    """Called instead with the same arguments, to spare the compiler's function what it gets wrong."""

    def covers(self, signature: inspect.Signature, given: Mapping[str, Type]) -> bool:
        arrays, (first_name, first) = arrays_in(*given.values()), next(iter(given.items()))
        optional = {name for name in given if signature.parameters[name].default is not signature.empty}
        axis = given.get("axis")
        return (
            optional <= set(self.options.split())
            and not isinstance(first, Series)
            and (not isinstance(first, Group) or first_name == "dimensions" or _are_joined(first_name, first))
            and (
                axis is None
                or self.through is not None
                or (isinstance(axis, Scalar) and (axis.value or 0) >= 0)
            )
            and all(self._covers_array(array, arrays[0]) for array in arrays)
            and (bool(arrays) or self.kinds == Native.kinds)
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


def _are_joined(parameter: str, group: Group) -> bool:
    return parameter in ("arrays", "tup") and all(isinstance(item, Array) for item in group.items)


def has_number(given: Mapping[str, Type]) -> bool:
    return not all(isinstance(found, Array) for found in given.values())


def second_is_no_number(given: Mapping[str, Type]) -> bool:
    return not isinstance(list(given.values())[1], Scalar)


def not_int64(given: Mapping[str, Type]) -> bool:
    return any(getattr(found, "dtype", None) != "int64" for found in given.values())


def by_name(table: Mapping[str, Native]) -> dict[str, Native]:
    """A key holds NumPy's names, with spaces between. Any other's starts with its module, as `:round`."""
    pairs = [(name, native) for names, native in table.items() for name in names.split()]
    return {name.replace(":", ".").lstrip(".") if ":" in name else f"np.{name}": x for name, x in pairs}

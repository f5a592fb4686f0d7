"""What is known about a value before the kernel runs."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np

from pybench.runners.compiler.analyses.dtypes import common_dtype, type_of_number

Layout: TypeAlias = Literal["plain", "whole", "rows", "view", "transposed"]
"""plain: a whole array in C order. whole: one in the order that the compiler's own function chose.
rows: a contiguous part of one. view: any other part. transposed: its axes may be in any order."""

_LAYOUTS: tuple[Layout, ...] = ("plain", "whole", "rows", "view", "transposed")


@dataclass(frozen=True)
class Scalar:
    dtype: np.dtype[Any]
    weak: bool = False
    """A Python number, which takes the precision of whatever it is combined with."""
    value: Any = None


@dataclass(frozen=True)
class Array:
    dtype: np.dtype[Any]
    ndim: int
    layout: Layout = "plain"
    unit: frozenset[int] = frozenset()
    """The axes that are known to have length 1."""
    roots: frozenset[str] = frozenset()
    """Names for the memory that it may lie in. Arrays with no root in common do not overlap."""
    grown: bool = False
    """It may stand for a scalar, as an accumulator that starts at 0 does, and so have one element."""

    weak: ClassVar[bool] = False

    @property
    def is_view(self) -> bool:
        return self.layout not in ("plain", "whole")


@dataclass(frozen=True)
class Group:
    """Anything with a fixed number of parts. Compiled code holds it as a tuple."""

    items: tuple["Type", ...]
    kind: Literal["tuple", "list", "dict", "slice", "closure", "optional"] = "tuple"
    keys: tuple[Any, ...] = ()
    """A dict's keys; or a closure's definition, then the names that it captures."""


@dataclass(frozen=True)
class Series:
    """A list or an iterator whose length is decided at run time. An empty list has no `item` yet."""

    item: "Type | None"
    values: range | None = None


@dataclass(frozen=True)
class Fixed:
    """None, text, a dtype, a NumPy function: written out where it is used, and never held in a variable."""

    value: Any


@dataclass(frozen=True)
class Unknown:
    """No rule applies to it: the compiler gets the expression as it was written."""


@dataclass(frozen=True)
class Conflict:
    """Types that no one variable can hold."""

    description: str


Type: TypeAlias = Scalar | Array | Group | Series | Fixed | Unknown | Conflict

UNKNOWN = Unknown()
NONE = Fixed(None)
INT = Scalar(np.dtype(np.int64), weak=True)
FLOAT = Scalar(np.dtype(np.float64), weak=True)
BOOL = Scalar(np.dtype(np.bool_), weak=True)


def type_of_value(value: Any, exact: bool) -> Type:
    """With `exact`, the values of numbers are kept too."""
    if isinstance(value, np.ndarray) and value.ndim and value.dtype.kind in "biufc":
        is_c = value.flags.c_contiguous
        return Array(
            value.dtype, value.ndim, "plain" if is_c else "transposed" if value.flags.fnc else "view"
        )
    if isinstance(value, np.ndarray | np.generic):
        is_number = value.dtype.kind in "biufc"
        return Scalar(value.dtype, False, value.item() if exact else None) if is_number else UNKNOWN
    if isinstance(value, bool | int | float | complex):
        return Scalar(*type_of_number(value), value if exact else None)
    if isinstance(value, slice):
        return Group(
            tuple(type_of_value(end, exact) for end in (value.start, value.stop, value.step)), "slice"
        )
    if isinstance(value, tuple) or (isinstance(value, list) and exact):
        items = tuple(type_of_value(item, exact) for item in value)
        return Group(items, "list" if isinstance(value, list) else "tuple", getattr(value, "_fields", ()))
    if isinstance(value, list):
        return Series(join_all(type_of_value(item, False) for item in value) if value else None)
    if isinstance(value, range):
        return Series(INT, value if exact else None)
    is_fixed = value is None or value is ... or isinstance(value, str | np.dtype | np.finfo | np.iinfo)
    return Fixed(value) if is_fixed or callable(value) else UNKNOWN


def is_known(found: Type) -> bool:
    """Whether its whole value is known."""
    if isinstance(found, Group):
        return found.kind in ("tuple", "list", "slice") and all(map(is_known, found.items))
    if isinstance(found, Series):
        return found.values is not None
    return isinstance(found, Fixed) or (isinstance(found, Scalar) and found.value is not None)


def is_static(found: Type) -> bool:
    """Whether it needs no place at run time."""
    if isinstance(found, Group):
        return all(map(is_static, found.items)) or (found.kind == "slice" and is_known(found))
    return isinstance(found, Fixed)


def is_narrow(dtype: np.dtype[Any]) -> bool:
    """Whether it is other than what the compilers make of Python's own numbers."""
    return dtype not in (np.bool_, np.int64, np.float64, np.complex128)


def parts_of(found: Type) -> Iterator[Type]:
    """The scalars, arrays and other leaves that it holds."""
    if isinstance(found, Group):
        for item in found.items:
            yield from parts_of(item)
    elif isinstance(found, Series) and found.item is not None:
        yield from parts_of(found.item)
    else:
        yield found


def arrays_in(*found: Type) -> list[Array]:
    return [part for each in found for part in parts_of(each) if isinstance(part, Array)]


def roots_of(*found: Type) -> frozenset[str]:
    return frozenset(root for array in arrays_in(*found) for root in array.roots)


def map_parts(found: Type, change: Callable[[Type], Type]) -> Type:
    if isinstance(found, Group):
        return replace(found, items=tuple(map_parts(item, change) for item in found.items))
    if isinstance(found, Series) and found.item is not None:
        return replace(found, item=map_parts(found.item, change))
    return change(found)


def map_roots(found: Type, change: Callable[[frozenset[str]], Iterable[str]]) -> Type:
    def changed(part: Type) -> Type:
        return replace(part, roots=frozenset(change(part.roots))) if isinstance(part, Array) else part

    return map_parts(found, changed)


def without_values(found: Type) -> Type:
    if is_static(found):
        return found
    if isinstance(found, Group):
        return replace(found, items=tuple(map(without_values, found.items)))
    if isinstance(found, Series):
        return Series(found.item and without_values(found.item))
    return replace(found, value=None) if isinstance(found, Scalar) else found


def storage(found: Type) -> Hashable:
    """Equal for types that one compiled variable can hold."""
    if isinstance(found, Scalar | Array):
        return found.dtype, getattr(found, "ndim", 0)
    if isinstance(found, Group):
        return tuple(map(storage, found.items))
    return type(found).__name__


def describe(found: Type) -> str:
    if isinstance(found, Array):
        return f"a {found.ndim}-D {found.dtype} array"
    if isinstance(found, Group):
        return f"a {found.kind} of {len(found.items)}"
    if isinstance(found, Scalar):
        return f"one {found.dtype}"
    return repr(found.value) if isinstance(found, Fixed) else "a list"


def join_all(types: Iterable[Type]) -> Type:
    return reduce(join, types)


def join(left: Type, right: Type) -> Type:
    """The type of a variable that holds one or the other."""
    if left == right:
        return left
    if isinstance(left, Conflict | Unknown) or isinstance(right, Conflict | Unknown):
        return next((side for side in (left, right) if isinstance(side, Conflict)), UNKNOWN)
    if isinstance(left, Scalar) and isinstance(right, Scalar):
        return Scalar(common_dtype(left, right), left.weak and right.weak)
    if isinstance(left, Scalar) and isinstance(right, Array):
        left, right = right, left
    if isinstance(left, Array) and isinstance(right, Scalar):
        return replace(left, dtype=common_dtype(left, right), grown=True)
    if isinstance(left, Array) and isinstance(right, Array) and left.ndim == right.ndim:
        layout = max(left.layout, right.layout, key=_LAYOUTS.index)
        unit, roots = left.unit & right.unit, left.roots | right.roots
        return Array(common_dtype(left, right), left.ndim, layout, unit, roots, left.grown or right.grown)
    if isinstance(left, Series) and isinstance(right, Series):
        return Series(join(left.item, right.item) if left.item and right.item else left.item or right.item)
    return _join_groups(left, right) or Conflict(f"{describe(left)} or {describe(right)}")


def _join_groups(left: Type, right: Type) -> Type | None:
    sides = (left, right)
    if NONE in sides or any(map(is_optional, sides)):
        held = join_all(side.items[1] if is_optional(side) else side for side in sides if side != NONE)  # type: ignore[union-attr]
        can_be_held = all(isinstance(part, Scalar | Array) for part in getattr(held, "items", [held]))
        return Group((BOOL, without_values(held)), "optional") if can_be_held else None
    if not (isinstance(left, Group) and isinstance(right, Group)):
        return None
    if (left.keys, len(left.items)) != (right.keys, len(right.items)):
        return None
    items = tuple(map(join, left.items, right.items))
    return None if any(isinstance(item, Conflict) for item in items) else replace(left, items=items)


def is_optional(found: Type) -> bool:
    """A value that may be None, held as (whether it is there, the value)."""
    return isinstance(found, Group) and found.kind == "optional"

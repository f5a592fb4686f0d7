"""The values of an evaluation. What is known when compiling is its plain Python self."""

import ast
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from types import BuiltinFunctionType, FunctionType, GeneratorType
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Value: TypeAlias = Any

UNSET: Any = type("Unset", (), {})()
NUMBER = bool | int | float | complex | np.number | np.bool_


class Stuck(Exception):
    """The message gives the cause, and how to say it otherwise."""

    node: ast.AST | None = None


class NeededAtRunTime(Stuck):
    """The lists or dicts that are made at `site` must be left to the back end."""

    def __init__(self, reason: str, site: Hashable) -> None:
        super().__init__(reason)
        self.site = site


LONGEST_UNROLLED = 64
SHORT = 16
"""The most items of a list of numbers or arrays that are taken one by one without need."""


@dataclass(eq=False)
class Loop:
    depth: int
    passes: float


class NeedsUnrolling(Stuck):
    def __init__(self, loop: Loop) -> None:
        super().__init__("this must be known when compiling, and changes in a loop. Keep it in an array")
        self.loop = loop


class Ended(Exception):
    """This path has returned, raised or jumped."""


class Fact(NamedTuple):
    """The value of one leaf of the arguments, or only its shape."""

    leaf: int
    is_shape: bool = False


@dataclass(frozen=True, eq=False)
class Code:
    """What only the compiled code knows. Unless it is a name, it has not been evaluated yet."""

    node: ast.expr
    is_numeric: bool = False
    """It is surely a number or an array, and so not None or text."""
    example: Any = UNSET
    """Its value for the arguments at hand. Of an array, only the shape and the dtype count."""
    needs: frozenset[Fact | Loop] = frozenset()
    """What `example` follows from: facts, and loops whose first pass it stands for."""
    options: tuple[Value, ...] = ()
    """It is the number of one of these symbols."""
    is_array: bool = False
    """It surely has an axis."""
    view_of: str = ""
    """The column of a table of objects into which it looks."""

    @property
    def name(self) -> str:
        return self.node.id if isinstance(self.node, ast.Name) else ""


@dataclass(frozen=True, eq=False)
class Unusable:
    """What compiled code cannot hold, such as formatted text. It does no harm until it is used."""

    error: Stuck
    number: int | None = None
    """Its place among the objects of the arguments, if it came from there."""


@dataclass(eq=False)
class Instance:
    """An object, a list or a dict. Its fields are in the heap."""

    kind: type
    name: str = ""
    site: Hashable = None
    unsure: set[Hashable] = field(default_factory=set)
    """The fields that only some paths have set."""
    twins: dict["Instance", int] = field(default_factory=dict)
    """Those that are this same object on some paths, each with its `reads` when that came about."""
    reads: int = 0
    is_stale: bool = False


class Scope(NamedTuple):
    """What the names in a function's code mean, besides its own variables."""

    outside: Mapping[str, Any]
    function: FunctionType
    is_library: bool


@dataclass(eq=False)
class Frame(Instance):
    """Its fields are the variables of one call."""

    scope: Scope = field(kw_only=True)
    own: frozenset[str] = frozenset()
    definition: ast.FunctionDef | None = None
    is_captured: bool = False
    leave: Callable[[Value], None] | None = None
    consume: Callable[[Value], None] | None = None
    """For a generator, the body of the loop that takes its items."""
    loops: list["Jumps"] = field(default_factory=list)
    finals: list[Callable[[], None]] = field(default_factory=list)


class Jumps(NamedTuple):
    on_break: Callable[[], None]
    on_continue: Callable[[], None]
    finals: int = 0


# These are tuples so that storing and merging look inside them as they do inside any other.


class Closure(NamedTuple):
    definition: ast.FunctionDef
    frame: Frame
    defaults: tuple[tuple[str, Value], ...]


class Partial(NamedTuple):
    """Also a bound method."""

    function: Value
    args: tuple[Value, ...]
    keywords: tuple[tuple[str, Value], ...] = ()


class Slice(NamedTuple):
    start: Value
    stop: Value
    step: Value


class Maybe(NamedTuple):
    """An object, or None."""

    is_there: Value
    value: Value


class Super(NamedTuple):
    after: type
    owner: Value


class Attributes(NamedTuple):
    """An object's `__dict__`."""

    owner: Instance


class Intrinsic(NamedTuple):
    """A function of ours that takes the evaluation, and then the call's own arguments."""

    function: Callable[..., Value]


class Started(NamedTuple):
    """A generator, with its arguments bound."""

    frame: Frame


def is_tuple(value: Value) -> bool:
    """One of the user's, which may have named fields."""
    return isinstance(value, tuple) and type(value).__module__ != __name__


def remade(like: tuple[Value, ...], items: Any) -> tuple[Value, ...]:
    return tuple.__new__(type(like), items)


def parts_of(value: Value) -> Iterator[Value]:
    if isinstance(value, tuple):
        for item in value:
            yield from parts_of(item)
    else:
        yield value


def map_code(change: Callable[[Code], Value], value: Value) -> Value:
    if isinstance(value, tuple):
        return remade(value, [map_code(change, item) for item in value])
    return change(value) if isinstance(value, Code) else value


def is_known(value: Value) -> bool:
    if isinstance(value, tuple):
        return is_tuple(value) and all(map(is_known, value))
    return not isinstance(value, Code | Instance | Unusable)


def is_small(value: Value) -> bool:
    """Known, and no array: working with it when compiling saves the compiled code nothing to speak of."""
    return is_known(value) and not any(isinstance(part, np.ndarray) for part in parts_of(value))


def kind_of(value: Value) -> type | None:
    """None if only the back end can tell."""
    if isinstance(value, Code):
        return np.ndarray if value.is_array else None if value.example is UNSET else type(value.example)
    kinds = {Slice: slice, Closure: FunctionType, Partial: partial, Started: GeneratorType, Attributes: dict}
    return value.kind if isinstance(value, Instance) else kinds.get(type(value), type(value))


def is_array(value: Value) -> bool:
    return value.is_array if isinstance(value, Code) else isinstance(value, np.ndarray) and value.ndim > 0


def is_symbol(value: Value) -> bool:
    """A constant for which a variable can hold a number."""
    return value is None or isinstance(
        value, str | Enum | type | FunctionType | BuiltinFunctionType | np.ufunc
    )


def are_same(left: Value, right: Value) -> bool:
    """For constants."""
    is_plain = type(left) is type(right) and isinstance(left, NUMBER | str | range)
    return left is right or (is_plain and repr(left) == repr(right))


def unusable(reason: str, node: ast.AST | None = None, number: int | None = None) -> Unusable:
    error = Stuck(reason)
    error.node = node
    return Unusable(error, number)

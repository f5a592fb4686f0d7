"""What a back end must be able to do with its values."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Protocol, TypeAlias

from pybench.runners.compiler.interpreter.frames import Frame, Refusal, Value

Index: TypeAlias = Any
"""A back end's own form for a count or a position. It takes `+` and `-`, also with Python's integers."""


class Counted(Protocol):
    """An iterable whose items can be had by number, so that a compiled loop can walk it."""

    @property
    def count(self) -> Index: ...

    @property
    def item(self) -> Callable[[Index], Value]: ...


class Operations(ABC):
    refusal: ClassVar[type[Refusal]]

    @property
    @abstractmethod
    def depth(self) -> int:
        """How many compiled loops and branches enclose the current statement."""

    @abstractmethod
    def read(self, name: str, holder: Frame | None) -> Value:
        """The value of a variable. No frame holds one that has not been given a value."""

    @abstractmethod
    def is_none(self, name: str, holder: Frame) -> Value | None:
        """For a variable that is None on some paths only, the truth value that tells."""

    @abstractmethod
    def assign(self, name: str, value: Value) -> None: ...

    @abstractmethod
    def operate(self, kind: type[ast.AST], *operands: Value) -> Value:
        """Any operator or comparison but `not`."""

    @abstractmethod
    def truth(self, value: Value) -> Value: ...

    @abstractmethod
    def negation(self, truth: Value) -> Value: ...

    @abstractmethod
    def choose(self, truth: Value, if_true: Callable[[], Value], if_false: Callable[[], Value]) -> Value: ...

    @abstractmethod
    def require(self, truth: Value, otherwise: str) -> None:
        """Check it in every call. Where it fails, the case is unsupported."""

    @abstractmethod
    def check_integers(self, kind: type[ast.AST], left: Value, right: Value) -> None:
        """Require that the result fits in 64 bits, if both are Python integers."""

    @abstractmethod
    def attribute(self, owner: Value, name: str) -> Value: ...

    @abstractmethod
    def set_attribute(self, target: ast.Attribute, value: Value) -> None: ...

    @abstractmethod
    def item(self, owner: Value, key: Value) -> Value: ...

    @abstractmethod
    def set_item(self, owner: Value, key: Value, value: Value) -> None: ...

    @abstractmethod
    def example(self, value: Value) -> Value:
        """A plain value of the same type, dtype and rank. A list that is kept as an array gets one item."""

    @abstractmethod
    def python_number(self, value: Value) -> Value:
        """`value.item()`"""

    @abstractmethod
    def call(self, function: Value, args: list[Value], keywords: dict[str, Value]) -> Value: ...

    def apply(self, function: Value, /, *args: Value, **keywords: Value) -> Value:
        return self.call(function, list(args), keywords)

    @abstractmethod
    def call_library(self, function: Value, args: list[Value], keywords: dict[str, Value]) -> Value:
        """Anything but a function whose definition is interpreted, or one of `iterators.py`."""

    @abstractmethod
    def new_list(self, items: list[Value], site: ast.expr | None = None) -> Value:
        """A later attempt may keep the lists that are made at `site` in another form."""

    @abstractmethod
    def new_dict(self, items: dict[Value, Value]) -> Value: ...

    @abstractmethod
    def constant(self, value: Value, what: str) -> Value:
        """Its plain Python value, which is needed when compiling."""

    def held(self, value: Value) -> Value:
        """The value as it is now, for a back end that would otherwise compute it where it is used."""
        return value

    @abstractmethod
    def iterate(self, iterable: Value) -> list[Value] | Counted: ...

    @abstractmethod
    def items_of(self, iterable: Value) -> list[Value]:
        """One by one, so their number must be known."""

    @abstractmethod
    def counted(self, count: Index, item: Callable[[Index], Value]) -> Counted: ...

    @abstractmethod
    def known(self, count: Index) -> int | None:
        """Its value in this call, if that can be told when compiling."""

    @abstractmethod
    def shorter(self, first: Index, second: Index) -> Index: ...

    @abstractmethod
    def integer(self, index: Index) -> Value: ...

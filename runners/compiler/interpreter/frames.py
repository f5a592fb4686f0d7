"""The functions that are being interpreted, and their variables."""

import ast
from dataclasses import dataclass
from typing import Any, TypeAlias

Value: TypeAlias = Any
"""What is known when compiling is its plain Python self. Anything else is one of the back end's stand-ins."""


class Refusal(Exception):
    """The message gives the cause, and how to say it otherwise."""

    node: ast.AST | None = None
    """The innermost piece of the user's code that was being interpreted."""


@dataclass(eq=False)
class Frame:
    variables: dict[str, Value]
    enclosing: "Frame | None" = None
    is_library: bool = False
    """It runs our own version of a NumPy function, so errors and lines are those of its caller."""
    definition: ast.FunctionDef | None = None
    depth: int = 0
    """How many compiled loops and branches enclosed its call."""

    def holder_of(self, name: str) -> "Frame | None":
        if name in self.variables:
            return self
        return self.enclosing.holder_of(name) if self.enclosing else None


@dataclass(frozen=True, eq=False)
class Function:
    """One of the user's, or of the library. Every call of it is inlined."""

    definition: ast.FunctionDef
    enclosing: Frame
    defaults: dict[str, Value] | None = None
    """None for a function at the top level, whose defaults are constants that can be evaluated late."""


@dataclass(frozen=True, eq=False)
class Bound:
    """A function with its first arguments, as a method is with its owner."""

    function: Value
    args: tuple[Value, ...]

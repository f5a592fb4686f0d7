"""Walks a kernel's syntax tree, applying the rule for each kind of node."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.lists import ItemType, Site
from pybench.runners.adapters.dace.lowering.liveness import Liveness
from pybench.runners.adapters.dace.lowering.values import Value

RAISED = "<raised>"
"""Among a frame's variables once the current path has ended in an exception."""

_Rule = TypeVar("_Rule", bound=Callable[..., Any])
_RULES: dict[type[ast.AST], Callable[..., Any]] = {}


def rule(*kinds: type[ast.AST]) -> Callable[[_Rule], _Rule]:
    def register(function: _Rule) -> _Rule:
        _RULES.update(dict.fromkeys(kinds, function))
        return function

    return register


@dataclass(eq=False)
class Frame:
    variables: dict[str, Value]
    enclosing: "Frame | None" = None
    is_prelude: bool = False
    """It runs our own version of a NumPy function, so errors and lines are those of its caller."""
    is_recursive: bool = False
    depth: int = 0
    """Of the run-time control flow in which it was called."""
    liveness: Liveness = field(default_factory=Liveness)
    optional: frozenset[str] = frozenset()
    """The variables that are None on some paths only."""
    rebuilt: frozenset[str] = frozenset()
    """The lists and dicts that are copied before each change."""


@dataclass(frozen=True, eq=False)
class Function:
    """One of the user's, or of the prelude. Every call of it is inlined."""

    definition: ast.FunctionDef | ast.Lambda
    enclosing: Frame
    defaults: dict[str, Value] | None = None


class Interpreter:
    def __init__(self, b: Builder, top: Frame, stored_lists: dict[Site, ItemType] | None) -> None:
        self.b = b
        self.frames = [top]
        self.stored_lists = stored_lists
        """The lists to keep in memory. With None there are none, and loops that fill a list are unrolled."""
        self.optional: frozenset[str] = frozenset()
        self.rebuilt: frozenset[str] = frozenset()
        self.array_sites: set[Site] = set()
        """The comprehensions for the rows of an `np.array(...)`, which are never seen as lists."""
        self.calls = 0

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    def evaluate(self, node: ast.expr) -> Value:
        return self._apply(node)

    def execute(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            if RAISED not in self.frame.variables:
                self._apply(statement)

    @contextmanager
    def inside(self, frame: Frame) -> Iterator[None]:
        self.frames.append(frame)
        try:
            yield
        finally:
            self.frames.pop()

    def _apply(self, node: ast.expr | ast.stmt) -> Value:
        line, is_users = self.b.line, not self.frame.is_prelude
        if is_users:
            self.b.line = node.lineno
        try:
            if type(node) not in _RULES:
                raise Inexpressible(f"{type(node).__name__} is not lowered. Use plain loops, ifs and arrays")
            return _RULES[type(node)](self, node)
        except Inexpressible as error:
            if is_users and error.node is None:
                error.node = node
            raise
        finally:
            self.b.line = line

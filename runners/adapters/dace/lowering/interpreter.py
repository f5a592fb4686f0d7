"""The state of one attempt at lowering a kernel."""

import ast
from dataclasses import dataclass, field

from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.iteration import LONGEST_UNROLLING
from pybench.runners.adapters.dace.lowering.lists import ItemType, Site
from pybench.runners.compiler.analyses.names import Names
from pybench.runners.compiler.interpreter import statements
from pybench.runners.compiler.interpreter.frames import Frame, Value
from pybench.runners.compiler.syntax import mark_of

RAISED = "<raised>"
"""Among a frame's variables once the current path has ended in an exception."""


@dataclass
class Decisions:
    """What earlier attempts have learnt."""

    stored_lists: dict[Site, ItemType] | None = field(default_factory=dict)
    """The lists to keep in memory. With None there are none, and loops that fill a list are unrolled."""
    optional: Names = frozenset()
    """The variables that are None on some paths only."""
    rebuilt: Names = frozenset()
    """The lists and dicts to copy before each change, wherever they have one name only."""
    longest_unrolled: int = LONGEST_UNROLLING


class Interpreter(statements.Interpreter):
    refusal = Inexpressible

    def __init__(self, b: Builder, top: Frame, decisions: Decisions) -> None:
        super().__init__(top, {})
        self.b, self.decisions = b, decisions

    @property
    def depth(self) -> int:
        return self.b.depth

    @property
    def optional(self) -> Names:
        return frozenset() if self.frame.is_library else self.decisions.optional

    @property
    def rebuilt(self) -> Names:
        return frozenset((self.frame.definition and mark_of(self.frame.definition, "rebuilt")) or ())

    @property
    def follows_known_tests(self) -> bool:
        """Lowering the path that this call does not take would never end in a recursion."""
        named = (
            frame.definition for frame in reversed(self.frames) if frame.definition and frame.definition.name
        )
        return self.frame.is_library or bool(mark_of(next(named, ast.Pass()), "recursive"))

    def execute(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            if RAISED not in self.frame.variables:
                self.visit(statement)

    def visit(self, node: ast.expr | ast.stmt) -> Value:
        line = self.b.line
        if not self.frame.is_library:
            self.b.line = node.lineno
        try:
            return super().visit(node)
        finally:
            self.b.line = line

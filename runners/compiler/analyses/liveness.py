"""The variables whose values may still be read, at each statement. The others need no one type there."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pybench.runners.compiler.analyses.names import Names, assigned, captured, read


def annotate(body: Sequence[ast.stmt]) -> None:
    """Afterwards `live_after` and `live_at_head` answer for a function's statements, and for their copies."""
    _Place(captured(*body)).block(body, frozenset())


def live_after(statement: ast.stmt) -> Names:
    return frozenset(statement.__dict__["live_after"])


def live_at_head(loop: ast.stmt) -> Names:
    """What an iteration, or the code after the loop, may read before it assigns to it."""
    return frozenset(loop.__dict__["live_at_head"])


@dataclass(frozen=True)
class _Place:
    """Each method takes what is live after some code, and gives what is live before it."""

    always: Names
    after_break: Names = frozenset()
    after_continue: Names = frozenset()

    def block(self, body: Sequence[ast.stmt], live: Names) -> Names:
        for statement in reversed(body):
            statement.__dict__["live_after"] = live | self.always
            live = self._statement(statement, live)
        return live | self.always

    def _statement(self, node: ast.stmt, live: Names) -> Names:
        match node:
            case ast.If(test, body, orelse):
                return read(test) | self.block(body, live) | self.block(orelse, live)
            case ast.For() | ast.While():
                return self._loop(node, live)
            case ast.Break():
                return self.after_break
            case ast.Continue():
                return self.after_continue
            case ast.Return() | ast.Raise():
                return read(node)
            case ast.Assign(targets):
                live -= assigned(*targets)
        return live | read(node)

    def _loop(self, node: ast.For | ast.While, live: Names) -> Names:
        head = live | self.block(node.orelse, live)
        if isinstance(node, ast.While):
            head, targets, first = head | read(node.test), Names(), Names()
        else:
            head, targets, first = head | read(node.target), assigned(node.target), read(node.iter)
        while True:
            inside = replace(self, after_break=live, after_continue=head)
            if (needed := inside.block(node.body, head) - targets) <= head:
                node.__dict__["live_at_head"] = head
                return head | first
            head |= needed

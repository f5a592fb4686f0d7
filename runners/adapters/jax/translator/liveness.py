"""Which variables a statement assigns, and which of them are read afterwards."""

import ast
from collections import Counter
from collections.abc import Iterator
from functools import cache

from pybench.runners.adapters.jax.translator.jumps import RESULT, Lowering

_CLOSURES = ast.FunctionDef | ast.Lambda
_SCOPES = _CLOSURES | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class Code:
    """A function without jumps, and what its branches and loops have to hand on."""

    def __init__(self, definition: ast.FunctionDef) -> None:
        lowering = Lowering(definition)
        self.body, self.guards = lowering.body, lowering.guards
        self.live: dict[ast.AST, set[str]] = {}
        """The variables still to be read after each `if`, and at the head of each loop."""
        nodes = [node for statement in self.body for node in _in_scope(statement)]
        self._captured = {name for node in nodes if isinstance(node, _CLOSURES) for name in _reads(node)}
        self._before_block(self.body, {RESULT})
        tests = [
            node for node in ast.walk(definition) if isinstance(node, ast.Compare) and _mentions_none(node)
        ]
        self.tested_for_none = {name for test in tests for name in _reads(test)}

    def stop_flags(self, loop: ast.AST) -> set[str]:
        return _reads(self.guards[loop]) if loop in self.guards else set()

    def _before_block(self, statements: list[ast.stmt], live: set[str]) -> set[str]:
        for statement in reversed(statements):
            live = self._before(statement, live | self._captured)
        return live

    def _before(self, node: ast.stmt, live: set[str]) -> set[str]:
        if isinstance(node, ast.If):
            self.live[node] = live
            return (
                _reads(node.test)
                | self._before_block(node.body, live)
                | self._before_block(node.orelse, live)
            )
        if isinstance(node, ast.With):
            return self._before_block(node.body, live)
        if not isinstance(node, ast.For | ast.While):
            return live - _stores(node) | _reads(node)
        guard = self.stop_flags(node)
        head = live | (_reads(node.test) if isinstance(node, ast.While) else set())
        target = _stores(node.target) if isinstance(node, ast.For) else set()
        while not (needed := self._before_block(node.body, head | guard) - target) <= head:
            head = head | needed
        self.live[node] = head
        return head | (_reads(node.iter) if isinstance(node, ast.For) else set())


class Writes:
    """The names that the code under a statement changes, by the way in which it does."""

    def __init__(self, statement: ast.stmt) -> None:
        nodes = list(_in_scope(statement))
        updates = [node for node in nodes if isinstance(node, ast.AugAssign)]
        names = {id(node): node for node in nodes if isinstance(node, ast.Name)}
        targets = [node.target for node in updates if isinstance(node.target, ast.Name)]
        self.updated = {target.id for target in targets}
        others = [node for node in names.values() if not any(node is target for target in targets)]
        self.rebound = {node.id for node in others if isinstance(node.ctx, ast.Store)}
        self.rebound |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
        stores = [n for n in nodes if isinstance(n, ast.Subscript) and isinstance(n.ctx, ast.Store)]
        self.subscripted = {node.value.id for node in stores if isinstance(node.value, ast.Name)}
        mentions = Counter(node.id for node in ast.walk(statement) if isinstance(node, ast.Name))
        additions = Counter(
            getattr(n.target, "id", "") for n in updates if isinstance(n.op, ast.Add | ast.Sub)
        )
        self.sums = frozenset(name for name, count in additions.items() if mentions[name] == count)


def _in_scope(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, _SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from _in_scope(child)


def _mentions_none(test: ast.Compare) -> bool:
    return any(
        isinstance(side, ast.Constant) and side.value is None for side in (test.left, *test.comparators)
    )


def _stores(node: ast.AST) -> set[str]:
    return {n.id for n in _in_scope(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}


def _reads(node: ast.AST) -> set[str]:
    names: set[str] = set()
    for part in _in_scope(node):
        if isinstance(part, _SCOPES):
            names |= _free_names(part)
        elif isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load):
            names.add(part.id)
        elif isinstance(part, ast.AugAssign) and isinstance(part.target, ast.Name):
            names.add(part.target.id)
    return names


@cache
def _free_names(scope: ast.AST) -> frozenset[str]:
    children = list(ast.iter_child_nodes(scope))
    bound = {name for child in children for name in _stores(child)}
    bound |= {node.arg for child in children for node in _in_scope(child) if isinstance(node, ast.arg)}
    names = {name for child in children for name in _reads(child)} - bound
    # These are evaluated outside, where a name may mean something else.
    outside = scope.args.defaults if isinstance(scope, _CLOSURES) else [scope.generators[0].iter]  # type: ignore[attr-defined]
    return frozenset(names.union(*map(_reads, outside)))

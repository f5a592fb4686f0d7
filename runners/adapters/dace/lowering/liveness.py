"""Which variables are still needed where paths meet. The others need not agree in type there."""

import ast
from collections.abc import Iterable

_COMPREHENSIONS = ast.ListComp | ast.GeneratorExp | ast.SetComp | ast.DictComp


class Liveness:
    """For statements that `without_jumps` has rewritten."""

    def __init__(self) -> None:
        self._needed: dict[ast.stmt, set[str]] = {}
        self._captured: set[str] = set()

    def analyse(self, body: list[ast.stmt], afterwards: set[str]) -> None:
        nodes = (node for statement in body for node in ast.walk(statement))
        for closure in (node for node in nodes if isinstance(node, ast.FunctionDef | ast.Lambda)):
            self._captured |= _read(closure) - {arg.arg for arg in closure.args.args}
        self._block(body, afterwards)

    def needed(self, statement: ast.stmt) -> set[str]:
        """After a branch. Or for a loop: at the start of an iteration, or after the last."""
        return self._needed[statement] | self._captured

    def _block(self, body: list[ast.stmt], live: set[str]) -> set[str]:
        for statement in reversed(body):
            live = self._statement(statement, live)
        return live

    def _statement(self, statement: ast.stmt, live: set[str]) -> set[str]:
        match statement:
            case ast.If(test, body, orelse):
                self._needed[statement] = live
                return _read(test) | self._block(body, live) | self._block(orelse, live)
            case ast.For(target, iterable, body):
                head = live | (self._block(body, set()) - assigned([target]))
                self._block(body, head)
                self._needed[statement] = head
                return head | _read(iterable)
            case ast.While(test, body):
                head = live | _read(test) | self._block(body, set())
                self._block(body, head)
                self._needed[statement] = head
                return head
            case ast.With(_, body):
                return self._block(body, live)
            case ast.Assign(targets):
                return (live - assigned(targets)) | _read(statement)
            case ast.AugAssign(target):
                return live | _read(statement) | assigned([target])
        return live | _read(statement)


def assigned(nodes: Iterable[ast.AST]) -> set[str]:
    names = set()
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif not isinstance(node, _COMPREHENSIONS | ast.FunctionDef | ast.Lambda):
            names |= assigned(ast.iter_child_nodes(node))
    return names


def _read(node: ast.AST) -> set[str]:
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    names = {name for child in ast.iter_child_nodes(node) for name in _read(child)}
    if isinstance(node, _COMPREHENSIONS):
        return names - assigned(loop.target for loop in node.generators) | _read(node.generators[0].iter)
    return names

"""Rewrites `break`, `continue` and `return` as flags, so that only `if` and loops remain."""

import ast
import copy
from dataclasses import dataclass, field

RESULT = "<result>"


@dataclass
class _Exit:
    """The flags of a function or a loop: to skip the rest of its body, and to leave the loop."""

    skip: str
    stop: str | None = None
    used: set[str] = field(default_factory=set)


class Lowering:
    def __init__(self, definition: ast.FunctionDef) -> None:
        self.guards: dict[ast.AST, ast.expr] = {}
        """For each `for` loop that can be left early, the condition for going on."""
        self._exits = [_Exit("<returned>")]
        self._loops = 0
        self.body = self._scope(copy.deepcopy(definition.body), definition)

    def _scope(self, statements: list[ast.stmt], node: ast.AST) -> list[ast.stmt]:
        body = self._block(statements)
        return [_set(flag, False, node) for flag in sorted(self._exits[-1].used)] + body

    def _block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        result: list[ast.stmt] = []
        for position, statement in enumerate(statements):
            rest = statements[position + 1 :]
            if isinstance(statement, ast.If) and _always_jumps(statement.body):
                statement.orelse, rest = statement.orelse + rest, []
            elif isinstance(statement, ast.If) and _always_jumps(statement.orelse):
                statement.body, rest = statement.body + rest, []
            may_jump, always_jumps = _may_jump(statement), _always_jumps([statement])
            result += self._statement(statement)
            if always_jumps or not rest:
                break
            if may_jump:
                return [*result, _unless(self._exits[-1].skip, self._block(rest), rest[0])]
        return result

    def _statement(self, node: ast.stmt) -> list[ast.stmt]:
        if isinstance(node, ast.Return):
            target = ast.Name(RESULT, ast.Store())
            value = _placed(ast.Assign([target], node.value or ast.Constant(None)), node)
            value.__dict__["written_as"] = node
            return [value, *(s for exit_ in self._exits for s in self._raise_flags(exit_, node, stop=True))]
        if isinstance(node, ast.Break | ast.Continue):
            return self._raise_flags(self._exits[-1], node, stop=isinstance(node, ast.Break))
        if isinstance(node, ast.For | ast.While):
            return self._loop(node)
        if isinstance(node, ast.If):
            node.body, node.orelse = self._block(node.body), self._block(node.orelse)
        elif isinstance(node, ast.With):
            node.body = self._block(node.body)
        return [node]

    def _raise_flags(self, exit_: _Exit, node: ast.AST, stop: bool) -> list[ast.stmt]:
        flags = [exit_.skip, exit_.stop] if stop and exit_.stop else [exit_.skip]
        exit_.used.update(flags)
        return [_set(flag, True, node) for flag in flags]

    def _loop(self, node: ast.For | ast.While) -> list[ast.stmt]:
        self._loops += 1
        stop = f"<stop {self._loops}>"
        self._exits.append(_Exit(f"<skip {self._loops}>", stop))
        node.body = self._scope(node.body, node)
        can_stop = stop in self._exits.pop().used
        otherwise, node.orelse = self._block(node.orelse), []
        if not can_stop:
            return [node, *otherwise]
        self.guards[node] = _unless(stop, [], node).test
        return [_set(stop, False, node), node, *([_unless(stop, otherwise, node)] if otherwise else [])]


def _placed(statement: ast.stmt, node: ast.AST) -> ast.stmt:
    return ast.fix_missing_locations(ast.copy_location(statement, node))


def _set(flag: str, value: bool, node: ast.AST) -> ast.stmt:
    return _placed(ast.Assign([ast.Name(flag, ast.Store())], ast.Constant(value)), node)


def _unless(flag: str, body: list[ast.stmt], node: ast.AST) -> ast.If:
    statement = ast.If(ast.UnaryOp(ast.Not(), ast.Name(flag, ast.Load())), body, [])
    _placed(statement, node)
    return statement


def _always_jumps(statements: list[ast.stmt]) -> bool:
    return any(
        isinstance(node, ast.Return | ast.Break | ast.Continue)
        or (isinstance(node, ast.If) and _always_jumps(node.body) and _always_jumps(node.orelse))
        for node in statements
    )


def _may_jump(node: ast.AST, in_inner_loop: bool = False) -> bool:
    if isinstance(node, ast.Return | ast.Break | ast.Continue):
        return isinstance(node, ast.Return) or not in_inner_loop
    if isinstance(node, ast.For | ast.While):
        return any(_may_jump(s, True) for s in node.body) or any(
            _may_jump(s, in_inner_loop) for s in node.orelse
        )
    children = [] if isinstance(node, ast.FunctionDef) else ast.iter_child_nodes(node)
    return any(_may_jump(child, in_inner_loop) for child in children if isinstance(child, ast.stmt))

"""Rewrites return, break and continue as flags, so that every block runs to its end.

Afterwards the only jump is `if flag: break`, as the last statement of a loop, and a function leaves its
value in the variable `RESULT`.
"""

import ast
import copy

RESULT = "<result>"
_RETURNED = "<returned>"


def without_jumps(function: ast.FunctionDef) -> list[ast.stmt]:
    body, _ = _Rewriter().block(function.body, None)
    return [_set(_RETURNED, False, function), *body]


def stop_flag(loop: ast.For | ast.While) -> tuple[list[ast.stmt], ast.expr | None]:
    """A rewritten loop's body, and the test after it that ends the loop early."""
    last = loop.body[-1]
    if isinstance(last, ast.If) and last.body and isinstance(last.body[0], ast.Break):
        return loop.body[:-1], last.test
    return loop.body, None


class _Rewriter:
    def __init__(self) -> None:
        self._loops = 0

    def block(self, statements: list[ast.stmt], loop: int | None) -> tuple[list[ast.stmt], set[str]]:
        """The new statements, and the flags that they may raise."""
        done: list[ast.stmt] = []
        for position, statement in enumerate(statements):
            rest = statements[position + 1 :]
            if isinstance(statement, ast.If) and rest:
                # The rest belongs to the branch that goes on. That spares a flag, and a merge of values.
                if _always_jumps(statement.body):
                    statement, rest = _with(statement, orelse=[*statement.orelse, *rest]), []
                elif _always_jumps(statement.orelse):
                    statement, rest = _with(statement, body=[*statement.body, *rest]), []
            new, flags = self._statement(statement, loop)
            done += new
            if _always_jumps([statement]) or not rest:
                return done, flags
            if flags:
                guarded, later = self.block(rest, loop)
                return [*done, _unless(flags, guarded, rest[0])], flags | later
        return done, set()

    def _statement(self, statement: ast.stmt, loop: int | None) -> tuple[list[ast.stmt], set[str]]:
        match statement:
            case ast.Return(value):
                result = (
                    [_located(ast.Assign([ast.Name(RESULT, ast.Store())], value), statement)] if value else []
                )
                return [*result, _set(_RETURNED, True, statement)], {_RETURNED}
            case ast.Break() | ast.Continue():
                flag = f"<{'broke' if isinstance(statement, ast.Break) else 'continued'} {loop}>"
                return [_set(flag, True, statement)], {flag}
            case ast.If():
                (body, first), (orelse, second) = (
                    self.block(statement.body, loop),
                    self.block(statement.orelse, loop),
                )
                return [_with(statement, body=body, orelse=orelse)], first | second
            case ast.With():
                body, flags = self.block(statement.body, loop)
                return [_with(statement, body=body)], flags
            case ast.For() | ast.While():
                return self._loop(statement, loop)
        return [statement], set()

    def _loop(self, statement: ast.For | ast.While, outer: int | None) -> tuple[list[ast.stmt], set[str]]:
        self._loops += 1
        broke, continued = f"<broke {self._loops}>", f"<continued {self._loops}>"
        body, flags = self.block(statement.body, self._loops)
        stops = flags - {continued}
        # No flag is up when an iteration starts. Saying so keeps them from being carried round the loop.
        body = [*(_set(flag, False, statement) for flag in sorted(flags)), *body]
        if stops:
            body.append(_located(ast.If(_any_of(stops), [ast.Break()], []), statement))
        new = [_set(broke, False, statement), _with(statement, body=body, orelse=[])]
        orelse, later = self.block(statement.orelse, outer)
        new += [_unless(stops, orelse, statement)] if stops and orelse else orelse
        return new, (stops - {broke}) | later


def _always_jumps(statements: list[ast.stmt]) -> bool:
    return any(
        isinstance(statement, ast.Return | ast.Break | ast.Continue | ast.Raise)
        or (
            isinstance(statement, ast.If)
            and _always_jumps(statement.body)
            and _always_jumps(statement.orelse)
        )
        for statement in statements
    )


def _with(statement: ast.stmt, **blocks: list[ast.stmt]) -> ast.stmt:
    changed = copy.copy(statement)
    changed.__dict__.update(blocks)
    return changed


def _located(statement: ast.stmt, like: ast.AST) -> ast.stmt:
    return ast.fix_missing_locations(ast.copy_location(statement, like))


def _set(flag: str, value: bool, like: ast.AST) -> ast.stmt:
    return _located(ast.Assign([ast.Name(flag, ast.Store())], ast.Constant(value)), like)


def _any_of(flags: set[str]) -> ast.expr:
    return ast.BoolOp(ast.Or(), [ast.Name(flag, ast.Load()) for flag in sorted(flags)])


def _unless(flags: set[str], body: list[ast.stmt], like: ast.AST) -> ast.stmt:
    return _located(ast.If(ast.UnaryOp(ast.Not(), _any_of(flags)), body, []), like)

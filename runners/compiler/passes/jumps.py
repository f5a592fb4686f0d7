"""Rewrites `return`, `break` and `continue` as flags, for a back end whose blocks must run to their ends.

The only jumps left are `if flag: break` as the last statement of a loop, and `return` as the last of the
function. Where no path has given the result a value, it stands for None.

Before:
    def kernel(x):
        for k in range(len(x)):
            if x[k] > 1:
                return k
        return -1

After:
    def kernel(x):
        _returned_ = False
        for k in range(len(x)):
            _returned_ = False
            if x[k] > 1:
                _result_ = k
                _returned_ = True
            if _returned_:
                break
        if not _returned_:
            _result_ = -1
            _returned_ = True
        return _result_

The flags' real names are in angle brackets, so no variable of the user's can have them.
"""

import ast
import itertools
from collections.abc import Iterable

from pybench.runners.compiler.analyses.exits import never_ends
from pybench.runners.compiler.syntax import assignment, changed, marked, name, negation, placed

RESULT = "<result>"
_RETURNED = "<returned>"

Block = list[ast.stmt]


def without_jumps(function: ast.FunctionDef) -> ast.FunctionDef:
    body, _ = _Rewriter().block(function.body, None)
    last = placed(ast.Return(name(RESULT)), function)
    return changed(function, body=[*_set([_RETURNED], False, function), *body, last])


def spoken(variable: str) -> str:
    """`the result` for `<result>`, in a message."""
    return variable.replace("<", "the ").replace(">", "")


def split_at_stop(loop: ast.For | ast.While) -> tuple[Block, ast.expr | None]:
    """A rewritten loop's body, and the test after it that ends the loop early."""
    match loop.body:
        case [*body, ast.If(test, [ast.Break()])]:
            return body, test
    return loop.body, None


class _Rewriter:
    """Each method gives the new statements, and the flags that they may raise. Loops go by number."""

    def __init__(self) -> None:
        self._numbers = itertools.count(1)

    def block(self, statements: Block, loop: int | None) -> tuple[Block, set[str]]:
        done: Block = []
        for position, statement in enumerate(statements):
            rest = statements[position + 1 :]
            if isinstance(statement, ast.If) and rest:
                # The rest belongs to the branch that goes on. That spares a flag, and a merge of values.
                if never_ends(statement.body):
                    statement, rest = changed(statement, orelse=[*statement.orelse, *rest]), []
                elif never_ends(statement.orelse):
                    statement, rest = changed(statement, body=[*statement.body, *rest]), []
            new, flags = self._statement(statement, loop)
            done += new
            if not rest or never_ends([statement]):
                return done, flags
            if flags:
                guarded, later = self.block(rest, loop)
                return [*done, _unless(flags, guarded, rest[0])], flags | later
        return done, set()

    def _statement(self, node: ast.stmt, loop: int | None) -> tuple[Block, set[str]]:
        match node:
            case ast.Return(value):
                result = marked(assignment(RESULT, value or ast.Constant(None)), "written_as", node)
                return [placed(result, node), *_set([_RETURNED], True, node)], {_RETURNED}
            case ast.Break() | ast.Continue():
                flag = f"<{'broke' if isinstance(node, ast.Break) else 'continued'} {loop}>"
                return _set([flag], True, node), {flag}
            case ast.If():
                (body, first), (orelse, second) = self.block(node.body, loop), self.block(node.orelse, loop)
                return [changed(node, body=body, orelse=orelse)], first | second
            case ast.For() | ast.While():
                return self._loop(node, loop)
        return [node], set()

    def _loop(self, node: ast.For | ast.While, outer: int | None) -> tuple[Block, set[str]]:
        number = next(self._numbers)
        body, flags = self.block(node.body, number)
        stops, broke = flags - {f"<continued {number}>"}, {f"<broke {number}>"}
        # No flag is up when an iteration starts. Saying so keeps them from being carried round the loop.
        body = [*_set(flags, False, node), *body]
        if stops:
            body.append(placed(ast.If(_any_of(stops), [ast.Break()], []), node))
        new = [*_set(stops & broke, False, node), changed(node, body=body, orelse=[])]
        orelse, later = self.block(node.orelse, outer)
        new += [_unless(stops, orelse, node)] if stops and orelse else orelse
        return new, (stops - broke) | later


def _set(flags: Iterable[str], value: bool, like: ast.AST) -> Block:
    return [placed(assignment(flag, ast.Constant(value)), like) for flag in sorted(flags)]


def _any_of(flags: set[str]) -> ast.expr:
    tests: list[ast.expr] = [name(flag) for flag in sorted(flags)]
    return ast.BoolOp(ast.Or(), tests) if len(tests) > 1 else tests[0]


def _unless(flags: set[str], body: Block, like: ast.AST) -> ast.stmt:
    return placed(ast.If(negation(_any_of(flags)), body, []), like)

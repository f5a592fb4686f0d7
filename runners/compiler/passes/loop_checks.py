"""Checks an index that moves with a loop's counter only at its two ends, before the loop.

Before:
    def kernel(x):
        for i in range(3):
            x[in_range(i + 1, x, 0)] += x[in_range(i, x, 0)]

After:
    def kernel(x):
        in_range(0, x, 0)
        in_range(3, x, 0)
        for i in range(3):
            x[i + 1] += x[i]

The loop is then the one that `run` times, and can be vectorised or shared among threads as that one is.
"""

import ast
from collections.abc import Iterator
from typing import Any

from pybench.runners.compiler.analyses import names
from pybench.runners.compiler.analyses.aliasing import changed_containers
from pybench.runners.compiler.analyses.exits import leaves_loop
from pybench.runners.compiler.analyses.lengths import ends_of, expression_of, polynomial_of, resized
from pybench.runners.compiler.analyses.polynomial import Poly
from pybench.runners.compiler.passes.index_checks import check, condition_of
from pybench.runners.compiler.passes.rewriting import Rewriter
from pybench.runners.compiler.syntax import Comprehension, dotted, mark_of, marked, placed


class LoopChecks(Rewriter):
    @staticmethod
    def concerns(node: ast.AST) -> bool:
        return condition_of(node) == "in_range"

    def visit_For(self, loop: ast.For) -> Any:
        self.generic_visit(loop)
        ends = ends_of(loop)
        may_return = any(isinstance(node, ast.Return | ast.Yield) for node in ast.walk(loop))
        if ends is None or may_return or leaves_loop(loop.body):
            return loop
        mover = _Mover(loop, *ends)
        kept = []
        for place, statement in enumerate(loop.body):
            if leaves_loop([statement], ast.Continue):
                kept += loop.body[place:]
                break
            kept += mover.without_checks(statement)
        loop.body = kept or [placed(ast.Pass(), loop)]
        runs = ast.Compare(expression_of(ends[0]), [ast.LtE()], [expression_of(ends[1])])
        always_runs = ((ends[1] - ends[0]).constant or -1) > 0
        before = mover.checks() if always_runs else _only_if(runs, mover.checks())
        return [*(placed(each, loop) for each in before), loop]


class _Mover(ast.NodeTransformer):
    """Takes the checks out of the statements that every iteration reaches."""

    def __init__(self, loop: ast.For, low: Poly, high: Poly) -> None:
        self._loop, self._counter, self._low, self._high = loop, dotted(loop.target), low, high
        self._moving = names.rebound(*loop.body) | resized(loop)
        self._changing = names.assigned(*loop.body) | changed_containers(loop) | self._moving
        self._offsets: dict[tuple[str, str, Poly], list[int]] = {}
        """For each array, axis and index, the constants that are added to that."""
        self._guarded: list[ast.stmt] = []

    def checks(self) -> list[ast.stmt]:
        extremes: dict[tuple[Poly, str, str], None] = {}
        for (owner, axis, index), offsets in self._offsets.items():
            ends = [index.substitute({self._counter: end}) for end in (self._low, self._high)]
            slope = index.slope(self._counter).constant
            for lowest, highest in [ends, ends[::-1]] if slope is None else [ends[:: -1 if slope < 0 else 1]]:
                extremes[lowest + min(offsets), owner, axis] = extremes[
                    highest + max(offsets), owner, axis
                ] = None
        calls = (
            check("in_range", expression_of(at), _parsed(owner), _parsed(axis))
            for at, owner, axis in extremes
        )
        return [*map(ast.Expr, calls), *self._guarded]

    def without_checks(self, statement: ast.stmt) -> list[ast.stmt]:
        match statement:
            case ast.If(test) if mark_of(statement, "only_checks"):
                if not self._is_fixed(test):
                    return [statement]
                inner = _Mover(self._loop, self._low, self._high)
                statement.body = [new for old in statement.body for new in inner.without_checks(old)]
                self._guarded += _only_if(test, inner.checks())
                return [statement] if statement.body else []
            case ast.Expr(value) if condition_of(value):
                return [statement] if self.visit(value) is value else []
            case ast.If(test):
                statement.test = self.visit(test)
            case ast.Assign() | ast.AugAssign() | ast.Expr():
                self.generic_visit(statement)
        return [statement]

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.IfExp | ast.BoolOp | ast.Lambda | Comprehension):
            return node  # its parts may not be evaluated
        self.generic_visit(node)
        if not isinstance(node, ast.Call) or condition_of(node) != "in_range":
            return node
        index, owner, axis = node.args
        poly, counter = polynomial_of(index), self._counter
        if poly is None or not dotted(owner) or names.read(owner) & (self._moving | {counter}):
            return node
        others = map(_parsed, poly.names - {counter})
        if counter in poly.slope(counter).names or not all(map(self._is_fixed, others)):
            return node
        offset = dict(poly.terms).get((), 0)
        self._offsets.setdefault((dotted(owner), ast.unparse(axis), poly - offset), []).append(offset)
        return index

    def _is_fixed(self, node: ast.expr) -> bool:
        """The elements of an array may change, where only its length is asked for."""
        sized = set(_sized(node))
        plain = {x.id for x in ast.walk(node) if isinstance(x, ast.Name) and x not in sized}
        return not (plain & (self._changing | {self._counter}) or names.read(node) & self._moving)


def _only_if(test: ast.expr, checks: list[ast.stmt]) -> list[ast.stmt]:
    return [marked(ast.If(test, checks, []), "only_checks")] if checks else []


def _sized(tree: ast.expr) -> Iterator[ast.expr]:
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(owner) | ast.Call(_, [owner]):
                yield owner


def _parsed(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body

"""Writes a `for` over itertools.product, combinations or count as the plain loops that it stands for.

Before:
    def kernel(x):
        for i, j in itertools.combinations(range(len(x)), 2):
            x[i] += x[j]

After:
    def kernel(x):
        bound = len(x)
        for counter in range(0, bound):
            for counter_2 in range(counter + 1, bound):
                i, j = counter, counter_2
                x[i] += x[j]
"""

import ast
import copy
from typing import Any

from pybench.runners.compiler.analyses.exits import leaves_loop
from pybench.runners.compiler.passes.rewriting import Rewriter
from pybench.runners.compiler.syntax import assignment, dotted, name, placed

Levels = dict[str, ast.expr]
"""Each loop's variable and iterable, from the outermost in."""


class ItertoolsLoops(Rewriter):
    @staticmethod
    def concerns(node: ast.AST) -> bool:
        return dotted(node).startswith("itertools.")

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if self.concerns(node):
            reason = (
                "this is translated only as a `for` over ranges or tuples, with no break. Write the loops"
            )
            raise self.program.unsupported(node, reason)
        return self.generic_visit(node)

    def visit_For(self, loop: ast.For) -> Any:
        self._before: list[ast.stmt] = []
        if nest := self._plain(loop):
            self.notes.append("itertools written as plain loops")
            return [self.generic_visit(placed(statement, loop)) for statement in (*self._before, nest)]
        return self.generic_visit(loop)

    def _plain(self, loop: ast.For) -> ast.stmt | None:
        """None where the loops would not mean the same."""
        call = loop.iter
        if (
            not isinstance(call, ast.Call)
            or loop.orelse
            or any(isinstance(x, ast.Starred) for x in call.args)
        ):
            return None
        tool = dotted(call.func)
        if tool == "itertools.count" and not call.keywords:
            return self._count(loop, *map(self._once, call.args))
        if tool not in ("itertools.product", "itertools.combinations") or leaves_loop(loop.body):
            return None
        levels = self._product(call) if tool == "itertools.product" else self._combinations(call)
        body = [ast.Assign([loop.target], ast.Tuple(list(map(name, levels)), ast.Load())), *loop.body]
        for variable, iterable in reversed(levels.items()):
            body = [ast.For(ast.Name(variable, ast.Store()), copy.deepcopy(iterable), body, [])]
        return body[0] if levels else None

    def _count(self, loop: ast.For, start: ast.expr | None = None, step: ast.expr | None = None) -> ast.stmt:
        counter = self.fresh("counter")
        self._before.append(assignment(counter, start or ast.Constant(0)))
        advance = assignment(counter, ast.BinOp(name(counter), ast.Add(), step or ast.Constant(1)))
        return ast.While(
            ast.Constant(True), [ast.Assign([loop.target], name(counter)), advance, *loop.body], []
        )

    def _product(self, call: ast.Call) -> Levels:
        iterables: list[ast.expr] = []
        for arg in call.args:
            if bounds := self._bounds(arg):
                iterables.append(_range(*bounds))
            elif isinstance(arg, ast.Tuple | ast.List):
                iterables.append(ast.Tuple(list(map(self._once, arg.elts)), ast.Load()))
            else:
                return {}
        repeat = _count_in(call.keywords[0].value) if call.keywords else 1
        return {self.fresh("counter"): iterable for iterable in iterables * repeat}

    def _combinations(self, call: ast.Call) -> Levels:
        bounds = self._bounds(call.args[0]) if len(call.args) == 2 else []
        if len(bounds) not in (1, 2):
            return {}
        levels: Levels = {}
        start, stop = [ast.Constant(0), *bounds][-2:]
        for _ in range(_count_in(call.args[1])):
            levels[counter := self.fresh("counter")] = _range(start, stop)
            start = ast.BinOp(name(counter), ast.Add(), ast.Constant(1))
        return levels

    def _bounds(self, node: ast.expr) -> list[ast.expr]:
        match node:
            case ast.Call(ast.Name("range"), args) if not any(isinstance(x, ast.Starred) for x in args):
                return list(map(self._once, args))
        return []

    def _once(self, node: ast.expr) -> ast.expr:
        """The tools read their arguments before the first iteration, so the body cannot change them."""
        if isinstance(getattr(node, "operand", node), ast.Constant):
            return node
        self._before.append(assignment(variable := self.fresh("bound"), node))
        return name(variable)


def _range(*bounds: ast.expr) -> ast.expr:
    return ast.Call(name("range"), list(bounds), [])


def _count_in(node: ast.expr) -> int:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, int) else 0

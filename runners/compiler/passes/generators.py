"""Makes list comprehensions of generator expressions, `map` and `filter`.

Before:
    def kernel(x):
        return sum(v * v for v in map(abs, filter(None, x)))

After:
    def kernel(x):
        return sum([v * v for v in [abs(item_2) for item_2 in [item for item in x if item]]])

`any` and `all` stop at the first item that decides. Where a later one could write, a loop keeps that so.

Before:
    def kernel(x):
        rest = list(x)
        return any(rest.pop() > k for k in range(3)), rest

After:
    def kernel(x):
        rest = list(x)

        def any_2():
            for k in range(3):
                if rest.pop() > k:
                    return True
            return False
        return any_2(), rest
"""

import ast
import copy
from typing import Any

from pybench.runners.compiler.analyses import names
from pybench.runners.compiler.analyses.effects import writes
from pybench.runners.compiler.frontend.program import Program
from pybench.runners.compiler.passes.rewriting import Rewriter
from pybench.runners.compiler.syntax import (
    Comprehension,
    as_loops,
    definition,
    dotted,
    name,
    negation,
    placed,
)


class Generators(Rewriter):
    def __init__(self, program: Program, function: ast.FunctionDef) -> None:
        super().__init__(program, function)
        self._hidden = {x for node in ast.walk(function) if _is_scope(node) for x in names.local(node)}
        self._definitions: list[ast.stmt] | None = None
        """To go before the current statement. None inside a scope that holds no statements."""

    @staticmethod
    def concerns(node: ast.AST) -> bool:
        return isinstance(node, ast.GeneratorExp) or dotted(node) in ("map", "filter")

    def visit(self, node: ast.AST) -> Any:
        is_statement = isinstance(node, ast.stmt) and not isinstance(node, ast.FunctionDef)
        if not (is_statement or _is_scope(node)):
            return super().visit(node)
        outer, self._definitions = self._definitions, [] if is_statement else None
        rewritten = super().visit(node)
        definitions, self._definitions = self._definitions, outer
        return [*definitions, rewritten] if definitions else rewritten

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.expr:
        self.generic_visit(node)
        return placed(ast.ListComp(node.elt, node.generators), node)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        is_lazy = len(node.args) == 1 and isinstance(node.args[0], ast.GeneratorExp)
        self.generic_visit(node)
        function = dotted(node.func)
        if function in self._hidden or node.keywords or any(isinstance(x, ast.Starred) for x in node.args):
            return node
        if function in ("map", "filter") and len(node.args) > 1:
            return placed(self._as_comprehension(function, *node.args), node)
        if function in ("any", "all") and is_lazy and writes(node, self.program.functions):
            return self._as_search(node, function == "any")
        return node

    def _as_comprehension(self, kind: str, function: ast.expr, *iterables: ast.expr) -> ast.expr:
        variables = [self.fresh("item") for _ in iterables]
        targets: list[ast.expr] = [ast.Name(variable, ast.Store()) for variable in variables]
        target, source = targets[0], iterables[0]
        if len(iterables) > 1:
            target, source = ast.Tuple(targets, ast.Store()), ast.Call(name("zip"), list(iterables), [])
        item = name(variables[0])
        applied = ast.Call(function, list(map(name, variables)), [])
        if kind == "map":
            return ast.ListComp(applied, [ast.comprehension(target, source, [], 0)])
        test = copy.copy(item) if isinstance(function, ast.Constant) else applied
        return ast.ListComp(item, [ast.comprehension(target, source, [test], 0)])

    def _as_search(self, node: ast.Call, wanted: bool) -> ast.expr:
        (items,) = node.args
        assert isinstance(items, ast.ListComp)
        if self._definitions is None or names.assigned(*items.generators) & names.read(items):
            self.notes.append("warning: any and all evaluate every item")
            return node
        found = ast.If(items.elt if wanted else negation(items.elt), [ast.Return(ast.Constant(wanted))], [])
        body = [as_loops(items.generators, found), ast.Return(ast.Constant(not wanted))]
        self._definitions.append(search := definition(self.fresh(dotted(node.func)), body, node))
        return placed(ast.Call(name(search.name), [], []), node)


def _is_scope(node: ast.AST) -> bool:
    return isinstance(node, names.Closure | Comprehension)

"""Gives each random draw a statement of its own, since C++ evaluates operands in any order.

Before:
    def kernel(x):
        rng = np.random.default_rng(0)
        return x * rng.random() - rng.normal()

After:
    def kernel(x):
        rng = np.random.default_rng(0)
        return x * (drawn := rng.random()) - (drawn_2 := rng.normal())
"""

import ast
from functools import cached_property

from pybench.runners.compiler.analyses.effects import is_draw, reached_from
from pybench.runners.compiler.frontend.program import Program
from pybench.runners.compiler.passes.rewriting import Rewriter
from pybench.runners.compiler.syntax import dotted, placed


class RandomDraws(Rewriter):
    @classmethod
    def apply(cls, program: Program) -> Program:
        has_draws = any(is_draw(node) for function in program.functions for node in ast.walk(function))
        return super().apply(program) if has_draws else program

    @staticmethod
    def concerns(node: ast.AST) -> bool:
        return isinstance(node, ast.Call)

    @cached_property
    def _drawing_helpers(self) -> set[str]:
        functions = self.program.functions
        return {
            helper.name
            for helper in (node for each in functions for node in ast.walk(each))
            if isinstance(helper, ast.FunctionDef)
            and any(is_draw(node) for code in reached_from(helper, functions) for node in ast.walk(code))
        }

    def _visit_statement(self, node: ast.Assign | ast.Expr | ast.Return) -> ast.stmt:
        """A call that is all that the statement evaluates stays where it is."""
        is_alone = all(isinstance(target, ast.Name) for target in getattr(node, "targets", ()))
        self.generic_visit(node.value if is_alone and isinstance(node.value, ast.Call) else node)
        return node

    visit_Assign = visit_Expr = visit_Return = _visit_statement

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if not is_draw(node) and dotted(node.func) not in self._drawing_helpers:
            return node
        return placed(ast.NamedExpr(ast.Name(self.fresh("drawn"), ast.Store()), node), node)

"""Leaves `and` and `or` only where nothing but their truth matters. As values they become conditionals.

Before:
    def kernel(x):
        if len(x) > 1 and x[0] > 0:
            return x[: len(x) - 4 or None] / (x.min() or 1)
        return len(x) > 0 and x[0] < 0

After:
    def kernel(x):
        if len(x) > 1 and x[0] > 0:
            return x[: len(x) - 4 if len(x) - 4 else None] / (first if (first := x.min()) else 1)
        return x[0] < 0 if len(x) > 0 else False
"""

import ast

from pybench.runners.compiler.passes.rewriting import Rewriter
from pybench.runners.compiler.syntax import placed


class BooleanValues(Rewriter):
    @staticmethod
    def concerns(node: ast.AST) -> bool:
        return isinstance(node, ast.BoolOp)

    def visit(self, node: ast.AST, is_test: bool = False) -> ast.AST:
        if isinstance(node, ast.BoolOp) and not is_test:
            return self._as_conditional(node)
        for field, value in ast.iter_fields(node):
            holds_tests = field in ("test", "ifs") or isinstance(
                getattr(node, "op", None), ast.Not | ast.boolop
            )
            if isinstance(value, list):
                value[:] = [self.visit(x, holds_tests) if isinstance(x, ast.AST) else x for x in value]
            elif isinstance(value, ast.AST):
                setattr(node, field, self.visit(value, holds_tests))
        return node

    def _as_conditional(self, node: ast.BoolOp) -> ast.expr:
        is_or, result = isinstance(node.op, ast.Or), self._part(node.values[-1])
        for operand in reversed(node.values[:-1]):
            if _is_truth_value(operand):
                test, value = self._part(operand, is_test=True), ast.Constant(is_or)
                result = ast.IfExp(test, *((value, result) if is_or else (result, value)))
            else:
                test, again = self.twice(self._part(operand), "first")
                result = ast.IfExp(test, *((again, result) if is_or else (result, again)))
        return placed(result, node)

    def _part(self, node: ast.expr, is_test: bool = False) -> ast.expr:
        rewritten = self.visit(node, is_test)
        assert isinstance(rewritten, ast.expr)
        return rewritten


def _is_truth_value(node: ast.expr) -> bool:
    if isinstance(node, ast.BoolOp):
        return all(map(_is_truth_value, node.values))
    return isinstance(node, ast.Compare) or isinstance(getattr(node, "op", None), ast.Not)

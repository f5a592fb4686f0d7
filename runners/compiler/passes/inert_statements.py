"""Drops what makes no difference to compiled code, which neither warns nor frees a variable early.

Before:
    def kernel(x):
        y = x + 1
        with np.errstate(divide="ignore"):
            x = 1 / y
        del y
        return x

After:
    def kernel(x):
        y = x + 1
        x = 1 / y
        return x
"""

import ast

from pybench.runners.compiler.frontend.source import drop_needless_passes
from pybench.runners.compiler.passes.rewriting import Rewriter
from pybench.runners.compiler.syntax import dotted


class InertStatements(Rewriter):
    @staticmethod
    def concerns(node: ast.AST) -> bool:
        if isinstance(node, ast.With):
            calls = (getattr(item.context_expr, "func", item) for item in node.items)
            return all(dotted(call) == "np.errstate" for call in calls)
        return isinstance(node, ast.Delete) and all(isinstance(target, ast.Name) for target in node.targets)

    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        drop_needless_passes(node)
        if not self.concerns(node):
            return node
        return node.body if isinstance(node, ast.With) else ast.copy_location(ast.Pass(), node)

"""Names the parts of a very deep expression, since every compiler walks a tree by recursion.

The operations and their order stay as they were. The example is for a limit of two levels.

Before:
    def kernel(x):
        return x + 1 + 2 + 3 + 4 + 5

After:
    def kernel(x):
        return (part_2 := (part := x + 1 + 2) + 3 + 4) + 5
"""

import ast

from pybench.runners.compiler.passes.rewriting import Rewriter
from pybench.runners.compiler.syntax import placed

DEEPEST = 40  # Python parses 200 levels of brackets, and a cast may add several to each operation


class LongExpressions(Rewriter):
    @staticmethod
    def concerns(node: ast.AST) -> bool:
        return isinstance(node, ast.stmt) and any(
            _depth(part) > DEEPEST for part in ast.iter_child_nodes(node)
        )

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        node.left, node.right = self._shallow(node.left), self._shallow(node.right)
        return node

    def _shallow(self, node: ast.expr) -> ast.expr:
        if _depth(node) < DEEPEST:
            return node
        self.notes.append("a long expression is computed in parts")
        return placed(ast.NamedExpr(ast.Name(self.fresh("part"), ast.Store()), node), node)


def _depth(node: ast.AST) -> int:
    """How many operators lie on the longest way down, as far as a part that has a name."""
    if isinstance(node, ast.NamedExpr | ast.stmt):
        return 0
    return isinstance(node, ast.BinOp) + max(map(_depth, ast.iter_child_nodes(node)), default=0)

"""Leaves every comparison with two sides. What stands between two of them is still evaluated once.

Before:
    def kernel(x):
        if 0 < x[0] <= x.sum() < 9:
            return 1
        return 0

After:
    def kernel(x):
        if 0 < x[0] and x[0] <= (middle := x.sum()) and middle < 9:
            return 1
        return 0
"""

import ast

from pybench.runners.compiler.passes.rewriting import Rewriter
from pybench.runners.compiler.syntax import placed


class ChainedComparisons(Rewriter):
    @staticmethod
    def concerns(node: ast.AST) -> bool:
        return isinstance(node, ast.Compare) and len(node.ops) > 1

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        left, links = node.left, list[ast.expr]()
        for op, side in zip(node.ops[:-1], node.comparators, strict=False):
            right, again = self.twice(side, "middle")
            links.append(ast.Compare(left, [op], [right]))
            left = again
        last = ast.Compare(left, node.ops[-1:], node.comparators[-1:])
        return placed(ast.BoolOp(ast.And(), [*links, last]), node) if links else node

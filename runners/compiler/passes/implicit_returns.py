"""Writes out the None that a function returns by reaching its end, where other paths return a value.

A back end takes a result that some path leaves unset to be unused there, which is faster. So this is done
only where the None could be noticed: in the kernel, and in the helpers of a program that compares with None.

Before:
    def kernel(x):
        for k in range(len(x)):
            if x[k] > 5:
                return k

After:
    def kernel(x):
        for k in range(len(x)):
            if x[k] > 5:
                return k
        return None
"""

import ast

from pybench.runners.compiler.analyses import names
from pybench.runners.compiler.analyses.exits import never_ends
from pybench.runners.compiler.passes.rewriting import Rewriter
from pybench.runners.compiler.syntax import is_none, marked, placed


class ImplicitReturns(Rewriter):
    @staticmethod
    def concerns(node: ast.AST) -> bool:
        if not isinstance(node, ast.FunctionDef) or never_ends(node.body):
            return False
        return any(isinstance(x, ast.Return) and x.value for x in names.in_scope(*node.body))

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self.generic_visit(node)
        tests = (x for each in self.program.functions for x in ast.walk(each) if isinstance(x, ast.Compare))
        is_noticed = node.name == self.program.entry or any(is_none(x.comparators[0]) for x in tests)
        if is_noticed and self.concerns(node):
            node.body.append(placed(marked(ast.Return(ast.Constant(None)), "implicit"), node.body[-1]))
        return node

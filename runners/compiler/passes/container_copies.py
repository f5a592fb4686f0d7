"""Gives a list or dict a changed copy of itself wherever an item is replaced. A back end asks for this.

That means the same only for `aliasing.unshared_containers`. Their items then pass from one iteration to the
next as a tuple's do.

Before:
    def kernel(x):
        moments = [x, x]
        for k in range(4):
            moments[k % 2] = 0.9 * moments[k % 2] + x
        return moments

After:
    def kernel(x):
        moments = [x, x]
        for k in range(4):
            moments = moments.copy()
            moments[k % 2] = 0.9 * moments[k % 2] + x
        return moments
"""

import ast
import copy
from collections.abc import Set

from pybench.runners.compiler.analyses.aliasing import changed_containers
from pybench.runners.compiler.syntax import assignment, name, placed


def copying_before_changes(function: ast.FunctionDef, containers: Set[str]) -> ast.FunctionDef:
    class Copier(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST | list[ast.AST]:
            if not isinstance(node, ast.Assign | ast.AugAssign):
                return self.generic_visit(node)
            changed = sorted(containers & changed_containers(node))
            copies = [
                assignment(x, ast.Call(ast.Attribute(name(x), "copy", ast.Load()), [], [])) for x in changed
            ]
            return [*(placed(each, node) for each in copies), node]

    if containers:
        Copier().generic_visit(function := copy.deepcopy(function))
    return function

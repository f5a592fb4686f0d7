"""Keeps an element a number, for PyTorch and CuPy: each makes it a view, which a later write would change.

Before:
    def kernel(x, i):
        total = x[i]
        total += 1

After:
    def kernel(x, i):
        total = _Indexed(x)[i]
        if _is_scalar(total):
            total = total + 1
        else:
            total += 1
"""

import ast

from pybench.runners.compiler.passes.rewriting import Rewriter
from pybench.runners.compiler.syntax import assignment, changed, dotted, name, placed, template


class DeviceScalars(Rewriter):
    """The adapter supplies `_Indexed`, `_is_scalar` and `_dtype_of`."""

    @staticmethod
    def concerns(node: ast.AST) -> bool:
        return isinstance(node, ast.Subscript | ast.AugAssign | ast.Attribute)

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        indices = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        is_shape = isinstance(node.value, ast.Attribute) and node.value.attr == "shape"
        if is_shape or all(isinstance(index, ast.Slice) for index in indices):
            return node
        return changed(node, value=placed(template("_Indexed(_0)", node.value), node))

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        self.generic_visit(node)
        return (
            placed(template("_dtype_of(_0)", node.value), node)
            if node.attr == "dtype" and dotted(node) != "np.dtype"
            else node
        )

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        self.generic_visit(node)
        if not isinstance(node.target, ast.Name):
            return node
        variable = name(node.target.id)
        anew = assignment(variable.id, ast.BinOp(variable, node.op, node.value))
        return placed(ast.If(template("_is_scalar(_0)", variable), [anew], [node]), node)

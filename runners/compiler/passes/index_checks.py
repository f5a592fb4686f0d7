"""Has each index checked, unless it is provably within its axis. A check gives its first argument back.

Before:
    def kernel(x):
        total = x[0]
        for i in range(1, len(x)):
            total += x[i - 1] * x[int(x[i])]
        return total

After:
    def kernel(x):
        total = x[in_range(0, x, 0)]
        for i in range(1, len(x)):
            total += x[i - 1] * x[in_range(int(x[i]), x, 0)]
        return total
"""

import ast
import copy
from typing import Any

from pybench.runners.compiler.analyses.lengths import Lengths
from pybench.runners.compiler.frontend.program import Program
from pybench.runners.compiler.passes.rewriting import Rewriter
from pybench.runners.compiler.syntax import Comprehension, dotted, is_none, mark_of, name, placed


def check(condition: str, value: ast.expr, *others: ast.expr) -> ast.expr:
    """`value`, after the test of one of the functions in library/conditions.py."""
    call = ast.Call(name(condition), [value, *others], [])
    call.__dict__["condition"] = condition
    return placed(call, value) if hasattr(value, "lineno") else call


def condition_of(node: ast.AST) -> str | None:
    found: str | None = mark_of(node, "condition")
    return found


def unchecked(node: ast.expr) -> ast.expr:
    """A copy of an expression whose checks have been made already."""

    class Stripper(ast.NodeTransformer):
        def visit_Call(self, call: ast.Call) -> Any:
            return self.visit(call.args[0]) if condition_of(call) else self.generic_visit(call)

    stripped: ast.expr = Stripper().visit(copy.deepcopy(node))
    return stripped


class IndexChecks(Rewriter):
    def __init__(self, program: Program, function: ast.FunctionDef) -> None:
        super().__init__(program, function)
        self._scopes: list[Lengths | None] = []

    @staticmethod
    def concerns(node: ast.AST) -> bool:
        return isinstance(node, ast.Subscript)

    def visit(self, node: ast.AST) -> Any:
        """Nothing is proved in a comprehension or a lambda, whose variables may hide others."""
        if not isinstance(node, ast.FunctionDef | ast.Lambda | Comprehension):
            return super().visit(node)
        self._scopes.append(Lengths(node) if isinstance(node, ast.FunctionDef) else None)
        self.generic_visit(node)
        self._scopes.pop()
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        if lengths := self._scopes[-1]:
            lengths.learn(node)
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        lengths = self._scopes[-1]
        assert lengths
        node.iter, node.orelse = self.visit(node.iter), list(map(self.visit, node.orelse))
        with lengths.inside(node):
            node.body = list(map(self.visit, node.body))
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        attribute = getattr(node.value, "attr", "")
        if dotted(node.value).startswith("np.") or attribute in ("shape", "strides"):
            return node
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        lengths, owner = self._scopes[-1], None
        for at, axis in _axes(parts).items():
            if lengths and lengths.is_within(parts[at], node.value, axis):
                continue
            if isinstance(node.value, ast.Attribute) and attribute == "flat":
                parts[at] = check("can_take", parts[at], unchecked(node.value.value))
                continue
            if owner is None:
                plain = unchecked(node.value)
                is_cheap = not any(isinstance(part, ast.Call | ast.NamedExpr) for part in ast.walk(plain))
                node.value, owner = (node.value, plain) if is_cheap else self.twice(node.value, "indexed")
            parts[at] = check(
                "in_range", parts[at], copy.deepcopy(owner), ast.parse(str(axis), mode="eval").body
            )
        node.slice = node.slice if isinstance(node.slice, ast.Tuple) else parts[0]
        return node


def _axes(parts: list[ast.expr]) -> dict[int, int]:
    """For the place of each part that may be out of range, its axis. After `...` they count from the end."""
    places = [at for at, part in enumerate(parts) if not is_none(part) and dotted(part) != "np.newaxis"]
    found, shift = {}, 0
    for axis, at in enumerate(places):
        match parts[at]:
            case ast.Constant(value) if value is ...:
                shift = -len(places)
            case ast.Starred():
                shift = -len(places)
            case ast.Slice() | ast.Constant(str()):
                pass
            case _:
                found[at] = axis + shift
    return found

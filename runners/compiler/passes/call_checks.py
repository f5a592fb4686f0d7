"""Has the values checked at which a function raises. The user's own exceptions become plain stops.

Before:
    def kernel(x):
        assert len(x) > 1, f"only {len(x)}"
        return np.max(np.abs(x[x > 1])), np.linalg.inv(np.diag(x))

After:
    def kernel(x):
        if not len(x) > 1:
            raise AssertionError('example.py:2: assert len(x) > 1')
        return np.max(np.abs(not_empty(x[x > 1]))), finite(np.linalg.inv(finite(np.diag(x))))

Compiled code only has to stop. The exception itself comes from running the original.
"""

import ast
import copy
from typing import Any

import numpy as np

from pybench.runners.compiler.passes.index_checks import check, condition_of, unchecked
from pybench.runners.compiler.passes.rewriting import Rewriter
from pybench.runners.compiler.syntax import as_written, dotted, marked, negation, placed, template

_NEED_AN_ELEMENT = ("max", "min", "amax", "amin", "argmax", "argmin", "ptp", "nanmax", "nanmin")
_INDEXING = {"take": "can_take", "put": "can_take", "delete": "can_take", "at": "in_range"}
_ONLY_MULTIPLY = ("norm", "matmul", "multi_dot", "outer", "trace", "vecdot", "vector_norm", "matrix_norm")
_SOLVERS = ("solve", "inv", "solve_triangular", "solve_banded", "cho_solve", "lu_solve", "matrix_power")
_CHOLESKY = ("cholesky", "cho_factor")


def stop(message: str) -> ast.stmt:
    return marked(ast.Raise(template("AssertionError(_0)", ast.Constant(message)), None), "refusal")


class CallChecks(Rewriter):
    @staticmethod
    def concerns(node: ast.AST) -> bool:
        return isinstance(node, ast.Call | ast.Raise | ast.Assert)

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        kind = dotted(getattr(node.exc, "func", node.exc or node))
        return self._stop(node, f"raise {kind}")

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        failed = self._stop(node, f"assert {ast.unparse(unchecked(node.test))}")
        test = ast.If(negation(self.visit(node.test)), [failed], [])
        return placed(marked(test, "written_as", as_written(node)), node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        home, _, function = dotted(node.func).rpartition(".")
        function = getattr(node.func, "attr", function)
        is_method = isinstance(node.func, ast.Attribute) and home.partition(".")[0] not in ("np", "scipy")
        if condition_of(node) or any(isinstance(arg, ast.Starred) for arg in node.args):
            return node
        if any(keyword.arg == "initial" for keyword in node.keywords):  # it stands in for a missing element
            return node
        if is_method and isinstance(node.func, ast.Attribute):
            if function in _NEED_AN_ELEMENT:
                node.func.value = _with_elements(node.func.value)
            elif function in _INDEXING and node.args:
                node.func.value, node.args[0] = self._indexing(node, function, node.func.value, *node.args)
        elif not node.args:
            pass
        elif function in _NEED_AN_ELEMENT and (home or len(node.args) == 1):
            node.args[0] = _with_elements(node.args[0])
        elif home and function in _INDEXING and len(node.args) > 1:
            node.args[:2] = self._indexing(node, function, *node.args)
        elif home and function == "bincount":
            node.args[0] = check("not_negative", node.args[0])
        elif home.endswith(".linalg") and function not in _ONLY_MULTIPLY:
            # LAPACK refuses NaN. A matrix that is singular, or not positive definite, shows in the result.
            node.args[:2] = [check("finite", arg) for arg in node.args[:2]]
            if function in _SOLVERS + _CHOLESKY:
                return check("finite" if function in _SOLVERS else "has_pivots", node)
        return node

    def _indexing(self, call: ast.Call, function: str, a: ast.expr, *args: ast.expr) -> list[ast.expr]:
        keywords = {keyword.arg: keyword.value for keyword in call.keywords}
        if "mode" in keywords or len(args) > 2:
            return [a, args[0]]
        axis = keywords.get("axis") or (args[1] if len(args) > 1 else ast.Constant(None))
        axis = {"at": ast.Constant(0), "put": ast.Constant(None)}.get(function, axis)
        a, again = self.twice(a, "indexed")
        return [a, check(_INDEXING[function], args[0], again, copy.deepcopy(axis))]

    def _stop(self, node: ast.stmt, text: str) -> ast.stmt:
        return placed(stop(f"{self.program.locate(node.lineno)}: {text}"), node)


def _with_elements(node: ast.expr) -> Any:
    """The operands of an elementwise expression are checked, so that it need not be stored."""
    match node:
        case ast.BinOp(left, op, right) if not isinstance(op, ast.MatMult):
            node.left, node.right = _with_elements(left), _with_elements(right)
        case ast.UnaryOp(_, operand):
            node.operand = _with_elements(operand)
        case ast.Call(ast.Attribute(ast.Name("np"), function), args) if _is_elementwise(function):
            node.args = list(map(_with_elements, args))
        case ast.Constant() | ast.List() | ast.Tuple():
            pass
        case _:
            return node if dotted(node).startswith("np.") else check("not_empty", node)
    return node


def _is_elementwise(function: str) -> bool:
    found = getattr(np, function, None)
    return function == "where" or (isinstance(found, np.ufunc) and found.signature is None)

"""Respells the Python for which Pythran would write C++ that does not compile."""

import ast

from pybench.runners.compiler.syntax import template


def fit_for_cxx(module: ast.Module) -> ast.Module:
    for node in ast.walk(module):
        if isinstance(node, ast.IfExp):
            _WithoutLambdas().generic_visit(node)
    return _with_cxx_names(module)


class _WithoutLambdas(ast.NodeTransformer):
    """Pythran writes `a or b` with lambdas, which C++17 does not allow in a conditional's type."""

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        self.generic_visit(node)
        text = "True if _0 else _1" if isinstance(node.op, ast.Or) else "_1 if _0 else False"
        result = template("bool(_0)", node.values[-1])
        for value in reversed(node.values[:-1]):
            result = template(text, value, result)
        return result


def _with_cxx_names(module: ast.Module) -> ast.Module:
    """Pythran renames a variable that is called `xor` or `union`, but not a function."""
    from pythran.tables import cxx_keywords

    reserved = {getattr(node, "name", "") for node in module.body} & cxx_keywords
    for node in ast.walk(module):
        for field in ("id", "arg", "name"):
            if isinstance(name := getattr(node, field, None), str):
                setattr(node, field, _ascii(name) + "_in_cxx" * (name in reserved))
    return module


def _ascii(text: str) -> str:
    return "".join(letter if letter.isascii() else f"u{ord(letter):04x}" for letter in text)

"""Finds a function's syntax tree, and clears it of what no compiler needs."""

import ast
import copy
import linecache
from types import FunctionType

from pybench.runners.compiler.syntax import definition_of_lambda
from pybench.runners.failures import Unsupported

DEFINITION = "__pybench_definition__"
"""The attribute in which a function that we made from a tree keeps that tree."""


def definition_of(function: FunctionType) -> ast.FunctionDef:
    return undressed(as_defined(function))


def as_defined(function: FunctionType) -> ast.FunctionDef:
    """The `def` of `function`, with its file's line numbers. A lambda becomes a `def`."""
    if isinstance(own := getattr(function, DEFINITION, None), ast.FunctionDef):
        return copy.deepcopy(own)
    code = function.__code__
    linecache.checkcache(code.co_filename)
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    names = code.co_varnames[: code.co_argcount]
    candidates = [
        node
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.FunctionDef | ast.Lambda)
        and getattr(node, "name", "<lambda>") == code.co_name
        and min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]) == code.co_firstlineno
        and tuple(arg.arg for arg in [*node.args.posonlyargs, *node.args.args]) == names
    ]
    if len(candidates) != 1:
        raise Unsupported(
            f"the source of {function.__name__} cannot be read. "
            "Define it with def, in a file or a notebook cell"
        )
    return definition_of_lambda(found) if isinstance(found := candidates[0], ast.Lambda) else found


def undressed(node: ast.FunctionDef) -> ast.FunctionDef:
    node.decorator_list = []
    _Undress().visit(node)
    return node


class _Undress(ast.NodeTransformer):
    """Drops annotations and docstrings."""

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        node.annotation = None
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        plain = ast.Assign([node.target], node.value) if node.value else ast.Pass()
        return self.generic_visit(ast.copy_location(plain, node))

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        if isinstance(node.value, ast.Constant):
            return ast.copy_location(ast.Pass(), node)
        return self.generic_visit(node)

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        drop_needless_passes(node)
        return node


def drop_needless_passes(node: ast.AST) -> None:
    body = getattr(node, "body", None)
    if isinstance(body, list):
        body[:] = [statement for statement in body if not isinstance(statement, ast.Pass)] or body[:1]

"""Whether evaluating an expression again, or at another moment, could be noticed."""

import ast
from collections.abc import Sequence

import numpy as np

from pybench.runners.compiler.frontend.program import MODULES
from pybench.runners.compiler.syntax import Comprehension, dotted

CHANGING_METHODS = ("append", "extend", "insert", "pop", "sort", "reverse", "remove", "clear")

_CHEAP_FUNCTIONS = ("len", "abs", "int", "float")


def is_repeatable(node: ast.AST) -> bool:
    """It changes nothing, and as the operand of a test it costs next to nothing."""
    return not any(
        isinstance(part, ast.NamedExpr | ast.Yield | ast.YieldFrom | ast.MatMult | Comprehension)
        or (isinstance(part, ast.Call) and dotted(part.func) not in _CHEAP_FUNCTIONS)
        for part in ast.walk(node)
    )


def writes(tree: ast.AST, functions: Sequence[ast.FunctionDef]) -> bool:
    """Whether it may change an array or a list, itself or in a function that it names, however nested."""
    return any(_is_write(node) for code in reached_from(tree, functions) for node in ast.walk(code))


def reached_from(tree: ast.AST, functions: Sequence[ast.FunctionDef]) -> list[ast.AST]:
    definitions = [node for each in functions for node in ast.walk(each) if isinstance(node, ast.FunctionDef)]
    reached = [tree]
    for code in reached:
        mentioned = {dotted(node) for node in ast.walk(code)}
        reached += [each for each in definitions if each.name in mentioned and each not in reached]
    return reached


def is_draw(node: ast.AST) -> bool:
    """It names a method of np.random.Generator, and no function such as np.power or math.gamma."""
    match node:
        case ast.Call(ast.Attribute(owner, method)) if hasattr(np.random.Generator, method):
            return dotted(owner).partition(".")[0] not in MODULES
    return False


def _is_write(node: ast.AST) -> bool:
    match node:
        case ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()) | ast.keyword("out"):
            return True
        case ast.Attribute(_, method):
            return method in CHANGING_METHODS
    return (
        is_draw(node)
        or isinstance(node, ast.AugAssign)
        or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Call))
    )

"""Tells the kernels that a back end takes as they are from those that are evaluated first."""

import ast
from typing import Any

import numpy as np

from pybench.runners.compiler.frontend.program import Program
from pybench.runners.compiler.objects.values import NUMBER
from pybench.runners.compiler.passes.inert_statements import InertStatements
from pybench.runners.compiler.syntax import dotted

_FUNCTIONS = ("isinstance", "hasattr", "getattr", "callable", "type", "str", "next", "np.dtype", "np.seterr")
_METHODS = ("get", "update", "setdefault", "lower", "upper", "strip", "startswith", "endswith", "format")


def needs_evaluation(program: Program) -> bool:
    is_structured = any(getattr(getattr(x, "dtype", None), "names", None) for x in program.constants.values())
    return is_structured or any(_is_beyond(node) for each in program.functions for node in ast.walk(each))


def _is_beyond(node: ast.AST) -> bool:
    match node:
        case ast.Nonlocal() | ast.Try() | ast.Match() | ast.Yield() | ast.YieldFrom():
            return True
        case ast.With():
            return not InertStatements.concerns(node)
        case ast.Call(ast.Attribute(_, method)) if method in _METHODS:
            return True
        case ast.Call(function):
            return dotted(function) in _FUNCTIONS
        case ast.Dict(keys):
            return None in keys
        case ast.arguments(kwarg=ast.arg()):
            return True
        case ast.FunctionDef(decorator_list=[_, *_]) | ast.Assign(value=ast.JoinedStr()):
            return True
        case ast.Subscript(_, ast.Constant(str()), ast.Store()) | ast.keyword("dtype", ast.List()):
            return True
    return False


def holds_objects(value: Any) -> bool:
    """Anything but the numbers, arrays, settings and plain containers that every back end takes."""
    if type(value) in (tuple, list, dict):
        return any(map(holds_objects, value.values() if isinstance(value, dict) else value))
    if isinstance(value, np.ndarray):
        return value.dtype.names is not None
    is_plain = value is None or type(value) in (str, range, slice, bool, int, float, complex)
    is_numpys = isinstance(value, np.dtype) or (isinstance(value, np.generic) and isinstance(value, NUMBER))
    return not (
        is_plain or is_numpys or (isinstance(value, type) and value.__module__ in ("numpy", "builtins"))
    )

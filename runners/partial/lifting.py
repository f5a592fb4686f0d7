"""Makes one call of a helper a request for an adapter.

    def rhs(t, y):  return -rate * shape(y)        # a closure over `rate` and `shape`
    def rhs(t, y, rate):  return -rate * shape(y)  # lifted: data is passed, and functions are fixed

So one build serves every closure of that code, and no compiler takes the caller's data for constants.
"""

import ast
import copy
from dataclasses import replace
from functools import partial
from types import BuiltinFunctionType, CellType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from pybench.runners.adapter import Request
from pybench.runners.compiler.frontend.source import DEFINITION, definition_of
from pybench.runners.compiler.syntax import definition
from pybench.runners.compiler.trees import leaves_of
from pybench.runners.failures import Unsupported
from pybench.runners.measure.arguments import Arguments
from pybench.runners.partial.survey import Helper, bare_function, variables
from pybench.runners.partial.swapping import only_inner_code

_NUMPY_FUNCTIONS = (np.ufunc, type(np.sum))


def is_fixed(value: Any) -> bool:
    """Whether it is code and nothing else, which is then part of the build."""
    if isinstance(value, FunctionType):
        return "<locals>" not in value.__qualname__ or not (
            value.__closure__ or value.__defaults__ or value.__kwdefaults__
        )
    if isinstance(value, BuiltinFunctionType):
        return isinstance(value.__self__, ModuleType)
    return isinstance(value, (ModuleType, type, *_NUMPY_FUNCTIONS))


def request_for(helper: Helper, values: Arguments, kernel: Request) -> Request:
    named = dict(zip(variables(helper.code), values, strict=True))
    passed = {name: value for name, value in named.items() if not is_fixed(value)}
    for name, value in passed.items():
        for leaf in leaves_of(value):
            is_subclass = isinstance(leaf, np.ndarray) and type(leaf) is not np.ndarray
            if is_subclass or isinstance(leaf, FunctionType | MethodType | partial):
                raise Unsupported(f"{name} holds a {type(leaf).__name__}, which compiled code cannot take")
    function = _lifted(helper, list(passed), {name: named[name] for name in named if name not in passed})
    options = {name: value for name, value in kernel.options.items() if name != "partial"}
    return replace(kernel, function=function, kernel=function, args=tuple(passed.values()), options=options)


def _lifted(helper: Helper, passed: list[str], fixed: dict[str, Any]) -> FunctionType:
    node = definition_of(bare_function(helper.code, helper.globals))
    node.args = _parameters(passed)
    inner = copy.copy(node)
    inner.name = "<lifted>"  # so that a helper that calls itself still means the original
    outer = definition("<outer>", [inner], node)
    outer.args = _parameters(list(fixed))
    module = compile(ast.fix_missing_locations(ast.Module([outer], [])), helper.code.co_filename, "exec")
    code = only_inner_code(only_inner_code(module))
    code = code.replace(co_name=node.name, co_qualname=helper.code.co_qualname)
    cells = tuple(CellType(fixed[name]) for name in code.co_freevars)
    function = FunctionType(code, helper.globals, closure=cells)
    setattr(function, DEFINITION, node)
    return function


def _parameters(names: list[str]) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])

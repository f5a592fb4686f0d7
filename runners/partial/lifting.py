"""Makes one call of a helper a request for an adapter: data is passed, and functions are fixed.

    def cost(p):                     # a closure over `y` and `model`, itself a closure over `x`
        return norm(model(p) - y)

    def cost(p, model_held0, y):     # lifted
        def model(p):
            return model_lifted(p, model_held0)
        return norm(model(p) - y)

So one build serves every closure of that code, and no compiler takes the caller's data for constants.
"""

import ast
import contextlib
import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from pybench.runners.adapter import Request
from pybench.runners.compiler.frontend.source import DEFINITION, definition_of
from pybench.runners.compiler.syntax import definition
from pybench.runners.compiler.trees import leaves_of
from pybench.runners.failures import Unsupported
from pybench.runners.measure.arguments import Arguments
from pybench.runners.partial.survey import Helper, bare_function, parameters, variables
from pybench.runners.partial.swapping import only_inner_code

_NUMPY_FUNCTIONS = (np.ufunc, type(np.sum))
_DEEPEST = 4  # closures within closures. One that calls itself has no end


def is_fixed(value: Any) -> bool:
    """Whether it is code and nothing else, which is then part of the build."""
    if isinstance(value, FunctionType):
        return not is_local(value)
    if isinstance(value, BuiltinFunctionType):
        return isinstance(value.__self__, ModuleType)
    return isinstance(value, (ModuleType, type, *_NUMPY_FUNCTIONS))


def is_local(value: Any) -> bool:
    """Whether it is a function that is made anew in each call of another, around that call's data."""
    return type(value) is FunctionType and "<locals>" in value.__qualname__


def opened(values: Sequence[Any], depth: int = 0) -> Iterator[Any]:
    """With all that it holds after each local function."""
    for value in values:
        yield value
        if is_local(value) and depth < _DEEPEST:
            yield from opened(list(_held_by(value).values()), depth + 1)


def passed(values: Sequence[Any]) -> Arguments:
    """What the build takes for these values of a helper's variables."""
    return tuple(value for value in opened(values) if not (is_local(value) or is_fixed(value)))


def request_for(helper: Helper, values: Arguments, kernel: Request) -> Request:
    for leaf in leaves_of(args := passed(values)):
        is_subclass = isinstance(leaf, np.ndarray) and type(leaf) is not np.ndarray
        if is_subclass or isinstance(leaf, FunctionType | MethodType | partial):
            raise Unsupported(f"it is given a {type(leaf).__name__}, which compiled code cannot take")
    function = _lifted(helper.code, helper.globals, dict(zip(variables(helper.code), values, strict=True)))
    options = {name: value for name, value in kernel.options.items() if name != "partial"}
    return replace(kernel, function=function, kernel=function, args=args, options=options)


def _held_by(function: FunctionType) -> dict[str, Any]:
    code, defaults = function.__code__, function.__defaults__ or ()
    held = dict(zip(code.co_varnames[code.co_argcount - len(defaults) :], defaults, strict=False))
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # it is still empty, and so not read
            held[name] = cell.cell_contents
    return held


def _lifted(code: CodeType, namespace: dict[str, Any], named: dict[str, Any], depth: int = 0) -> FunctionType:
    """It takes what is `passed` of the `named` values."""
    node = definition_of(bare_function(code, namespace))
    outside = {name for part in ast.walk(node) if isinstance(part, ast.Nonlocal) for name in part.names}
    if depth > _DEEPEST or outside.intersection(code.co_freevars):
        raise Unsupported(f"{node.name} calls itself, or assigns to a variable of the function around it")
    names, fixed = list[str](), dict[str, Any]()
    for name, value in named.items():
        if is_local(value):
            stand_in, fixed[f"{name}_lifted"], more = _around(value, name, depth)
            node.body.insert(0, stand_in)
            names += more
            for part in ast.walk(stand_in):
                ast.copy_location(part, node)
        elif is_fixed(value):
            fixed[name] = value
        else:
            names.append(name)
    node.args = _parameters(names)
    inner = copy.copy(ast.fix_missing_locations(node))
    inner.name = "<lifted>"  # so that a helper that calls itself still means the original
    outer = definition("<outer>", [inner], node)
    outer.args = _parameters(list(fixed))
    module = compile(ast.fix_missing_locations(ast.Module([outer], [])), code.co_filename, "exec")
    own = only_inner_code(only_inner_code(module)).replace(co_name=node.name, co_qualname=code.co_qualname)
    function = FunctionType(own, namespace, closure=tuple(CellType(fixed[name]) for name in own.co_freevars))
    setattr(function, DEFINITION, node)
    return function


def _around(closure: FunctionType, name: str, depth: int) -> tuple[ast.stmt, FunctionType, list[str]]:
    """A `def` of `name`, the lifted `closure` that it calls, and the names of the data that it passes on.

    A parameter with a default is data, as in `lambda t, k=k`. A call that overrides it is then refused.
    """
    code, held = closure.__code__, _held_by(closure)
    if len(parameters(code)) > code.co_argcount:
        raise Unsupported(f"{name} is a local function with *args or keyword-only parameters")
    own = [each for each in parameters(code) if each not in held]
    more = [f"{name}_held{part}" for part in range(len(passed(list(held.values()))))]
    (node,) = ast.parse(f"def {name}({', '.join(own)}): return {name}_lifted({', '.join(own + more)})").body
    return node, _lifted(code, closure.__globals__, dict.fromkeys(own) | held, depth + 1), more


def _parameters(names: list[str]) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])

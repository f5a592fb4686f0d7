"""Lets a function written for Numba call plain helpers and leave arguments at their defaults."""

import inspect
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any
from weakref import WeakSet

from numba.extending import register_jitable

from pybench.runners.adapter import Outputs, PlainCall, Request
from pybench.runners.measure.arguments import Arguments
from pybench.runners.worker.user_imports import is_user_code

_registered: WeakSet[FunctionType] = WeakSet()


class HandPortCall(PlainCall):
    def __init__(self, dispatcher: Any, request: Request) -> None:
        super().__init__(dispatcher)
        port = getattr(request.function, "py_func", request.function)
        self._defaults = with_defaults(port, request.args)[len(request.args) :]

    def prepare(self, args: Arguments) -> Arguments:
        return (*args, *self._defaults)

    def outputs(self, prepared: Arguments, result: Any) -> Outputs:
        return Outputs(result, prepared[: len(prepared) - len(self._defaults)])


def register_helpers(function: FunctionType) -> None:
    for value in _reached_by(function):
        helper = getattr(value, "py_func", value)
        is_new = isinstance(helper, FunctionType) and helper not in _registered
        if is_new and is_user_code(helper.__code__.co_filename):
            _registered.add(helper)
            register_jitable(helper)
            register_helpers(helper)


def with_defaults(function: Callable[..., Any], args: Arguments) -> Arguments:
    bound = inspect.signature(function).bind(*args)
    bound.apply_defaults()
    return bound.args


def _reached_by(function: FunctionType) -> list[Any]:
    names = set(_names_in(function.__code__))
    values = [function.__globals__.get(name) for name in names]
    values += [cell.cell_contents for cell in function.__closure__ or ()]
    modules = [value for value in values if isinstance(value, ModuleType)]
    return values + [vars(module).get(name) for module in modules for name in names]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)

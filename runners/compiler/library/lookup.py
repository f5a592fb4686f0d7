"""Finds the definition of a function, and its syntax tree."""

import ast
import importlib
import inspect
import pkgutil
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from types import FunctionType
from typing import Any

from pybench.runners.compiler import library
from pybench.runners.compiler.frontend.source import definition_of
from pybench.runners.compiler.interpreter.frames import Frame, Function
from pybench.runners.compiler.library.core import CORE_OPERATIONS
from pybench.runners.compiler.library.registry import DEFINITIONS
from pybench.runners.compiler.pipeline import simplified_functions


@cache
def definitions() -> Mapping[str, FunctionType]:
    for module in pkgutil.walk_packages(library.__path__, f"{library.__name__}."):
        importlib.import_module(module.name)
    return DEFINITIONS


def supported_names() -> frozenset[str]:
    return CORE_OPERATIONS.union(definitions())


def name_of(function: object) -> str:
    """The name under which `function` is defined here, or nothing.

    No namespace is imported for this: a kernel that holds one of its functions has done so already.
    """
    for name in _names_by_last_part().get(getattr(function, "__name__", ""), ()):
        home, _, last = name.rpartition(".")
        top, dot, rest = home.partition(".")
        module = sys.modules.get({"np": "numpy", "": "builtins"}.get(top, top) + dot + rest)
        if getattr(module, last, None) is function:
            return name
    return ""


@cache
def _names_by_last_part() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in definitions():
        found.setdefault(name.rpartition(".")[2], []).append(name)
    return found


def definition_for(function: object) -> FunctionType | None:
    """The library's version of a function. One of the library's own helpers stands for itself."""
    if isinstance(function, FunctionType) and function.__module__.startswith(library.__name__):
        return function
    return definitions().get(name_of(function))


def accepts(function: Callable[..., Any], args: Sequence[object], keywords: Mapping[str, object]) -> bool:
    try:
        inspect.signature(function).bind(*args, **keywords)
    except TypeError:
        return False
    return True


@cache
def tree_of(function: FunctionType) -> ast.FunctionDef:
    """Its free names are those of `function.__globals__`."""
    (definition,) = simplified_functions([definition_of(function)])
    return definition


@cache
def interpreted(function: FunctionType) -> Function:
    return Function(tree_of(function), Frame(function.__globals__, is_library=True))

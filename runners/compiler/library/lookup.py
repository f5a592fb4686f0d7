"""Finds the definition of a function, and its syntax tree."""

import ast
import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from types import FunctionType
from typing import Any, cast

import numpy as np

from pybench.runners.compiler import library
from pybench.runners.compiler.frontend.source import definition_of
from pybench.runners.compiler.interpreter.frames import Frame, Function
from pybench.runners.compiler.library import generators
from pybench.runners.compiler.library.core import CORE_OPERATIONS
from pybench.runners.compiler.library.names import definitions as definitions
from pybench.runners.compiler.library.names import name_of as name_of
from pybench.runners.compiler.pipeline import simplified_functions


def supported_names() -> frozenset[str]:
    return CORE_OPERATIONS.union(definitions())


def definition_for(function: object) -> FunctionType | None:
    """The library's version of a function. One of the library's own helpers stands for itself."""
    if isinstance(function, FunctionType) and function.__module__.startswith(library.__name__):
        return function
    return definitions().get(name_of(function))


def generator_method(name: str) -> FunctionType | None:
    """A Generator is an array in compiled code, and shares no method's name with arrays."""
    if name.startswith("_") or not hasattr(np.random.Generator, name):
        return None
    return definitions().get(f"np.random.Generator.{name}") or cast(FunctionType, generators.declined)


def is_table(function: object) -> bool:
    """One of the library's functions under `@cache`, which is run while translating."""
    return hasattr(function, "cache_info") and function.__module__.startswith(library.__name__)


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

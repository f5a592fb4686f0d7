"""Looks up the library's functions."""

import ast
from types import FunctionType
from typing import Any

import numpy as np

from pybench.runners.adapters.source.library import (
    arithmetic,
    assembling,
    construction,
    fourier,
    linalg,
    ordering,
    products,
    reductions,
    registry,
    selection,
    shapes,
    signals,
    singular_values,
    statistics,
)
from pybench.runners.adapters.source.target import Target

_MODULES = (arithmetic, assembling, construction, fourier, linalg, ordering, products, reductions)
_FUNCTIONS = {
    name: value
    for module in (*_MODULES, selection, shapes, signals, singular_values, statistics)
    for name, value in vars(module).items()
    if isinstance(value, FunctionType) and value.__module__ == module.__name__
}


def replacements() -> dict[str, registry.Replacement]:
    return registry.REPLACEMENTS


def definition_named(name: str) -> ast.FunctionDef | None:
    return helper(name) if name in _FUNCTIONS else None


def helper(name: str) -> ast.FunctionDef:
    return registry.parsed(_FUNCTIONS[name])


def scalar_helper(ufunc: str, dtype: np.dtype[Any], target: Target) -> ast.FunctionDef | None:
    for function, numba, pythran in registry.SCALAR_HELPERS.get(ufunc, ()):
        if dtype.kind in (numba if target.numba else pythran):
            return registry.parsed(function)
    return None

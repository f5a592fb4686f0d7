"""Chooses what is compiled for a call: the compiler's own function, an override, or the shared definition."""

import ast
import inspect
from collections.abc import Mapping, Sequence
from functools import cache
from types import FunctionType
from typing import Any

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.library import (  # noqa: F401
    filters,
    helpers,
    linear_algebra,
    loops,
    numba_functions,
    pythran_functions,
    selecting,
)
from pybench.runners.adapters.source.library.registry import OVERRIDES, ROUTINES, Native
from pybench.runners.adapters.source.target import Target
from pybench.runners.compiler.analyses.value_types import Group, Type
from pybench.runners.compiler.library import lookup
from pybench.runners.compiler.library.linear_algebra import thin_svd


def function_named(name: str) -> FunctionType | None:
    found: FunctionType | None = OVERRIDES.get(name) or lookup.definitions().get(name)
    return found


def bound(
    function: FunctionType, args: Sequence[Type], keywords: Mapping[str, Type]
) -> dict[str, Type] | None:
    try:
        given = inspect.signature(function).bind(*args, **keywords).arguments
    except TypeError:
        return None
    return {name: Group(found) if isinstance(found, tuple) else found for name, found in given.items()}


def native_for(name: str, function: FunctionType, given: Mapping[str, Type], target: Target) -> Native | None:
    """Even a thorough translation keeps np.dot, since no loop comes near BLAS."""
    native = (numba_functions if target.numba else pythran_functions).OWN.get(name)
    is_allowed = native and (name == "np.dot" or not target.thorough)
    if name == "np.dot" and target.parallel and all(getattr(x, "ndim", 0) == 1 for x in given.values()):
        return None  # BLAS would start threads of its own
    return native if native and is_allowed and native.covers(inspect.signature(function), given) else None


def definition_seen_from(caller: ast.FunctionDef, name: str, target: Target) -> ast.FunctionDef | None:
    """The helper that `name` means in one of the library's functions."""
    found = (nodes.mark_of(caller, "globals") or {}).get(name)
    if found is thin_svd and (target.pythran or target.thorough):
        found = linear_algebra.lapack_svd
    return parsed(OVERRIDES.get(found, found)) if isinstance(found, FunctionType) else None


def constant_seen_from(caller: ast.FunctionDef, name: str) -> object:
    """The number, text or table that `name` means in one of the library's functions."""
    found = (nodes.mark_of(caller, "globals") or {}).get(name)
    return found if isinstance(found, int | float | str) or lookup.is_table(found) else None


def helper(name: str) -> ast.FunctionDef:
    return parsed(getattr(helpers, name))


@cache
def parsed(function: Any) -> ast.FunctionDef:
    routine = function.__name__ if function in ROUTINES else None
    return nodes.changed(
        lookup.tree_of(function), library=True, globals=function.__globals__, routine=routine
    )

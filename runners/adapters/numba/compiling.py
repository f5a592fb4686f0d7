"""Compiles a kernel, translated or as written, for the types of its arguments."""

import ast
import inspect
import linecache
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from types import FunctionType
from typing import Any

import numba
import numpy as np

from pybench.runners.adapter import Request
from pybench.runners.adapters.as_written import rebound, with_defaults
from pybench.runners.adapters.numba import blas, internals, refusals
from pybench.runners.adapters.source.attempts import compile_translated, has_rewrites
from pybench.runners.adapters.source.convention import Convention, leaves
from pybench.runners.adapters.source.listing import Listing
from pybench.runners.adapters.source.target import Target
from pybench.runners.adapters.source.translation import Translation
from pybench.runners.adapters.variants import check_options, refuse_passes
from pybench.runners.compiler.syntax import mark_of
from pybench.runners.failures import Failure
from pybench.runners.measure.arguments import Arguments

_OBJECT_MODE_OPTIONS = {"forceobj", "nopython", "looplift"}


@dataclass(frozen=True)
class Product:
    result: Any
    """The kernel for these arguments. One that calls itself may be compiled for other types too."""
    dispatchers: list[Any]
    """The helpers, and last the kernel."""
    source: str
    convention: Convention = Convention()  # noqa: RUF009 - it is frozen
    notes: tuple[str, ...] = ()
    rewritten: bool = False
    options: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    """What `njit` is given for each function of a translation."""


def njit_options(request: Request) -> dict[str, Any]:
    refuse_passes("numba", request)
    for name in _OBJECT_MODE_OPTIONS & set(request.options):
        raise Failure(f"numba: only nopython mode is timed. Remove the option {name} from this variant.")
    known: dict[str, type] = dict.fromkeys(internals.option_names() - _OBJECT_MODE_OPTIONS, object)
    check_options("numba", request.options, known | {"unaided": bool})
    options = {name: value for name, value in request.options.items() if name in known}
    if isinstance(options.get("fastmath"), list):
        options["fastmath"] = set(options["fastmath"])
    return options


@cache
def warm_up(parallel: bool) -> None:
    """The first compile in a process also imports and registers most of Numba."""

    def doubled(values: Any) -> Any:
        return values * 2.0

    numba.njit(doubled, parallel=parallel)(np.ones(2))


def compile_kernel(request: Request) -> Product:
    options = njit_options(request)
    if request.as_written:
        return _compile_as_written(request, options)
    target = Target("numba", parallel=bool(options.get("parallel")))
    return compile_translated(request, target, lambda found: _compile_translation(request, found, options))


def _compile_translation(request: Request, translation: Translation, options: dict[str, Any]) -> Product:
    listing = Listing.of(translation.module)
    lines = listing.text.splitlines(keepends=True)
    linecache.cache[refusals.FILE] = (len(listing.text), None, lines, refusals.FILE)
    # Loading the machine code imports the module that its functions claim to come from.
    namespace: dict[str, Any] = {"__name__": internals.__name__, "prange": numba.prange}
    exec(compile(listing.text, refusals.FILE, "exec"), namespace)
    dispatchers, given = [], {}
    for function in translation.module.body:
        assert isinstance(function, ast.FunctionDef)
        # NumPy's error model makes a division by zero give inf, where Python's would raise.
        chosen = given[function.name] = {"error_model": "numpy"} | options
        if function.name not in translation.parallel_functions:
            chosen.pop("parallel", None)
        if request.checked and not translation.has_checks:
            chosen["boundscheck"] = True
        if (routine := mark_of(function, "routine")) == "added":
            chosen["fastmath"] = chosen.get("fastmath") or {"reassoc"}
        unwrapped = {"no_cfunc_wrapper": True, "no_cpython_wrapper": function is not translation.entry}
        namespace[function.name] = (
            blas.gemv if routine == "gemv" else numba.njit(namespace[function.name], **unwrapped | chosen)
        )
        dispatchers.append(namespace[function.name])
    args = (*leaves(request.args), *translation.convention.constant_arrays(request))
    try:
        result = _compile_for(dispatchers[-1], args)
    except Exception as error:
        raise refusals.of_translation(error, listing, request.program) from error
    return Product(
        result,
        dispatchers,
        listing.text,
        translation.convention,
        translation.notes,
        has_rewrites(translation),
        given,
    )


def _compile_as_written(request: Request, options: dict[str, Any]) -> Product:
    """Each function gets `njit`, with the options that its author gave it."""
    dispatchers: list[Any] = []

    def jitted(copy: FunctionType, original: Any) -> Any:
        is_kernel = original is request.function
        has_fixed_types = bool(getattr(original, "signatures", ()))
        if not is_kernel and (has_fixed_types or internals.is_overloaded(original)):
            return original
        own = getattr(original, "targetoptions", {})
        kept = {name: value for name, value in own.items() if name not in _OBJECT_MODE_OPTIONS}
        chosen = kept | options if is_kernel else kept
        dispatchers.insert(0, numba.njit(copy, locals=getattr(original, "locals", {}), **chosen))
        return dispatchers[0]

    kernel = rebound(request.function, jitted)
    try:
        result = _compile_for(kernel, with_defaults(request.function, request.args))
    except Exception as error:
        raise refusals.of_written(error, request, [each.py_func for each in dispatchers]) from error
    return Product(result, dispatchers, "\n\n".join(inspect.getsource(each.py_func) for each in dispatchers))


def _compile_for(dispatcher: Any, args: Arguments) -> Any:
    types = tuple(numba.typeof(arg) for arg in args)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", numba.NumbaWarning)
        dispatcher.compile(types)
    return dispatcher.overloads[types]

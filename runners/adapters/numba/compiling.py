"""Compiles a translated kernel, or a hand port, for the types of its arguments."""

import ast
import inspect
import linecache
import warnings
from dataclasses import dataclass
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.core.registry import CPUDispatcher, cpu_target

from pybench.runners.adapter import Request
from pybench.runners.adapters.numba import hand_ports, refusals, storage
from pybench.runners.adapters.source.attempts import compile_translated
from pybench.runners.adapters.source.convention import Convention, leaves
from pybench.runners.adapters.source.listing import Listing
from pybench.runners.adapters.source.options import check_variant
from pybench.runners.adapters.source.target import Target
from pybench.runners.adapters.source.translation import Translation
from pybench.runners.failures import Failure
from pybench.runners.measure.arguments import Arguments

_OBJECT_MODE_OPTIONS = ("forceobj", "nopython", "looplift")


@dataclass(frozen=True)
class Product:
    dispatcher: Any
    source: str
    helpers: tuple[Any, ...] = ()
    convention: Convention = Convention()  # noqa: RUF009 - it is frozen
    notes: tuple[str, ...] = ()


def check_options(request: Request) -> None:
    for name in set(_OBJECT_MODE_OPTIONS) & set(request.options):
        raise Failure(f"numba: only nopython mode is timed. Remove the option {name} from this variant.")
    names = [name for name in dir(cpu_target.options) if not name.startswith("_")]
    known = {
        name: object for name in names if name not in (*_OBJECT_MODE_OPTIONS, "finalize", "parse_as_flags")
    }
    check_variant("numba", request, known)


def warm_up(request: Request) -> None:
    """The first compile in a process also imports and registers most of Numba."""
    _compile_something(parallel=bool(request.options.get("parallel")))


@cache
def _compile_something(parallel: bool) -> None:
    def doubled(values: Any) -> Any:
        return values * 2.0

    numba.njit(doubled, parallel=parallel)(np.ones(2))


def compile_kernel(request: Request) -> Product:
    check_options(request)
    options = dict(request.options)
    if isinstance(options.get("fastmath"), list):
        options["fastmath"] = set(options["fastmath"])
    if request.hand_port:
        return _compile_hand_port(request, options)
    target = Target("numba", parallel=bool(options.get("parallel")))
    return compile_translated(request, target, lambda found: _compile_translation(request, found, options))


def _compile_translation(request: Request, translation: Translation, options: dict[str, Any]) -> Product:
    listing = Listing.of(translation.module)
    lines = listing.text.splitlines(keepends=True)
    linecache.cache[refusals.FILE] = (len(listing.text), None, lines, refusals.FILE)
    # Loading the machine code imports the module that its functions claim to come from.
    namespace: dict[str, Any] = {"__name__": storage.__name__, "prange": numba.prange}
    exec(compile(listing.text, refusals.FILE, "exec"), namespace)
    dispatchers = []
    for function in translation.module.body:
        assert isinstance(function, ast.FunctionDef)
        # NumPy's error model makes a division by zero give inf, where Python's would raise.
        chosen = {"error_model": "numpy", "no_cfunc_wrapper": True} | options
        chosen["no_cpython_wrapper"] = function is not translation.entry
        if function.name not in translation.parallel_functions:
            chosen.pop("parallel", None)
        namespace[function.name] = numba.njit(namespace[function.name], **chosen)
        dispatchers.append(namespace[function.name])
    *helpers, entry = dispatchers
    try:
        _compile_for(entry, (*leaves(request.args), *translation.convention.constant_arrays(request)))
    except Exception as error:
        raise refusals.of_translation(error, listing, request.program) from error
    return Product(entry, listing.text, tuple(helpers), translation.convention, translation.notes)


def _compile_hand_port(request: Request, options: dict[str, Any]) -> Product:
    port: Any = request.function
    function, own = (port.py_func, port.targetoptions) if isinstance(port, CPUDispatcher) else (port, {})
    kept = {name: value for name, value in own.items() if name not in _OBJECT_MODE_OPTIONS}
    hand_ports.register_helpers(function)
    dispatcher = numba.njit(function, locals=getattr(port, "locals", {}), **(kept | options))
    try:
        _compile_for(dispatcher, hand_ports.with_defaults(function, request.args))
    except Exception as error:
        raise refusals.of_hand_port(error, function) from error
    return Product(dispatcher, inspect.getsource(function))


def _compile_for(dispatcher: Any, args: Arguments) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", numba.NumbaWarning)
        dispatcher.compile(tuple(numba.typeof(arg) for arg in args))

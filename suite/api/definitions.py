"""Makes a kernel of a function, and of the arguments that come with it."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

from pybench.kernels.definition import Call, Kernel, Param, kernel, kernel_of
from pybench.runners.compiler.trees import leaves_of
from pybench.runners.measure.arguments import Snapshot
from pybench.runners.worker.keywords import Keywords, call_of, joined, taken_apart, unbound
from pybench.suite.errors import BadInput
from pybench.suite.planning.sizes import ONLY_SIZE, format_params


def define(function: Any, call: Call | None, rtol: float | None, atol: float | None) -> Kernel:
    """What is given here replaces what @kernel says. The function itself is left unmarked."""
    marked = kernel_of(function)
    function, first = taken_apart(function)
    if not isinstance(function, FunctionType):
        raise BadInput(
            f"the kernel is a {type(function).__name__}. Give a plain NumPy function, "
            "written with def and not yet compiled"
        )
    kernel(inputs=tuple, rtol=rtol, atol=atol)  # which checks the tolerances
    own, call = marked and unbound(marked), call and joined(first, call)
    if own is None and call is None:
        raise BadInput(f"{function.__name__} has no inputs. Give args=(...), or mark it with @kernel")
    own = own or Kernel(function, tuple, {})
    if call is not None:
        params = _params(function, call)
        sizes = {format_params(params) or ONLY_SIZE: params}
        values = Snapshot((*call.args, *call.kwargs.values()))
        own = replace(own, inputs=partial(_given, values, tuple(call.kwargs)), sizes=sizes)
    return replace(
        own,
        function=function,
        rtol=own.rtol if rtol is None else rtol,
        atol=own.atol if atol is None else atol,
    )


def as_call(args: Any, kwargs: Any = None) -> Call:
    if isinstance(args, Call) and kwargs is None:
        args, kwargs = args.args, args.kwargs
    named = {} if kwargs is None else kwargs
    if not isinstance(named, Mapping) or not all(isinstance(name, str) for name in named):
        raise BadInput('kwargs must map the names of parameters to their values, as {"steps": 10} does')
    if not isinstance(args, tuple | list | np.ndarray):
        raise BadInput(
            f"args is a {type(args).__name__}. Give the arguments as a tuple, such as (x,) for one"
        )
    found = (args,) if isinstance(args, np.ndarray) else tuple(args)
    require_numpy(leaves_of((found, dict(named))))
    return Call(found, dict(named))


def require_numpy(leaves: Sequence[Any]) -> None:
    """A masked array or a JAX array gives operators another meaning, which compiled code would drop."""
    for leaf in leaves:
        if (
            type(leaf) is not np.ndarray
            and not isinstance(leaf, np.generic)
            and hasattr(type(leaf), "__array__")
        ):
            raise BadInput(
                f"an argument is a {type(leaf).__name__}, not a plain NumPy array. Convert it with np.asarray"
            )


def _given(snapshot: Snapshot, keywords: Keywords, rng: object, /, **_: Param) -> Call:
    return call_of(snapshot.fresh(), keywords)


def _params(function: FunctionType, call: Call) -> dict[str, Param]:
    """Shapes and whole numbers, so that saved runs at different sizes are different cases."""
    try:
        named = inspect.signature(function, follow_wrapped=False).bind(*call.args, **call.kwargs).arguments
    except TypeError as error:
        raise BadInput(
            f"args do not fit {function.__name__}: {error}. Give them all, in order or in kwargs="
        ) from None
    params: dict[str, Param] = {}
    for name, value in named.items():
        if isinstance(value, np.ndarray) and value.ndim:
            params[name] = len(value) if value.ndim == 1 else "x".join(map(str, value.shape))
        elif isinstance(value, int | np.integer) and not isinstance(value, bool):
            params[name] = int(value)
    return params

"""Makes a kernel of a function, and of the arguments that come with it."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

from pybench.kernels.definition import Kernel, Param, kernel, kernel_of
from pybench.runners.compiler.trees import leaves_of
from pybench.runners.measure.arguments import Arguments, Snapshot
from pybench.suite.errors import BadInput
from pybench.suite.planning.sizes import ONLY_SIZE, format_params


def define(function: Any, args: Arguments | None, rtol: float | None, atol: float | None) -> Kernel:
    """What is given here replaces what @kernel says. The function itself is left unmarked."""
    if not isinstance(function, FunctionType):
        raise BadInput(
            f"the kernel is a {type(function).__name__}. Give a plain NumPy function, "
            "written with def and not yet compiled"
        )
    kernel(inputs=tuple, rtol=rtol, atol=atol)  # which checks the tolerances
    own = kernel_of(function)
    if own is None and args is None:
        raise BadInput(f"{function.__name__} has no inputs. Give args=(...), or mark it with @kernel")
    own = own or Kernel(function, tuple, {})
    if args is not None:
        params = _params(function, args)
        sizes = {format_params(params) or ONLY_SIZE: params}
        own = replace(own, inputs=partial(_given, Snapshot(args)), sizes=sizes)
    return replace(
        own,
        function=function,
        rtol=own.rtol if rtol is None else rtol,
        atol=own.atol if atol is None else atol,
    )


def as_arguments(args: Any) -> Arguments:
    if not isinstance(args, tuple | list | np.ndarray):
        raise BadInput(
            f"args is a {type(args).__name__}. Give the arguments as a tuple, such as (x,) for one"
        )
    found = (args,) if isinstance(args, np.ndarray) else tuple(args)
    require_numpy(leaves_of(found))
    return found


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


def _given(snapshot: Snapshot, rng: object, /, **_: Param) -> Arguments:
    return snapshot.fresh()


def _params(function: FunctionType, args: Arguments) -> dict[str, Param]:
    """Shapes and whole numbers, so that saved runs at different sizes are different cases."""
    try:
        named = inspect.signature(function, follow_wrapped=False).bind(*args).arguments
    except TypeError as error:
        raise BadInput(f"args do not fit {function.__name__}: {error}. Give them all, in order") from None
    params: dict[str, Param] = {}
    for name, value in named.items():
        if isinstance(value, np.ndarray) and value.ndim:
            params[name] = len(value) if value.ndim == 1 else "x".join(map(str, value.shape))
        elif isinstance(value, int | np.integer) and not isinstance(value, bool):
            params[name] = int(value)
    return params

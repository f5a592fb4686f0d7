"""Arguments as Pythran can take them: its types for them, and copies of those that it cannot take."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pybench.runners.adapter import Request
from pybench.runners.adapters.source.convention import Convention, leaves
from pybench.runners.measure.arguments import layout

_DTYPES = {"bool", "float32", "float64", "complex64", "complex128"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}


def needs_copy(value: Any) -> bool:
    """Pythran takes C order, Fortran order in two dimensions, and strided views only of some owners."""
    return isinstance(value, np.ndarray) and layout(value) != "C" and (layout(value), value.ndim) != ("F", 2)


def export_type(value: Any) -> str | None:
    """The type in Pythran's export syntax, or None where it has none."""
    if type(value) in (int, float, complex):
        return type(value).__name__
    if isinstance(value, list):
        return f"{export_type(value[0])} list"
    if not isinstance(value, np.ndarray | np.generic) or str(value.dtype) not in _DTYPES:
        return None
    if isinstance(value, np.generic):
        return str(value.dtype)
    order = "order(F)" if layout(value) == "F" and not needs_copy(value) else "order(C)"
    return f"{value.dtype}[{','.join(':' * value.ndim)}] {order if value.ndim == 2 else ''}".strip()


def accepting_any_layout(
    function: Callable[..., Any], request: Request, convention: Convention
) -> Callable[..., Any]:
    """The copies are made inside the timed call: a user of Pythran would have to make them too."""
    copied = [place for place, value in enumerate(leaves(request.args)) if needs_copy(value)]
    written = [place for place in copied if place in convention.written]

    def call_on_copies(*args: Any) -> Any:
        passed = list(args)
        for place in copied:
            passed[place] = np.ascontiguousarray(args[place])
        result = function(*passed)
        for place in written:
            if args[place].flags.writeable:
                args[place][...] = passed[place]
        return result

    return call_on_copies if copied else function

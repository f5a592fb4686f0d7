"""Sends a helper's calls to a stand-in, by exchanging the code of the function objects.

Every way of reaching a function then leads there: a global, a method, a default, a table of callbacks. A
closure that is yet to be made is reached through the code of the function that makes it.
"""

import contextlib
import gc
import inspect
from collections.abc import Callable, Iterator, Sequence
from types import CellType, CodeType, FunctionType
from typing import Any

from pybench.runners.partial.survey import Helper, parameters, variables

_SIGNATURE = (
    "co_name",
    "co_qualname",
    "co_firstlineno",
    "co_argcount",
    "co_posonlyargcount",
    "co_kwonlyargcount",
)


class StandIn:
    """It gets the values of the helper's `variables`. This one runs the helper as it is."""

    def __init__(self, helper: Helper) -> None:
        self.helper, self.code = helper, helper.code

    def call(self, *values: Any) -> Any:
        return self.in_python(*values)

    def in_python(self, *values: Any) -> Any:
        return run_code(self.code, self.helper.globals, values)


def run_code(code: CodeType, namespace: dict[str, Any], values: Sequence[Any]) -> Any:
    count = len(values) - len(code.co_freevars)
    if code.co_argcount != count:
        code = _all_by_position(code)
    return FunctionType(code, namespace, None, None, tuple(map(CellType, values[count:])))(*values[:count])


class Swap:
    """In force inside `with`. Outside it, the user's functions are as they were."""

    def __init__(self, stand_ins: Sequence[StandIn]) -> None:
        self._stand_ins = {id(each.helper.code): each for each in stand_ins}
        for each in stand_ins:
            each.code = _all_by_position(self._with_inner_swapped(each.helper.code))
        files = {each.helper.code.co_filename for each in stand_ins}
        functions = [
            f for f in gc.get_objects() if type(f) is FunctionType and f.__code__.co_filename in files
        ]
        changes = [(function, function.__code__, self._swapped(function.__code__)) for function in functions]
        self._changes = [(function, own, other) for function, own, other in changes if other is not own]

    def __enter__(self) -> None:
        for function, _, other in self._changes:
            function.__code__ = other

    def __exit__(self, *_: object) -> None:
        for function, own, _other in self._changes:
            function.__code__ = own

    @contextlib.contextmanager
    def undone(self) -> Iterator[None]:
        """For a stand-in that reads the user's functions, or runs them as they are."""
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()

    def _swapped(self, code: CodeType) -> CodeType:
        stand_in = self._stand_ins.get(id(code))
        return _forwarding(code, stand_in.call) if stand_in else self._with_inner_swapped(code)

    def _with_inner_swapped(self, code: CodeType) -> CodeType:
        constants = tuple(self._swapped(c) if isinstance(c, CodeType) else c for c in code.co_consts)
        is_same = all(new is old for new, old in zip(constants, code.co_consts, strict=True))
        return code if is_same else code.replace(co_consts=constants)


def _all_by_position(code: CodeType) -> CodeType:
    flags = code.co_flags & ~(inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    return code.replace(co_argcount=len(parameters(code)), co_kwonlyargcount=0, co_flags=flags)


def _forwarding(code: CodeType, target: Callable[..., Any]) -> CodeType:
    """Code with the parameters and the free variables of `code`, that passes them all to `target`."""
    text = (
        f"def outer({', '.join(code.co_freevars)}):\n"
        f"    return lambda {', '.join(parameters(code))}: 'target'.__call__({', '.join(variables(code))})"
    )
    inner = only_inner_code(only_inner_code(compile(text, code.co_filename, "exec")))
    return inner.replace(
        co_consts=tuple(target if constant == "target" else constant for constant in inner.co_consts),
        co_flags=code.co_flags,
        **{name: getattr(code, name) for name in _SIGNATURE},
    )


def only_inner_code(code: CodeType) -> CodeType:
    (inner,) = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return inner

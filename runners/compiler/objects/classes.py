"""Finds what a class defines, as Python does, and says whose code can be read."""

from types import FunctionType

from pybench.runners.compiler.frontend.closure import is_helper
from pybench.runners.compiler.objects.values import UNSET, Code, Partial, Value, kind_of


def is_ours(function: FunctionType) -> bool:
    """It stands in for a library's, so messages cite the line that calls it."""
    return (function.__module__ or "").startswith("pybench.runners.compiler.")


def is_readable(function: Value) -> bool:
    return isinstance(function, FunctionType) and (is_ours(function) or is_helper(function))


def is_generated(function: Value) -> bool:
    """`dataclass` wrote it, and kept no source."""
    return isinstance(function, FunctionType) and function.__code__.co_filename == "<string>"


def defined_by(kind: type, name: str, after: type | None = None) -> Value:
    order = kind.__mro__[kind.__mro__.index(after) + 1 :] if after else kind.__mro__
    return next((vars(base)[name] for base in order if name in vars(base)), UNSET)


def special(owner: Value, name: str) -> Partial | None:
    """A method such as `__add__`, bound, if the user wrote one."""
    kind = None if isinstance(owner, Code) else kind_of(owner)
    method = defined_by(kind, name) if kind else None
    return Partial(method, (owner,)) if is_readable(method) else None

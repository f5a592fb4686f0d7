"""Hands a function to a framework without translating it: a hand port, or the kernel when unaided."""

import inspect
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from pybench.runners.adapter import Request
from pybench.runners.adapters.reporting import TRY_REWRITES, first_line
from pybench.runners.failures import Unsupported
from pybench.runners.measure.arguments import Arguments
from pybench.runners.worker.user_imports import is_user_code


def plain_function(function: Any) -> Any:
    """What Numba's `njit` or DaCe's `program` was applied to."""
    is_program = type(function).__name__ == "DaceProgram"
    return function.f if is_program else getattr(function, "py_func", function)


def place_of(function: Any, error: BaseException | None = None) -> str:
    """`file.py:12`: the last of the user's lines that `error` came through, or else the function's first."""
    code = inspect.unwrap(plain_function(function)).__code__
    frames = traceback.extract_tb(error.__traceback__ if error else None)
    files = {code.co_filename} | {frame.filename for frame in frames if is_user_code(frame.filename)}
    start = next((at for at, frame in enumerate(frames) if frame.filename == code.co_filename), len(frames))
    places = [(frame.filename, frame.lineno) for frame in frames[start:] if frame.filename in files]
    file, line = places[-1] if places else (code.co_filename, code.co_firstlineno)
    return f"{Path(file).name}:{line}"


def with_defaults(function: Any, args: Arguments) -> Arguments:
    """A value for every parameter, in order."""
    bound = inspect.signature(plain_function(function)).bind(*args)
    bound.apply_defaults()
    return (*bound.args, *bound.kwargs.values())


def refuse_if_unaided(request: Request, error: Exception) -> None:
    """For a call that raises: NumPy has run it, so the framework gives the source another meaning."""
    if request.unaided:
        cause = f"it raises {type(error).__name__} ({first_line(error)}) where NumPy does not"
        raise Unsupported(f"{place_of(request.function)}: {cause}. {TRY_REWRITES}") from error


def rebound(
    function: Any,
    decorate: Callable[[FunctionType, Any], Any] = lambda copy, _: copy,
    replace: Callable[[Any], Any] = lambda value: value,
) -> Any:
    """A copy of `function` that calls copies of its helpers, so that the user's own stay as they are.

    Each copy goes through `decorate(copy, original)`. Any other value that one names goes through `replace`.
    """
    copies: dict[int, Any] = {}
    package = str(function.__module__).partition(".")[0]

    def is_users(name: str | None, file: str | None) -> bool:
        return str(name).partition(".")[0] == package or bool(file and is_user_code(file))

    def convert(value: Any, names: set[str], modules: tuple[ModuleType, ...] = ()) -> Any:
        if isinstance(value, ModuleType):
            if value in modules or not is_users(value.__name__, vars(value).get("__file__")):
                return replace(value)
            module = ModuleType(value.__name__)
            vars(module).update(vars(value), **among(vars(value), names, (*modules, value)))
            return module
        plain = getattr(value, "py_func", value)
        if isinstance(plain, FunctionType) and is_users(plain.__module__, plain.__code__.co_filename):
            return copies[id(value)] if id(value) in copies else copy_of(value, plain)
        return replace(value)

    def among(scope: dict[str, Any], names: set[str], modules: tuple[ModuleType, ...] = ()) -> dict[str, Any]:
        return {name: convert(scope[name], names, modules) for name in names & scope.keys()}

    def copy_of(original: Any, plain: FunctionType) -> Any:
        names, scope = set(_names_in(plain.__code__)), dict(plain.__globals__)
        cells = tuple(CellType() for _ in plain.__closure__ or ())
        copy = FunctionType(plain.__code__, scope, plain.__name__, plain.__defaults__, cells)
        copy.__kwdefaults__, copy.__annotations__ = plain.__kwdefaults__, dict(plain.__annotations__)
        copies[id(original)] = decorate(copy, original)  # before its names are filled in: it may call itself
        scope.update(among(plain.__globals__, names))
        for cell, own in zip(cells, plain.__closure__ or (), strict=True):
            cell.cell_contents = convert(own.cell_contents, names)
        return copies[id(original)]

    return copy_of(function, plain_function(function))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)

"""Finds the user's functions that one call of a kernel reaches, however it reaches them."""

import contextlib
import dis
import inspect
import math
import pickle
import sys
import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import CellType, CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from pybench.runners.adapter import Request
from pybench.runners.compiler.frontend.closure import is_helper
from pybench.runners.measure.arguments import Arguments, Snapshot

_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


@dataclass(eq=False)
class Helper:
    code: CodeType
    globals: dict[str, Any]
    example: Arguments
    """The values of `variables` in its first call, as they are now."""
    share: float = 0.0
    """Of the kernel's time, roughly: watching slows Python more than it slows NumPy."""
    reaches: dict[int, tuple[CodeType, dict[str, Any]]] = field(default_factory=dict)
    """The user's code that ran in its calls, each with its globals."""

    @property
    def name(self) -> str:
        if self.code.co_name == "<lambda>":
            return f"the lambda at {Path(self.code.co_filename).name}:{self.code.co_firstlineno}"
        return self.code.co_qualname.rpartition("<locals>.")[2]

    @property
    def identity(self) -> str:
        """The same in every process."""
        code = self.code
        return repr((code.co_filename, code.co_firstlineno, code.co_qualname, variables(code)))

    def globals_digest(self) -> int:
        """Of the data in the globals that it reads. A build holds them as constants."""
        digest = 0
        for code, namespace in self.reaches.values():
            values = [namespace[name] for name in code.co_names if name in namespace]
            owners = [vars(value) for value in values if isinstance(value, ModuleType | type)]
            for value in (*values, *(own[name] for own in owners for name in code.co_names if name in own)):
                with contextlib.suppress(Exception):  # a module, say
                    digest = zlib.crc32(pickle.dumps(value), digest)
        return digest


def parameters(code: CodeType) -> tuple[str, ...]:
    """Positional, then keyword-only, then `*args` and `**kwargs`."""
    starred = (code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)).bit_count()
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + starred]


def variables(code: CodeType) -> tuple[str, ...]:
    """All that differs from call to call: the parameters, then what a closure takes from around it."""
    return (*parameters(code), *code.co_freevars)


def bare_function(code: CodeType, namespace: dict[str, Any]) -> FunctionType:
    """One whose source can be looked up. It cannot be called if it is a closure."""
    return FunctionType(code, namespace, closure=tuple(CellType() for _ in code.co_freevars))


class _Enough(BaseException):
    """Not an `Exception`, which the kernel might catch."""


def survey(request: Request, most_seconds: float = math.inf) -> list[Helper]:
    """The slowest first. The kernel is among them. After `most_seconds` it is left unfinished."""
    modules, helpers = len(sys.modules), _survey(request, most_seconds)
    # An import inside the kernel takes longer than all the rest, but only once.
    return helpers if len(sys.modules) == modules else _survey(request, most_seconds)


def _survey(request: Request, most_seconds: float) -> list[Helper]:
    seen: dict[int, tuple[CodeType, bool, Helper | None]] = {}
    running: dict[Helper, tuple[FrameType, float]] = {}
    args, previous, lost = Snapshot(request.args).fresh(), sys.getprofile(), 0.0

    def clock() -> float:
        """One that other programs do not move, so that the same helpers are chosen on a busy machine."""
        return time.thread_time() - lost

    def watch(frame: FrameType, event: str, _value: object) -> None:
        nonlocal lost
        if event != "call" and event != "return":
            return
        code = frame.f_code
        if id(code) not in seen:
            before, is_users = clock(), is_helper(bare_function(code, frame.f_globals))
            seen[id(code)] = code, is_users, _helper_in(frame) if is_users else None
            lost += clock() - before
        _, is_users, helper = seen[id(code)]
        if is_users and event == "call":
            if helper:
                running.setdefault(helper, (frame, clock()))
            for caller in running:
                caller.reaches[id(code)] = code, frame.f_globals
        elif helper and running[helper][0] is frame:
            helper.share += clock() - running.pop(helper)[1]
            if clock() - start > most_seconds:
                raise _Enough

    start = clock()
    sys.setprofile(watch)
    try:
        with contextlib.suppress(_Enough):
            request.function(*args)
    finally:
        sys.setprofile(previous)
    end, helpers = clock(), [helper for *_, helper in seen.values() if helper]
    for helper in helpers:
        helper.share = (helper.share + end - running.get(helper, (None, end))[1]) / max(end - start, 1e-9)
    return sorted(helpers, key=lambda helper: -helper.share)


def _helper_in(frame: FrameType) -> Helper | None:
    code, name = frame.f_code, frame.f_code.co_name
    is_function = code.co_flags & inspect.CO_OPTIMIZED and not code.co_flags & _SUSPENDS
    if not is_function or not (name in ("<lambda>", "__call__") or not name.startswith(("<", "__"))):
        return None
    if set(_assigned_outside(code)):
        return None
    known = frame.f_locals
    if not all(name in known for name in variables(code)):
        return None
    return Helper(code, frame.f_globals, tuple(known[name] for name in variables(code)))


def _assigned_outside(code: CodeType) -> Iterator[str]:
    """The variables of enclosing functions that it assigns to, which no compiled code can."""
    names = [step.argval for step in dis.get_instructions(code) if step.opname == "STORE_DEREF"]
    for inner in code.co_consts:
        names += _assigned_outside(inner) if isinstance(inner, CodeType) else ()
    return (name for name in names if name in code.co_freevars)

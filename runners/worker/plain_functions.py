"""Takes the compilers' decorators off a kernel and all that it reaches, so that NumPy's row is NumPy's.

This changes the user's modules in place, so it is for a worker alone.
"""

import contextlib
import dis
import functools
import sys
from collections.abc import Iterator
from dataclasses import replace
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from pybench.kernels.definition import Kernel

_COMPILERS = {"numba": "Numba", "jax": "JAX", "jaxlib": "JAX", "dace": "DaCe", "torch": "PyTorch"}
_LIBRARIES = {"numpy", "scipy", "pandas", *_COMPILERS, *sys.stdlib_module_names}


def use_plain_functions(kernel: Kernel) -> tuple[Kernel, list[str]]:
    """The kernel as plain Python, and notes on what was taken off and on what could not be."""
    walk = _Walk()
    function = walk.plain(kernel.function)
    notes = [f"warning: the kernel calls {name}, so this is not NumPy's time alone" for name in walk.left]
    if walk.undone:
        names = ", ".join(sorted(walk.undone))
        notes.append(f"warning: timed as plain Python, without the decorators of {names}")
    original = kernel.original and use_plain_functions(kernel.original)[0]
    return replace(kernel, function=function, original=original), notes


class _Walk:
    def __init__(self) -> None:
        self.undone: dict[str, None] = {}
        self.left: dict[str, None] = {}
        self._seen: set[tuple[int, frozenset[str]]] = set()

    def plain(self, value: Any, names: frozenset[str] = frozenset()) -> Any:
        """`names` are those in the code that reaches `value`: the attributes that it may ask for."""
        value = self._undecorated(value)
        key = id(value), frozenset() if isinstance(value, FunctionType) else names
        if key in self._seen:
            return value
        self._seen.add(key)
        if _package_of(value) in _COMPILERS and value is not sys.modules.get("numba"):
            self.left[_COMPILERS[_package_of(value)]] = None
        elif isinstance(value, FunctionType):
            self._function(value)
        elif isinstance(value, functools.partial) and (inner := self.plain(value.func)) is not value.func:
            return functools.partial(inner, *value.args, **value.keywords)
        elif type(value) is tuple and any(map(callable, value)):
            return tuple(self.plain(item, names) for item in value)
        elif isinstance(value, staticmethod | MethodType):
            inner = self.plain(value.__func__)
            return staticmethod(inner) if isinstance(value, staticmethod) else value
        elif isinstance(value, list | dict):
            for place, item in list(value.items() if isinstance(value, dict) else enumerate(value)):
                if callable(item):
                    value[place] = self.plain(item, names)
        elif _package_of(value) not in _LIBRARIES or type(value).__name__ == "SimpleNamespace":
            self._attributes(value, names)
        return value

    def _undecorated(self, value: Any) -> Any:
        if _package_of(type(value)) not in _COMPILERS:
            return range if value is getattr(sys.modules.get("numba"), "prange", range) else value
        inner = next(
            filter(None, (getattr(value, name, None) for name in ("py_func", "__wrapped__", "f"))), None
        )
        is_elementwise = type(value).__name__ == "DUFunc"
        if (
            not isinstance(inner, FunctionType)
            or _package_of(inner) in _LIBRARIES
            or "GUFunc" in type(value).__name__
        ):
            return value
        self.undone[inner.__name__] = None
        return np.vectorize(self.plain(inner)) if is_elementwise else inner

    def _function(self, function: FunctionType) -> None:
        if _package_of(function) in _LIBRARIES:
            return
        codes = list(_codes(function.__code__))
        names = frozenset(name for code in codes for name in code.co_names)
        for name in names & function.__globals__.keys():
            function.__globals__[name] = self.plain(function.__globals__[name], names)
        for cell in function.__closure__ or ():
            self._cell(cell, names)
        if function.__defaults__:
            function.__defaults__ = tuple(self.plain(value, names) for value in function.__defaults__)
        self.plain(function.__kwdefaults__)
        for module in _imported_inside(function, codes):
            self.plain(module, names)

    def _cell(self, cell: CellType, names: frozenset[str]) -> None:
        with contextlib.suppress(ValueError):  # it is empty
            cell.cell_contents = self.plain(cell.cell_contents, names)

    def _attributes(self, owner: Any, names: frozenset[str]) -> None:
        is_namespace = isinstance(owner, ModuleType)
        for name, value in list(getattr(owner, "__dict__", {}).items()):
            if (name in names or (callable(value) and not is_namespace)) and (
                plain := self.plain(value, names)
            ) is not value:
                (setattr if isinstance(owner, type) else object.__setattr__)(owner, name, plain)
        if not is_namespace:
            for parent in owner.__bases__ if isinstance(owner, type) else (type(owner),):
                self.plain(parent, names)


def _package_of(value: Any) -> str:
    is_named = isinstance(value, FunctionType | type)
    name = (
        value.__name__ if isinstance(value, ModuleType) else (value if is_named else type(value)).__module__
    )
    return str(name).partition(".")[0]


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _imported_inside(function: FunctionType, codes: list[CodeType]) -> Iterator[ModuleType]:
    for code in codes:
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for level, wanted, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                with contextlib.suppress(Exception):  # the call will meet it too, if it gets that far
                    yield __import__(step.argval, function.__globals__, None, wanted.argval, level.argval)

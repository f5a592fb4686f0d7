"""Which functions the library defines, and under what names."""

import importlib
import inspect
import pkgutil
import sys
from collections.abc import Mapping
from functools import cache
from types import FunctionType

from pybench.runners.compiler import library
from pybench.runners.compiler.library.registry import DEFINITIONS


@cache
def definitions() -> Mapping[str, FunctionType]:
    for module in pkgutil.walk_packages(library.__path__, f"{library.__name__}."):
        importlib.import_module(module.name)
    return DEFINITIONS


def name_of(function: object) -> str:
    """The name under which `function` is defined here, or nothing.

    No namespace is imported for this: a kernel that holds one of its functions has done so already.
    """
    for name in _names_by_last_part().get(getattr(function, "__name__", ""), ()):
        found = _imported(name)
        if found is function or (inspect.ismethod(function) and found == function):
            return name
    return ""


def _imported(name: str) -> object:
    home, _, last = name.rpartition(".")
    top, dot, rest = home.partition(".")
    module = sys.modules.get({"np": "numpy", "": "builtins"}.get(top, top) + dot + rest)
    owner = module or (_imported(home) if rest else None)  # an object, such as scipy.stats.norm
    return None if owner is sys.modules.get("scipy") else getattr(owner, last, None)


@cache
def _names_by_last_part() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in definitions():
        found.setdefault(name.rpartition(".")[2], []).append(name)
    return found

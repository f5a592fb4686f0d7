"""Whose a function is, and how to find it again by its name."""

import contextlib
import json
import os
import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

_OWN = os.path.realpath(Path(__file__).resolve().parents[1]) + os.sep
_WRAPPED = ("__func__", "fget", "__wrapped__", "py_func", "func", "pyfunc")


class Ownership:
    """The user's files are all but Python's and the libraries'. Their own package may be installed too."""

    def __init__(self, named: Sequence[str], folder: str) -> None:
        self._named, self._folder = named, Path(folder)
        self._installed = _folders(*site.getsitepackages(), site.getusersitepackages())
        self._pythons = _folders(*map(sysconfig.get_path, ("stdlib", "platstdlib", "scripts")))
        self.is_users = cache(self._is_users)

    def is_installed(self, file: str) -> bool:
        return os.path.realpath(file).startswith(self._installed)

    def _is_users(self, file: str) -> bool:
        real = os.path.realpath(file)
        if file.startswith("<") or real.startswith(_OWN) or not Path(real).is_file():
            return False
        home = next((folder for folder in self._installed if real.startswith(folder)), None)
        if home is None:
            return not real.startswith(self._pythons)
        top = real.removeprefix(home).partition(os.sep)[0]
        is_named = any(
            name.partition(":")[0].partition(".")[0] == top.removesuffix(".py") for name in self._named
        )
        has_source = any((self._folder / place / top).exists() for place in ("", "src"))
        return top != "pybench" and (is_named or has_source or top in _installed_from_folders(home))

    def name_given(self, code: CodeType, namespace: dict[str, Any]) -> str | None:
        """The name by which the user asked for this function, if they did."""
        file = Path(code.co_filename)
        own = {namespace.get("__name__"), getattr(namespace.get("__spec__"), "name", None), file.stem}
        for address in self._named:
            module, _, name = address.rpartition(":")
            is_here = module in own or (self._folder / module).resolve() == file.resolve()
            if is_here and name == code.co_qualname:
                return address
            first, *rest = name.split(".")  # a package may pass it on, or a class inherit it
            value = getattr(sys.modules.get(module), "__dict__", {}).get(first)
            for part in rest:
                value = getattr(value, part, None)
            if any(f.__code__ is code and f.__qualname__ == code.co_qualname for f in functions_in(value)):
                return address
        return None


def _folders(*places: str) -> tuple[str, ...]:
    return tuple(os.path.realpath(place) + os.sep for place in places)


@cache
def _installed_from_folders(home: str) -> set[str]:
    """The packages that `pip install .` has put there."""
    tops: set[str] = set()
    for origin in Path(home).glob("*.dist-info/direct_url.json"):
        with contextlib.suppress(OSError, ValueError):
            if "dir_info" in json.loads(origin.read_bytes()):
                rows = origin.with_name("RECORD").read_text().splitlines()
                tops.update(row.partition(",")[0].partition("/")[0] for row in rows)
    return tops


def functions_in(value: Any, depth: int = 6) -> list[FunctionType]:
    """Those that `value` is or wraps, as a method, a property or a decorator's result. Outermost first."""
    found = [value] if type(value) is FunctionType else []
    if (
        depth
        and (callable(value) or isinstance(value, property | classmethod))
        and not isinstance(value, type)
    ):
        for inner in _wrapped_by(value):
            found += [function for function in functions_in(inner, depth - 1) if function not in found]
    return found


def _wrapped_by(value: Any) -> Iterator[Any]:
    for name in _WRAPPED:
        with contextlib.suppress(AttributeError):
            yield object.__getattribute__(value, name)  # not getattr, to which a mock says yes
    for cell in value.__closure__ or () if type(value) is FunctionType else ():
        with contextlib.suppress(ValueError):  # it is empty
            yield cell.cell_contents


def find_function(namespace: dict[str, Any], qualname: str) -> FunctionType | None:
    """The function that was defined under this name, without its decorators."""
    *owners, name = qualname.split(".")
    for owner in owners:
        namespace = getattr(namespace.get(owner), "__dict__", {})
    mangled = f"_{owners[-1].lstrip('_')}{name}" if owners else name
    candidates = functions_in(namespace.get(name, namespace.get(mangled)))
    return next((function for function in candidates if function.__code__.co_qualname == qualname), None)

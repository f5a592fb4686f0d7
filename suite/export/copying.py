"""Copies a function, with all the code and data that it reaches in the user's files, into one module."""

import ast
import builtins
import copyreg
import functools
import inspect
import pickle
import re
import sys
from enum import Enum
from pathlib import Path
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from pybench.kernels.definition import Array
from pybench.runners.adapters import spelling
from pybench.runners.compiler.syntax import FreshNames
from pybench.runners.failures import Unsupported
from pybench.suite.export.definitions import definition_text, is_users

_RESTORED = '''def _restored(value, state):
    """As unpickling does it."""
    if hasattr(value, "__setstate__"):
        value.__setstate__(state)
    else:
        for fields in state if isinstance(state, tuple) else [state]:
            for name, field in (fields or {}).items():
                object.__setattr__(value, name, field)
    return value'''


class Copier:
    """One module in the making. `original` is the one that defines its classes, and the way to it."""

    def __init__(
        self, folder: Path, data: str, original: "tuple[Copier, str] | None" = None, taken: str = ""
    ) -> None:
        """`data` starts the name, under `folder`, of each file that holds an array."""
        self._folder, self._data, self._original = folder, data, original
        self.fresh = FreshNames(taken={*dir(builtins), "np", "Path", "_restored", *taken.split()})
        self.imports: list[str] = []
        self.definitions: list[str] = []
        self.class_homes: dict[str, tuple[str, str]] = {}
        self._names: dict[int, tuple[str, Any]] = {id(np): ("np", np)}
        self._files = 0
        self._unfinished: dict[str, list[str]] = {}
        """For each definition that is being written, the values that must come after it."""

    def named(self, value: Any, wish: str) -> str:
        """The name that `value` has in this module, which is `wish` if that is free."""
        if id(value) in self._names:
            return self._names[id(value)][0]
        if (
            isinstance(value, type)
            and is_users(value)
            and self._original
            and not value.__module__.startswith("pybench.runners")
        ):
            return self.know(value, f"{self._original[1]}.{self._original[0].named(value, value.__name__)}")
        name = self.fresh(wish if wish.isidentifier() else "anonymous")
        if spelling.literal(value) is None:  # numbers are shared by chance, and each should keep its name
            self.know(value, name)
        if isinstance(value, FunctionType | type) and is_users(value) and not _owner_of(value):
            self._define(value, name)
        elif line := _import_line(value, name):
            self.imports.append(line)
        else:
            text = self._built(value)
            waiting = (later for open_, later in self._unfinished.items() if re.search(rf"\b{open_}\b", text))
            next(waiting, self.definitions).append(f"{name} = {text}")
        return name

    def _define(self, value: FunctionType | type, name: str) -> None:
        self._unfinished[name] = []
        text = definition_text(value, name, self)
        self.definitions += [text, *self._unfinished.pop(name)]
        if isinstance(value, type):
            # A worker imports a kernel's file under a name of its own.
            file = Path(getattr(sys.modules.get(value.__module__), "__file__", None) or "__init__")
            package, dot, last = value.__module__.rpartition(".")
            self.class_homes[name] = (
                package + dot + (last if file.stem == "__init__" else file.stem),
                value.__name__,
            )

    def know(self, value: Any, text: str) -> str:
        self._names[id(value)] = text, value
        return text

    def spell(self, value: Any) -> str:
        if id(value) in self._names:
            return self._names[id(value)][0]
        is_definition = isinstance(value, FunctionType | type | ModuleType) or _import_line(value, "_")
        if is_definition and spelling.literal(value) is None:
            return self.named(value, value.__name__.rpartition(".")[2])
        return self._built(value)

    def default(self, value: Any) -> str:
        """Anything but a literal gets a name, since it may be told by its identity."""
        is_literal = all(map(spelling.literal, value if type(value) is tuple else [value]))
        return self.spell(value) if is_literal else self.named(value, getattr(value, "__name__", "_DEFAULT"))

    def annotation(self, value: Any) -> str:
        """In quotes where it would need the user's own code."""
        text = "typing.Any" if value is Array else inspect.formatannotation(value)
        text = repr(value) if type(value).__module__ == "typing" else text
        try:
            homes = {node.id for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name)} - {
                *dir(builtins)
            }
            modules = {
                name: sys.modules[name]
                for name in homes
                if name == "numpy" or name in sys.stdlib_module_names
            }
            if eval(text, modules) == value:
                self.imports += [
                    f"import {name}" for name in modules if name not in ("numpy", "__builtins__")
                ]
                return text.replace("numpy.", "np.")
        except Exception:
            pass
        return repr(getattr(value, "__name__", text))

    def _built(self, value: Any) -> str:
        spell = self.spell
        if (text := spelling.literal(value)) is not None:
            return text
        if type(value) is np.ndarray and not value.dtype.hasobject:
            self._files += 1
            return spelling.array_text(value, self._folder, f"{self._data}{self._files}.npy")
        if type(value) is dict:
            return "{" + ", ".join(f"{spell(key)}: {spell(item)}" for key, item in value.items()) + "}"
        if type(value) in (tuple, list, set, frozenset):
            items = ", ".join(map(spell, value))
            forms: dict[type, str] = {tuple: f"({items}{',' * (len(value) == 1)})", list: f"[{items}]"}
            return forms.get(type(value), f"{type(value).__name__}([{items}])")
        if isinstance(value, Enum):
            return f"{spell(type(value))}({spell(value.value)})"
        if isinstance(value, FunctionType | type) and (owner := _owner_of(value)):
            return f"{spell(owner)}.{value.__name__}"
        if isinstance(value, MethodType):
            return f"{spell(value.__self__)}.{value.__name__}"
        if isinstance(value, np.vectorize):
            return (
                f"np.vectorize({spell(value.pyfunc)}, {spell(value.otypes)}, signature={value.signature!r})"
            )
        if hasattr(value, "cache_parameters"):
            return f"{spell(functools.lru_cache)}(**{value.cache_parameters()})({spell(value.__wrapped__)})"
        return self._as_pickled(value)

    def _as_pickled(self, value: Any) -> str:
        try:
            reduced: list[Any] = [*value.__reduce_ex__(2), None, None, None]
            make, args, state, items, entries = reduced[:5]
            is_ours = type(value).__module__.startswith("pybench.") and not is_users(type(value))
            if is_ours or items or entries or isinstance(make, str):
                raise TypeError
        except (TypeError, ValueError, pickle.PicklingError):
            what = getattr(value, "__name__", f"a {type(value).__name__}")
            raise Unsupported(
                f"the code uses {what}, which cannot be copied. Pass it as an argument"
            ) from None
        is_new = make is copyreg.__newobj__  # type: ignore[attr-defined]
        maker = f"{self.spell(args[0])}.__new__" if is_new else self.spell(make)
        made = f"{maker}({', '.join(map(self.spell, args))})"
        if state is None:
            return made
        if _RESTORED not in self.definitions:
            self.definitions.append(_RESTORED)
        return f"_restored({made}, {self.spell(state)})"


def _owner_of(value: Any) -> type | None:
    """The class in whose body a function or another class was defined."""
    *outer, _ = value.__qualname__.split(".")
    owner: Any = sys.modules.get(value.__module__)
    for name in outer:
        owner = getattr(owner, name, None)
    return owner if isinstance(owner, type) and getattr(owner, value.__name__, None) is value else None


def _import_line(value: Any, name: str) -> str | None:
    """For what belongs to a library. It is taken from the outermost module that has it."""
    own = getattr(value, "__name__", None)
    if not isinstance(own, str) or spelling.literal(value) or is_users(value):
        return None
    if isinstance(value, ModuleType):
        home, _, own = own.rpartition(".")
        homes = [home]
    else:
        # A ufunc of SciPy's does not know its module.
        top = (getattr(value, "__module__", None) or "scipy").partition(".")[0]
        inside = [home for home in sys.modules if home.partition(".")[0] == top]
        homes = [home for home in inside if getattr(sys.modules[home], "__dict__", {}).get(own) is value]
        homes.sort(key=lambda home: ("._" in home, len(home)))
    if not homes or (homes[0] or own).partition(".")[0] == "pybench" or is_users(sys.modules.get(homes[0])):
        return None
    return f"from {homes[0]} " * bool(homes[0]) + f"import {own}" + f" as {name}" * (name != own)

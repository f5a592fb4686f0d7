"""The globals that a call may read, and that importing its module again would not give.

Those are all of a script's, since it must not run again, and those of a module that have changed since it
was imported.
"""

import ast
import contextlib
import dis
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from .functions import Ownership, functions_in

Namespace = dict[str, Any]
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Modules:
    """The user's modules that have been imported, each with its data as the import left it."""

    def __init__(self, ownership: Ownership, digest: Callable[[Any], object]) -> None:
        self.ownership, self._digest = ownership, digest
        self._imported: dict[int, dict[str, object]] = {}
        self.roots: dict[str, None] = {}
        """The folders from which they were imported."""

    def note_imported(self, namespace: Namespace) -> None:
        file, parts = Path(namespace.get("__file__") or "").absolute(), namespace["__name__"].split(".")
        place = file.parent if file.stem == "__init__" else file.with_suffix("")
        if list(place.parts[-len(parts) :]) == parts and "__main__" not in parts:
            data = {name: value for name, value in namespace.items() if _is_data(name, value)}
            self._imported[id(namespace)] = {name: self._digest(value) for name, value in data.items()}
            if not self.ownership.is_installed(str(file)):
                self.roots[str(place.parents[len(parts) - 1])] = None

    def is_script(self, namespace: Namespace) -> bool:
        """It is still running, or its name does not lead to its file."""
        return id(namespace) not in self._imported

    def has_changed(self, namespace: Namespace, name: str) -> bool:
        return self._imported[id(namespace)].get(name) != self._digest(namespace[name])


class Reach:
    def __init__(self, modules: Modules) -> None:
        self._modules, self._is_users = modules, modules.ownership.is_users
        self._seen: set[tuple[int, object]] = set()
        self.variables: list[tuple[Namespace, str]] = []
        """It grows while they are written, since a value may be of a class that reads more."""
        self.scripts: dict[str, str] = {}
        """The file of each, by its module's name."""
        self.imported: dict[str, None] = {}
        """The other modules that it leads to."""
        self.made: list[str] = []
        """A script's names for code that only running their assignments can give, such as a namedtuple."""

    def add(self, value: Any) -> None:
        """Follow a function or a class."""
        if not self._is_new(value, None):
            return
        for kind in value.__mro__ if isinstance(value, type) else ():
            if (namespace := self._users_namespace(sys.modules.get(kind.__module__))) is not None:
                self._add_name(namespace, kind.__qualname__.partition(".")[0])
                for member in list(vars(kind).values()):
                    self.add(member)
        for function in functions_in(value):
            if self._is_users(function.__code__.co_filename) and self._is_new(function, "body"):
                self._add_function(function)

    def _add_function(self, function: FunctionType) -> None:
        read, attributes = _names_in(function.__code__)
        for name in (function.__code__.co_qualname.partition(".")[0], *read):
            self._add_name(function.__globals__, name, attributes)

    def _add_name(self, namespace: Namespace, name: str, attributes: frozenset[str] = frozenset()) -> None:
        value = namespace.get(name)
        if (inner := self._users_namespace(value)) is not None and self._is_new(inner, attributes):
            for attribute in sorted(attributes & inner.keys()):
                self._add_name(inner, attribute, attributes)
        if name not in namespace or not self._is_new(namespace, name):
            return
        is_script, is_data = self._modules.is_script(namespace), _is_data(name, value)
        if is_script:
            self.scripts[namespace["__name__"]] = file = str(Path(namespace["__file__"]).absolute())
            if is_data and _is_literal(file, name, value):
                return  # so that an edit of the script counts
            if not is_data:
                self.made.append(name)
                for needed in _needed_to_define(file, name):
                    self._add_name(namespace, needed)
        else:
            self.imported[namespace["__name__"]] = None
        if is_data and (is_script or self._modules.has_changed(namespace, name)):
            self.variables.append((namespace, name))
        self.add(value)
        self.add(type(value))

    def _users_namespace(self, value: Any) -> Namespace | None:
        is_users = type(value) is ModuleType and self._is_users(vars(value).get("__file__") or "<none>")
        return vars(value) if is_users else None

    def _is_new(self, owner: Any, part: object) -> bool:
        count = len(self._seen)
        self._seen.add((id(owner), part))
        return len(self._seen) > count


def _is_data(name: str, value: Any) -> bool:
    if name.startswith("__") or isinstance(value, ModuleType | type | FunctionType):
        return False
    if type(value) in (dict, list, tuple) and value:  # a table of lambdas
        return not all(map(callable, value.values() if type(value) is dict else value))
    return not (callable(value) and "__name__" in getattr(value, "__dict__", ("__name__",)))


@cache
def _names_in(code: CodeType) -> tuple[tuple[str, ...], frozenset[str]]:
    """The globals that it reads, and every name in it."""
    read = [step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    names = set(code.co_names)
    for inner in (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType)):
        read += inner[0]
        names |= inner[1]
    return tuple(dict.fromkeys(read)), frozenset(names)


def top_level(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """With those under an `if`, a `try`, a `with` or a loop."""
    for statement in statements:
        yield statement
        if not isinstance(statement, _DEFINITIONS):
            for block in (statement, *getattr(statement, "handlers", ())):
                yield from top_level([*getattr(block, "body", ()), *getattr(block, "orelse", ())])


def assigned(statement: ast.stmt) -> list[str]:
    """Empty unless it is an assignment to nothing but names."""
    if not isinstance(statement, ast.Assign | ast.AnnAssign):
        return []
    targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    nodes = [node for target in targets for node in getattr(target, "elts", [target])]
    names = [node.id for node in nodes if isinstance(node, ast.Name)]
    return names if len(names) == len(nodes) else []


@cache
def _binders(file: str) -> dict[str, list[ast.stmt]]:
    binders: dict[str, list[ast.stmt]] = {}
    for statement in top_level(ast.parse(Path(file).read_bytes()).body):
        for name in [statement.name] if isinstance(statement, _DEFINITIONS) else assigned(statement):
            binders.setdefault(name, []).append(statement)
    return binders


def _is_literal(file: str, name: str, value: Any) -> bool:
    with contextlib.suppress(KeyError, ValueError, TypeError, AttributeError):
        (statement,) = _binders(file)[name]
        literal = ast.literal_eval(statement.value)  # type: ignore[attr-defined]
        return type(literal) is type(value) and repr(literal) == repr(value)
    return False


def _needed_to_define(file: str, name: str) -> Iterator[str]:
    """What its decorators, defaults, bases or assigned value read."""
    nodes: list[ast.AST] = list(_binders(file).get(name, ()))
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.FunctionDef | ast.Lambda):
            nodes += [node.args, *getattr(node, "decorator_list", ())]
        else:
            nodes += ast.iter_child_nodes(node)

"""Loads a script's imports, definitions and constants, and runs nothing else of it."""

import __future__

import ast
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType

from pybench.runners.capture.reach import assigned, top_level
from pybench.runners.worker.user_files import private_name
from pybench.runners.worker.user_imports import UserLoader, imported_sources

_DEFINING = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Script:
    def __init__(self, file: Path, purpose: str, made: Sequence[str]) -> None:
        """The assignments to the names in `made` are run too. Each `purpose` has a module of its own."""
        name, self._made = f"{private_name(file)}_{purpose}", set(made)
        flags = UserLoader(name, str(file)).get_code(name).co_flags
        self._flags = flags & __future__.annotations.compiler_flag
        sys.modules[name] = self.module = ModuleType(name)
        self.module.__file__, self.module.__package__ = str(file), name.rpartition(".")[0]
        self._waiting: list[ast.stmt] = ast.parse(imported_sources[str(file)]).body
        self.errors: dict[str, Exception] = {}
        """By name, why it is not defined."""

    def define(self) -> None:
        """Runs what has not yet succeeded. A default, say, may need a variable that is set in between."""
        self._waiting = list(self._failures_in(self._waiting))

    def _failures_in(self, statements: list[ast.stmt]) -> Iterator[ast.stmt]:
        for statement in statements:
            try:
                if self._is_wanted(statement):
                    self._run(ast.Module([statement], []), "exec")
                elif any(map(self._is_needed, top_level([statement]))):
                    yield from self._failures_in(self._block_taken(statement))
            except Exception as error:
                names = [getattr(statement, "name", ""), *assigned(statement)]
                self.errors |= dict.fromkeys(names, error)
                if any(map(self._is_needed, top_level([statement]))):
                    yield statement

    def _block_taken(self, statement: ast.stmt) -> list[ast.stmt]:
        if isinstance(statement, ast.If) and "__main__" not in ast.unparse(statement.test):
            # A test that calls something is the program's own work.
            is_true = _calls(statement.test) or self._run(ast.Expression(statement.test), "eval")
            return statement.body if is_true else statement.orelse
        return list(getattr(statement, "body", ()))

    def _is_needed(self, statement: ast.stmt) -> bool:
        return isinstance(statement, _DEFINING) or bool(self._made.intersection(assigned(statement)))

    def _is_wanted(self, statement: ast.stmt) -> bool:
        if isinstance(statement, ast.Try):  # as around an optional import
            return all(
                isinstance(s, ast.Pass) or self._is_wanted(s) for s in list(top_level([statement]))[1:]
            )
        return self._is_needed(statement) or bool(assigned(statement) and not _calls(statement))

    def _run(self, tree: ast.Module | ast.Expression, mode: str) -> object:
        code = compile(tree, str(self.module.__file__), mode, self._flags, dont_inherit=True)
        return eval(code, vars(self.module))


def _calls(node: ast.AST) -> bool:
    return any(isinstance(part, ast.Call) for part in ast.walk(node))

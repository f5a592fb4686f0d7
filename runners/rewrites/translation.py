"""Turns a kernel into the source that Numba or Pythran compiles."""

import ast
from dataclasses import dataclass

from pybench.runners.adapter import Request
from pybench.runners.rewrites.convention import Convention
from pybench.runners.rewrites.target import Target


@dataclass(frozen=True)
class Translation:
    module: ast.Module
    """Helpers come before their callers, so the kernel is last."""
    convention: Convention
    notes: tuple[str, ...] = ()
    parallel_functions: frozenset[str] = frozenset()

    @property
    def entry(self) -> ast.FunctionDef:
        function = self.module.body[-1]
        assert isinstance(function, ast.FunctionDef)
        return function


def translate(request: Request, target: Target) -> Translation:
    return Translation(request.program.module(), Convention())


def untranslated(request: Request) -> Translation:
    return Translation(request.program.module(), Convention())

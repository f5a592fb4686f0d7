"""Generated source text that remembers which of the user's lines each of its own came from."""

import ast
from dataclasses import dataclass

from pybench.runners.compiler.frontend.program import Program
from pybench.runners.failures import Unsupported

SIMPLER_CALLS = "Say it with simpler NumPy calls, or with loops over elements"
"""The next step where a compiler lacks a function."""

_IMPORTS = {"np": "import numpy as np", "math": "import math", "cmath": "import cmath"}


@dataclass(frozen=True)
class Listing:
    text: str
    origins: dict[int, int]
    """For each line of `text`, the `lineno` of the user's statement."""

    @classmethod
    def of(cls, module: ast.Module) -> "Listing":
        used = {node.id for node in ast.walk(module) if isinstance(node, ast.Name)}
        imports = "\n".join(line for name, line in _IMPORTS.items() if name in used)
        functions = [ast.unparse(ast.fix_missing_locations(function)) for function in module.body]
        text = "\n\n\n".join([imports, *functions]).lstrip() + "\n"
        printed = ast.Module(ast.parse(text).body[-len(functions) :], [])
        pairs = zip(_statements(printed), _statements(module), strict=True)
        return cls(text, {new.lineno: old.lineno for new, old in pairs})

    def unsupported(self, program: Program, line: int | None, reason: str, log: str) -> Unsupported:
        """The error for the user's statement behind `line`, or for the whole kernel where none is known."""
        lineno = self.origins.get(line or 0, -1)
        written = [node for node in _statements(program.module()) if node.lineno <= lineno]
        entry = next(function for function in program.functions if function.name == program.entry)
        statement = max(reversed(written), key=lambda node: node.lineno, default=entry)
        return program.unsupported(statement, reason, f"{log}\n\nThe source that was compiled:\n{self.text}")


def _statements(module: ast.Module) -> list[ast.stmt]:
    found: list[ast.stmt] = []
    pending: list[ast.AST] = [module]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.stmt):
            found.append(node)
        pending.extend(child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr))
    return found

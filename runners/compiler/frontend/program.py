"""A kernel with all that it reaches, as one flat module."""

import ast
import cmath
import copy
import hashlib
import itertools
import math
import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import scipy

from pybench.runners.compiler.recursion import room_to_recurse
from pybench.runners.compiler.syntax import as_written
from pybench.runners.failures import Unsupported

MODULES: dict[str, ModuleType] = {
    "np": np,
    "math": math,
    "cmath": cmath,
    "scipy": scipy,
    "itertools": itertools,
}
"""The names by which a program knows them. The passes leave no use of the last."""

LINES_PER_FILE = 1_000_000
"""A node's `lineno` is its real line plus this much for each earlier file in `Program.files`. So
`ast.copy_location` keeps the user's file as well as the line, through any rewrite or inlining."""


@dataclass(frozen=True)
class Program:
    """Functions without decorators, annotations, docstrings or imports.

    Their free names are built-ins, each other, the keys of `constants`, and those of `MODULES`,
    however the user spelt these. No local variable hides a global that its function uses.
    """

    entry: str
    functions: tuple[ast.FunctionDef, ...]
    """Helpers come before their callers. Do not change these: work on `module()`."""
    constants: Mapping[str, Any]
    """Global values that have no literal: arrays, NumPy scalars, lists, dicts, and tuples of those.
    Python numbers, strings, and tuples of them are already written into the functions."""
    files: tuple[str, ...]
    notes: tuple[str, ...] = ()
    """The rewrites of the front end and the passes that change the work done."""
    checked: bool = False
    """It has been through `pipeline.with_checks`, and a back end adds those that only it can make."""

    def module(self) -> ast.Module:
        """A private copy of the functions, to rewrite."""
        return ast.Module(list(self.copied_functions()), [])

    @room_to_recurse()
    def copied_functions(self) -> list[ast.FunctionDef]:
        return [copy.deepcopy(function) for function in self.functions]

    def locate(self, lineno: int) -> str:
        """`file.py:12` for a node's `lineno`."""
        return locate(self.files, lineno)

    def unsupported(self, node: ast.AST, reason: str, log: str = "") -> Unsupported:
        """The error for a construct. `reason` says why, and how to say it otherwise."""
        return unsupported(self.files, node, reason, log)

    @room_to_recurse()
    def fingerprint(self) -> str:
        """Changes with any function or constant, and not with comments or the files' places."""
        digest = hashlib.sha256(ast.unparse(ast.Module(list(self.functions), [])).encode())
        digest.update(self.entry.encode() + b" checked" * self.checked)
        for name, value in self.constants.items():
            digest.update(name.encode())
            digest.update(pickle.dumps(np.array(value) if isinstance(value, np.ndarray) else value))
        return digest.hexdigest()


def locate(files: tuple[str, ...], lineno: int) -> str:
    file, line = divmod(lineno, LINES_PER_FILE)
    return f"{Path(files[file]).name}:{line}"


@room_to_recurse()
def unsupported(files: tuple[str, ...], node: ast.AST, reason: str, log: str = "") -> Unsupported:
    construct = ast.unparse(as_written(node)).partition("\n")[0]
    if len(construct) > 70:
        construct = construct[:67] + "..."
    return Unsupported(f"{locate(files, getattr(node, 'lineno', 0))}: `{construct}`: {reason}", log)

"""NumPy functions that are written out in simpler NumPy, and lowered as the user's own code is.

A function here stands in for the one of its name: `linalg_norm` for `np.linalg.norm`. It writes to an
argument only where NumPy's does, and `raise Inexpressible(...)` declines a form.
"""

import ast
import math
from functools import cache
from importlib import resources
from typing import Any

import numpy as np

from pybench.runners.compiler.frontend.source import undressed
from pybench.runners.compiler.interpreter.frames import Frame, Function
from pybench.runners.compiler.pipeline import simplified_functions

_FILES = ("arranging.py", "fourier.py", "joining.py", "numerics.py", "statistics.py")
_NAMESPACES = {"": np, "linalg_": np.linalg, "fft_": np.fft, "polynomial_": np.polynomial.polynomial}


@cache
def _frame() -> Frame:
    frame = Frame({"np": np, "math": math}, is_library=True)
    for file in _FILES:
        module = ast.parse(resources.files(__name__).joinpath(file).read_text(encoding="utf-8"))
        definitions = (undressed(node) for node in module.body if isinstance(node, ast.FunctionDef))
        frame.variables.update(
            {node.name: Function(node, frame) for node in simplified_functions(definitions)}
        )
    return frame


def prelude_function(name: str) -> Function:
    function: Function = _frame().variables[name]
    return function


def prelude_for(function: Any) -> Function | None:
    name = getattr(function, "__name__", "")
    for prefix, namespace in _NAMESPACES.items():
        if not isinstance(function, np.ufunc) and getattr(namespace, name, None) is function:
            found = _frame().variables.get(prefix + name)
            return found if isinstance(found, Function) else None
    return None

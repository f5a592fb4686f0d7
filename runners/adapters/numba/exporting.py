"""Writes the translation as a module of `@njit` functions."""

import ast
import re
from pathlib import Path

from pybench.runners.adapter import Export, Request
from pybench.runners.adapters import spelling
from pybench.runners.adapters.numba import blas, compiling
from pybench.runners.adapters.source import calling
from pybench.runners.compiler.analyses import names

_WITHOUT_BLAS = "it multiplies by a vector in a loop, where `run` reaches BLAS by a private name of Numba's"


def export(request: Request, folder: Path) -> Export:
    product = compiling.compile_kernel(request)
    module = ast.parse(product.source)
    functions = [node for node in module.body if isinstance(node, ast.FunctionDef)]
    imports = [ast.unparse(node) for node in module.body if isinstance(node, ast.Import)]
    imports.append("from numba import njit" + ", prange" * bool(re.search(r"\bprange\(", product.source)))
    # Numba's cache can crash on a function that calls itself.
    is_cached = not any(function.name in names.read(function) for function in functions)
    definitions = []
    for function in functions:
        chosen = product.options[function.name] | (
            {"cache": True} if function is functions[-1] and is_cached else {}
        )
        options = ", ".join(f"{name}={value!r}" for name, value in chosen.items())
        definitions.append(f"@njit({options})\n{ast.unparse(function)}")
    entry = functions[-1].name
    kernel = spelling.module_text(f"{entry} for Numba, with the helpers that it uses.", imports, *definitions)
    (folder / "_kernel.py").write_text(kernel, encoding="utf-8")
    glue = spelling.module_text(
        "Passes arguments to the compiled code, and results back.",
        ["from numba.core.errors import NumbaError", "from . import _kernel"],
        "STOPS = AssertionError, NotImplementedError, NumbaError\n"
        + calling.tables_source(request, product.convention, folder),
        calling.call_source(request, product.convention, f"_kernel.{entry}"),
    )
    (folder / "_compiled.py").write_text(glue, encoding="utf-8")
    overhead = _WITHOUT_BLAS * (blas.gemv in product.dispatchers)
    return Export(product.convention.terms(request, request.args), needs="Numba", overhead=overhead)

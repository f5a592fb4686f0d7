"""Writes the translation as a module for Pythran, with a script that compiles it."""

import tempfile
from pathlib import Path

from pybench.runners.adapter import Export, Request
from pybench.runners.adapters import build_scripts, spelling
from pybench.runners.adapters.pythran import compiling
from pybench.runners.adapters.pythran.extension import MODULE
from pybench.runners.adapters.pythran.flags import compiler_for
from pybench.runners.adapters.pythran.layouts import needs_copy
from pybench.runners.adapters.source import calling
from pybench.runners.adapters.source.convention import Convention, leaves


def export(request: Request, folder: Path) -> Export:
    with tempfile.TemporaryDirectory() as scratch:
        product = compiling.compile_kernel(request, Path(scratch))
        convention = Convention.read(Path(scratch))
    (folder / "kernel.py").write_text(product.source, encoding="utf-8")
    (folder / "kernel.cpp").write_text(product.cpp, encoding="utf-8")
    build_scripts.write_script(compiler_for(request), folder, [], [], is_extension=True)
    entry = product.source.partition("(")[0].split()[-1]
    uses_blas = "pythonic/numpy/dot.hpp" in product.cpp
    copied = [place for place, value in enumerate(leaves(request.args)) if needs_copy(value)]
    loading = [
        "STOPS = AssertionError, NotImplementedError",
        f"_library = _native.found(Path(__file__).parent, is_extension=True, uses_blas={uses_blas})",
        f"_spec = importlib.util.spec_from_file_location({MODULE!r}, _library)",
        "_kernel = importlib.util.module_from_spec(_spec)",
        calling.tables_source(request, convention, folder),
    ]
    glue = spelling.module_text(
        "Passes arguments to the library that is built from kernel.py, and results back.",
        ["import importlib.util", "from . import _native"],
        "\n".join(loading),
        calling.call_source(request, convention, f"_kernel.{entry}", copied),
    )
    (folder / "_compiled.py").write_text(glue, encoding="utf-8")
    return Export(
        convention.terms(request, request.args),
        needs_to_build="Pythran and a C++ compiler",
        overhead=build_scripts.PORTABLE,
    )

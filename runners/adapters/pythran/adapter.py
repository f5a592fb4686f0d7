"""The Pythran adapter. A finished build is an extension module, which loads without Pythran."""

import ctypes
import importlib.util
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pybench.runners.adapter import Adapter, Build, Compiled, Request
from pybench.runners.adapters.pythran import cxx
from pybench.runners.adapters.pythran.layouts import accepting_any_layout
from pybench.runners.adapters.source.convention import Convention, TranslatedCall
from pybench.runners.compiler.known_limits import refuse_known_limits
from pybench.runners.explanation import Inspection, Profile
from pybench.runners.measure.arguments import Snapshot
from pybench.runners.toolchain import cxx_identity


class PythranAdapter(Adapter):
    packages = ("pythran", "numpy", "scipy-openblas64")
    stages = ("source", "cpp")

    def signature(self, request: Request) -> str:
        # A build that calls BLAS holds the library's path.
        return repr((super().signature(request), cxx_identity("pythran"), cxx.blas_folder()))

    def set_up(self, request: Request) -> None:
        from pybench.runners.adapters.pythran import compiling

        compiling.set_up(request)

    def build(self, request: Request, folder: Path) -> Build:
        from pybench.runners.adapters.pythran import compiling

        return Build(compiling.compile_kernel(request, folder).notes)

    def load(self, request: Request, folder: Path) -> Compiled:
        convention = Convention.read(folder)
        function = accepting_any_layout(_open(folder), request, convention)
        return _Call(function, convention, request)

    def inspect(self, request: Request, folder: Path) -> Inspection:
        from pybench.runners.adapters.pythran import compiling

        product = compiling.compile_kernel(request, folder)
        return Inspection(
            {"source": product.source, "cpp": product.cpp},
            {"trace": None, "lower": product.cpp_seconds, "optimise": None, "back end": product.cxx_seconds},
            code_bytes=(folder / cxx.LIBRARY).stat().st_size,
            notes=[*product.notes, "lower is all of Pythran's own work; back end is the C++ compiler's"],
        )

    def profile(self, request: Request, folder: Path) -> Profile:
        from pybench.runners.adapters.pythran import compiling

        compiling.compile_kernel(request, folder, count_allocations=True)
        compiled, inputs = self.load(request, folder), Snapshot(request.args)
        compiled.call(compiled.prepare(inputs.fresh()))
        prepared = compiled.prepare(inputs.fresh())
        counters = (ctypes.c_long * 2).in_dll(ctypes.CDLL(str(folder / cxx.LIBRARY)), cxx.COUNTERS)
        counters[0] = counters[1] = 0
        start = time.perf_counter()
        compiled.call(prepared)
        seconds = time.perf_counter() - start
        note = "allocations are the compiled code's calls of malloc, and include small ones for bookkeeping"
        return Profile(seconds, [], {"allocations": counters[0], "allocated bytes": counters[1]}, [note])


class _Call(TranslatedCall):
    def __init__(self, function: Callable[..., Any], convention: Convention, request: Request) -> None:
        super().__init__(function, convention, request)
        self._request = request

    def diagnose(self) -> None:
        if not self._request.hand_port:
            refuse_known_limits(self._request.program, self._request.args, copies_to_transpose=True)


def _open(folder: Path) -> Callable[..., Any]:
    spec = importlib.util.spec_from_file_location(cxx.MODULE, folder / cxx.LIBRARY)
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    (function,) = (value for name, value in vars(module).items() if callable(value))
    return function  # type: ignore[no-any-return]

"""The Pythran adapter. A finished build is an extension module, which loads without Pythran."""

import time
from pathlib import Path

from pybench.runners.adapter import Adapter, Build, Compiled, Export, Request
from pybench.runners.adapters import cxx
from pybench.runners.adapters.pythran import extension
from pybench.runners.adapters.pythran.layouts import accepting_any_layout
from pybench.runners.adapters.reporting import describe_build
from pybench.runners.adapters.source.convention import Convention, TranslatedCall
from pybench.runners.adapters.source.target import Target
from pybench.runners.explanation import Inspection, Profile
from pybench.runners.measure.arguments import Snapshot
from pybench.runners.toolchain import cxx_identity


class PythranAdapter(Adapter):
    packages = ("pythran", "numpy", "scipy-openblas64")
    stages = ("source", "cpp")

    def signature(self, request: Request) -> str:
        # A build that calls BLAS holds the library's path.
        return repr((super().signature(request), cxx_identity("pythran"), cxx.blas_folder()))

    def translates(self, request: Request) -> bool:
        from pybench.runners.adapters.source.translation import translate

        return bool(translate(request, Target("pythran")))

    def set_up(self, request: Request) -> None:
        from pybench.runners.adapters.pythran import compiling

        compiling.set_up(request)

    def build(self, request: Request, folder: Path) -> Build:
        from pybench.runners.adapters.pythran import compiling

        product = compiling.compile_kernel(request, folder)
        return describe_build(request, product.notes, product.rewritten)

    def load(self, request: Request, folder: Path) -> Compiled:
        convention = Convention.read(folder)
        function = accepting_any_layout(extension.open_kernel(folder), request, convention)
        return _Call(function, convention, request)

    def export(self, request: Request, folder: Path) -> Export:
        from pybench.runners.adapters.pythran import exporting

        return exporting.export(request, folder)

    def inspect(self, request: Request, folder: Path) -> Inspection:
        from pybench.runners.adapters.pythran import compiling

        product = compiling.compile_kernel(request, folder)
        return Inspection(
            {"source": product.source, "cpp": product.cpp},
            product.seconds,
            code_bytes=(folder / extension.LIBRARY).stat().st_size,
            notes=[*product.notes, "lower is all of Pythran's own work; back end is the C++ compiler's"],
        )

    def profile(self, request: Request, folder: Path) -> Profile:
        from pybench.runners.adapters.pythran import compiling

        compiling.compile_kernel(request, folder, count_allocations=True)
        compiled, inputs = self.load(request, folder), Snapshot(request.args)
        compiled.call(compiled.prepare(inputs.fresh()))
        prepared = compiled.prepare(inputs.fresh())
        counters = extension.allocation_counters(folder)
        counters[0] = counters[1] = 0
        start = time.perf_counter()
        compiled.call(prepared)
        seconds = time.perf_counter() - start
        note = "allocations are the compiled code's calls of malloc, and include small ones for bookkeeping"
        return Profile(seconds, [], {"allocations": counters[0], "allocated bytes": counters[1]}, [note])


class _Call(TranslatedCall):
    copies_to_transpose = True

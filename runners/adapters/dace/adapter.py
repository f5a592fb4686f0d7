"""The DaCe adapter."""

import contextlib
import pickle
from pathlib import Path

from pybench.runners.adapter import Adapter, Build, Compiled, Request
from pybench.runners.adapters.dace.calls import LibraryCall, library_path
from pybench.runners.adapters.dace.compiler import Compiler
from pybench.runners.adapters.dace.framework import import_dace
from pybench.runners.adapters.dace.interface import Manifest
from pybench.runners.adapters.dace.options import parse_options
from pybench.runners.arguments import exact_signature, type_signature
from pybench.runners.toolchain import cxx_identity


class DaceAdapter(Adapter):
    packages = ("dace", "numpy", "scipy-openblas64")

    def signature(self, request: Request) -> str:
        return type_signature(request.args) + cxx_identity("dace")

    def set_up(self, request: Request) -> None:
        import_dace(request.toolchain_folder)
        Compiler(request.toolchain_folder, parse_options(request.options).fastmath).precompile_header()

    def build(self, request: Request, folder: Path) -> Build:
        dace = import_dace(request.toolchain_folder)
        from dace.codegen import codegen, compiler

        from pybench.runners.adapters.dace import native, optimise

        with contextlib.chdir(folder):
            sdfg, interface = native.parse(request)
            optimise.auto_optimise(sdfg, dace.DeviceType.CPU)
            compiler.generate_program_folder(sdfg, codegen.generate_code(sdfg), str(folder))
        library = library_path(folder)
        library.parent.mkdir()
        Compiler(request.toolchain_folder, False).compile(list(folder.glob("src/cpu/*.cpp")), library)
        parameters = tuple(
            (name, data.dtype.as_numpy_dtype().name if isinstance(data, dace.data.Scalar) else None)
            for name, data in sdfg.arglist().items()
        )
        sizes = tuple(sorted(sdfg.used_symbols(all_symbols=False)))
        manifest = Manifest(parameters, sizes, True, exact_signature(request.args), interface)
        (folder / "manifest").write_bytes(pickle.dumps(manifest))
        return Build(specialised=True)

    def load(self, request: Request, folder: Path) -> Compiled:
        manifest = pickle.loads((folder / "manifest").read_bytes())
        return LibraryCall(folder, manifest, lambda args: manifest.interface)

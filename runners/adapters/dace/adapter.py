"""The DaCe adapter. Modules that import DaCe are imported where they are needed: a cache hit needs none."""

import importlib
from pathlib import Path

from pybench.runners.adapter import Adapter, Build, Compiled, Export, Request
from pybench.runners.adapters.dace.calls import LibraryCall, read_manifest
from pybench.runners.adapters.dace.flags import compiler_for, has_blas
from pybench.runners.adapters.dace.gpu import DeviceCall, Gpu
from pybench.runners.adapters.dace.options import parse_options
from pybench.runners.adapters.dace.settings import import_dace
from pybench.runners.adapters.dace.translation import interfaces, translate
from pybench.runners.adapters.reporting import describe_build
from pybench.runners.explanation import Inspection, Profile
from pybench.runners.failures import Unsupported
from pybench.runners.measure.arguments import type_signature
from pybench.runners.toolchain import cxx_identity


class DaceAdapter(Adapter):
    packages = ("dace", "numpy", "scipy-openblas64")
    platforms = ("cpu", "gpu")
    stages = ("source", "sdfg", "cpp")

    def signature(self, request: Request) -> str:
        """Sizes for which the kernel lowers to the same code share a build."""
        gpu = _gpu_of(request)
        toolchain = cxx_identity("dace"), has_blas(), gpu and gpu.identity()
        lowered = translate(request, request.args)
        return repr((type_signature(request.args), lowered and lowered.digest, toolchain))

    def translates(self, request: Request) -> bool:
        return bool(translate(request, request.args))

    def set_up(self, request: Request) -> None:
        import_dace(request.toolchain_folder)
        if not _gpu_of(request):
            compiler_for(request).set_up()
        importlib.import_module("pybench.runners.adapters.dace.building")

    def build(self, request: Request, folder: Path) -> Build:
        import_dace(request.toolchain_folder)
        from pybench.runners.adapters.dace.building import Building

        draft = Building(request, folder).run()
        return describe_build(request, draft.notes, draft.lowered is not None, specialised=not draft.lowered)

    def load(self, request: Request, folder: Path) -> Compiled:
        manifest = read_manifest(folder)
        interface_for = interfaces(request, manifest)
        if _gpu_of(request):
            return DeviceCall(folder, manifest, interface_for, request.device_index)
        if parse_options(request.options).jit:
            import_dace(request.toolchain_folder)
            from pybench.runners.adapters.dace.jit import ProgramCall

            return ProgramCall(folder, manifest, interface_for)
        return LibraryCall(folder, manifest, interface_for)

    def export(self, request: Request, folder: Path) -> Export:
        from pybench.runners.adapters.dace import exporting

        return exporting.export(request, folder)

    def inspect(self, request: Request, folder: Path) -> Inspection:
        from pybench.runners.adapters.dace.inspection import inspect_build

        return inspect_build(request, folder)

    def profile(self, request: Request, folder: Path) -> Profile | None:
        if _gpu_of(request):
            return None
        from pybench.runners.adapters.dace.profiling import profile_maps

        return profile_maps(request, folder)


def _gpu_of(request: Request) -> Gpu | None:
    """Raises Unavailable where one is asked for and is missing."""
    if request.platform != "gpu":
        return None
    if parse_options(request.options).jit:
        raise Unsupported("dace: the option jit is for the CPU only. Leave it out on a GPU")
    return Gpu(request.device_index)

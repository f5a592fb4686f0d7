"""The Numba adapter. Numba itself is imported only when there is something to build or to load."""

import os
import sys
from pathlib import Path

from pybench.runners.adapter import Adapter, Build, Compiled, Request
from pybench.runners.adapters.source.convention import Convention, TranslatedCall, unit_axes
from pybench.runners.explanation import Inspection, Profile
from pybench.runners.failures import Unavailable

_IRRELEVANT_SETTINGS = ("NUMBA_NUM_THREADS", "NUMBA_CACHE_DIR", "NUMBA_DISABLE_JIT", "NUMBA_NRT_STATS")


class NumbaAdapter(Adapter):
    packages = ("numba", "llvmlite", "numpy", "scipy")
    stages = ("source", "types", "llvm", "asm", "parallel")

    def signature(self, request: Request) -> str:
        names = sorted(name for name in os.environ if name.startswith("NUMBA_"))
        settings = [(name, os.environ[name]) for name in names if name not in _IRRELEVANT_SETTINGS]
        # A stored hand port finds its globals by the name of its module.
        home = request.function.__module__ if request.hand_port else ""
        broadcast = unit_axes(request.args) if request.options.get("parallel") else []
        return repr((super().signature(request), settings, home, broadcast))

    def set_up(self, request: Request) -> None:
        _import_numba()
        from pybench.runners.adapters.numba import compiling

        compiling.check_options(request)
        compiling.warm_up(request)

    def build(self, request: Request, folder: Path) -> Build:
        _import_numba()
        from pybench.runners.adapters.numba import compiling, storage

        storage.use_own_symbols()
        product = compiling.compile_kernel(request)
        storage.save(product.dispatcher, product.helpers, folder)
        product.convention.save(folder)
        return Build(product.notes)

    def load(self, request: Request, folder: Path) -> Compiled:
        _import_numba()
        from pybench.runners.adapters.numba import hand_ports, storage

        dispatcher = storage.load(folder)
        if request.hand_port:
            return hand_ports.HandPortCall(dispatcher, request)
        return TranslatedCall(dispatcher, Convention.read(folder), request)

    def inspect(self, request: Request, folder: Path) -> Inspection:
        from pybench.runners.adapters.numba import compiling, explaining

        return explaining.inspect(compiling.compile_kernel(request))

    def profile(self, request: Request, folder: Path) -> Profile:
        from pybench.runners.adapters.numba import explaining

        self.build(request, folder)
        return explaining.profile(self.load(request, folder), request)


def _import_numba() -> None:
    """With its compiler switched on: under NUMBA_DISABLE_JIT, `njit` hands back plain Python."""
    if "numba" not in sys.modules:
        os.environ.pop("NUMBA_DISABLE_JIT", None)
    try:
        import numba
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise Unavailable(f"numba: it cannot be imported ({cause}). Run: pip install -U numba") from error
    if numba.config.DISABLE_JIT:
        raise Unavailable(
            "numba: it was imported with its compiler switched off. "
            "Unset NUMBA_DISABLE_JIT, and disable_jit in .numba_config.yaml."
        )

"""The Numba adapter. Numba itself is imported only when there is something to build or to load."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pybench.runners.adapter import Adapter, Build, Compiled, Export, Outputs, Request
from pybench.runners.adapters.as_written import refuse_if_unaided, with_defaults
from pybench.runners.adapters.reporting import describe_build, import_framework
from pybench.runners.adapters.source.convention import Convention, TranslatedCall, unit_axes
from pybench.runners.adapters.source.target import Target
from pybench.runners.explanation import Inspection, Profile
from pybench.runners.failures import Unavailable
from pybench.runners.measure.arguments import Arguments

_IRRELEVANT_SETTINGS = ("NUMBA_NUM_THREADS", "NUMBA_CACHE_DIR", "NUMBA_DISABLE_JIT", "NUMBA_NRT_STATS")


class NumbaAdapter(Adapter):
    packages = ("numba", "llvmlite", "numpy", "scipy")
    stages = ("source", "types", "llvm", "asm", "parallel")

    def signature(self, request: Request) -> str:
        names = sorted(name for name in os.environ if name.startswith("NUMBA_"))
        settings = [(name, os.environ[name]) for name in names if name not in _IRRELEVANT_SETTINGS]
        # Stored code finds its globals by the name of its module.
        home = request.function.__module__ if request.as_written else ""
        broadcast = unit_axes(request.args) if request.options.get("parallel") else []
        return repr((super().signature(request), settings, home, broadcast))

    def translates(self, request: Request) -> bool:
        from pybench.runners.adapters.source.translation import translate

        return bool(translate(request, Target("numba")))

    def set_up(self, request: Request) -> None:
        _import_numba()
        from pybench.runners.adapters.numba import compiling

        compiling.warm_up(bool(compiling.njit_options(request).get("parallel")))

    def build(self, request: Request, folder: Path) -> Build:
        _import_numba()
        from pybench.runners.adapters.numba import compiling, internals

        internals.use_own_symbols()
        product = compiling.compile_kernel(request)
        internals.save(product.result, product.dispatchers, folder)
        product.convention.save(folder)
        return describe_build(request, product.notes, product.rewritten)

    def load(self, request: Request, folder: Path) -> Compiled:
        _import_numba()
        from pybench.runners.adapters.numba import internals

        function = internals.load(folder)
        if request.as_written:
            return _AsWrittenCall(function, request)
        return TranslatedCall(function, Convention.read(folder), request)

    def export(self, request: Request, folder: Path) -> Export:
        from pybench.runners.adapters.numba import exporting

        return exporting.export(request, folder)

    def inspect(self, request: Request, folder: Path) -> Inspection:
        from pybench.runners.adapters.numba import compiling, inspection

        return inspection.inspect(compiling.compile_kernel(request))

    def profile(self, request: Request, folder: Path) -> Profile:
        from pybench.runners.adapters.numba import inspection

        self.build(request, folder)
        return inspection.profile(self.load(request, folder), request)


class _AsWrittenCall(Compiled):
    def __init__(self, function: Callable[..., Any], request: Request) -> None:
        self._function, self._request = function, request
        self._defaults = with_defaults(request.function, request.args)[len(request.args) :]

    def prepare(self, args: Arguments) -> Arguments:
        return (*args, *self._defaults)

    def call(self, prepared: Arguments) -> Any:
        try:
            return self._function(*prepared)
        except Exception as error:
            refuse_if_unaided(self._request, error)
            raise

    def outputs(self, prepared: Arguments, result: Any) -> Outputs:
        return Outputs(result, prepared[: len(prepared) - len(self._defaults)])


def _import_numba() -> None:
    """With its compiler switched on: under NUMBA_DISABLE_JIT, `njit` hands back plain Python."""
    if "numba" not in sys.modules:
        os.environ.pop("NUMBA_DISABLE_JIT", None)
    if import_framework("numba").config.DISABLE_JIT:
        raise Unavailable(
            "numba: it was imported with its compiler switched off. "
            "Unset NUMBA_DISABLE_JIT, and disable_jit in .numba_config.yaml."
        )

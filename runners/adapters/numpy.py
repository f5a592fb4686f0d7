"""NumPy: the function as it is."""

from pathlib import Path

from pybench.runners.adapter import Adapter, Build, Compiled, PlainCall, Request


class NumpyAdapter(Adapter):
    packages = ("numpy",)

    def build(self, request: Request, folder: Path) -> Build:
        return Build()

    def load(self, request: Request, folder: Path) -> Compiled:
        return PlainCall(request.function)

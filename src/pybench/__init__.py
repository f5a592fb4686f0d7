"""Write a kernel once in NumPy; validate and time it on JAX, Numba, Pythran and DaCe.

docs/python-api.md describes these names. Every worker imports this module, so most of them load lazily.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from pybench.kernels.definition import arguments, kernel

# `compile` is left out, so that `from pybench import *` does not hide the built-in.
__all__ = ["Benchmark", "Captured", "Failure", "Results", "arguments", "kernel", "load", "run"]

_HOMES = {
    "Benchmark": "pybench.suite.api.benchmark",
    "Captured": "pybench.runners.capture.replay",
    "Failure": "pybench.runners.failures",
    "Results": "pybench.suite.api.results",
    "compile": "pybench.suite.api.compiling",
    "load": "pybench.suite.api.loading",
    "run": "pybench.suite.api.running",
}

if _TYPE_CHECKING:
    from pybench.runners.capture.replay import Captured
    from pybench.runners.failures import Failure
    from pybench.suite.api.benchmark import Benchmark
    from pybench.suite.api.compiling import compile as compile
    from pybench.suite.api.loading import load
    from pybench.suite.api.results import Results
    from pybench.suite.api.running import run
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'pybench' has no attribute {name!r}")
        return getattr(_import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return sorted({*__all__, *_HOMES})

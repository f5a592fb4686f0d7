"""Runs a function through a real adapter in this process, and checks it against NumPy."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pybench.runners.adapter import Build, Compiled, Request
from pybench.runners.adapters.packing import Packing
from pybench.runners.measure.arguments import Snapshot
from pybench.runners.measure.validation import run_reference
from pybench.runners.registry import load_adapter


@dataclass
class Built:
    function: object
    build: Build
    compiled: Compiled

    def check(self, *args):
        """Raise Wrong unless the build gives NumPy's answer for these arguments. Returns its outputs."""
        reference = run_reference(self.function, Snapshot(args))
        prepared = self.compiled.prepare(reference.inputs.fresh())
        outputs = self.compiled.outputs(prepared, self.compiled.call(prepared))
        reference.check(outputs)
        return outputs


def request_for(function, *args, **fields):
    return Request(function, args, Path(os.environ["PYBENCH_CACHE_DIR"], "toolchains"), **fields)


def build(framework, function, *args, **fields):
    """`fields` are those of Request: options, passes, threads..."""
    adapter = load_adapter(framework)
    return build_with(adapter if framework == "numpy" else Packing(adapter), function, *args, **fields)


def build_with(adapter, function, *args, **fields):
    request = request_for(function, *args, **fields)
    request.toolchain_folder.mkdir(parents=True, exist_ok=True)
    adapter.set_up(request)
    folder = Path(tempfile.mkdtemp(dir=os.environ["PYBENCH_CACHE_DIR"]))
    result = adapter.build(request, folder)
    moved = folder.rename(f"{folder}-done")
    return Built(function, result, adapter.load(request, moved))


def agrees(framework, function, *args, **fields):
    """Build, and check against NumPy. Returns the Built, for its notes or for other arguments."""
    built = build(framework, function, *args, **fields)
    built.check(*args)
    return built

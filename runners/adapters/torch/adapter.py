"""The PyTorch adapter. A build is Inductor's cache for one kernel, which each process traces its way into."""

import inspect
import json
import shutil
import tempfile
from pathlib import Path

from pybench.runners.adapter import Adapter, Build, Compiled, Request
from pybench.runners.adapters.as_written import place_of
from pybench.runners.adapters.line_counter import LineCounter, TooManyLines
from pybench.runners.adapters.reporting import TRY_REWRITES, WARNING, describe_build
from pybench.runners.adapters.torch import compiling, internals, loops
from pybench.runners.adapters.variants import check_options, refuse_passes
from pybench.runners.explanation import Inspection
from pybench.runners.failures import Unsupported
from pybench.runners.measure.arguments import Snapshot, exact_signature
from pybench.runners.toolchain import cxx_identity
from pybench.runners.worker.user_imports import is_user_code

_LOOPS, _CACHE = "loops.json", "inductor"
_MOST_UNAIDED_LINES = 1000
_EAGER_NOTE = "not compiled: Dynamo's graph runs one operation at a time"


class TorchAdapter(Adapter):
    packages = ("torch",)
    platforms = None
    stages = ("source", "graph", "inductor")

    def signature(self, request: Request) -> str:
        """Dynamo makes constants of shapes and numbers."""
        return exact_signature(request.args) + cxx_identity("torch")

    def set_up(self, request: Request) -> None:
        refuse_passes("torch", request)
        check_options("torch", request.options, {"eager": bool, "unaided": bool})
        internals.warm_up(request)

    def build(self, request: Request, folder: Path) -> Build:
        in_python = _python_loops(request)
        (folder / _LOOPS).write_text(json.dumps(in_python))
        compiling.TorchCall(request, folder / _CACHE, in_python).run(Snapshot(request.args).fresh())
        notes = [_EAGER_NOTE] if request.options.get("eager") else []
        if in_python:
            every = loops.loops_of(request.program.module())
            places = ", ".join(map(request.program.locate, sorted(every[at].lineno for at in in_python)))
            notes.append(f"{WARNING}Python runs the loop at {places}, and calls its compiled body each time")
        notes += () if request.as_written else request.program.notes
        return describe_build(request, notes, rewritten=bool(in_python), specialised=True)

    def load(self, request: Request, folder: Path) -> Compiled:
        copy = shutil.copytree(folder, Path(tempfile.mkdtemp(), "build"))  # Inductor writes to its cache
        return compiling.TorchCall(request, copy / _CACHE, json.loads((copy / _LOOPS).read_text()))

    def inspect(self, request: Request, folder: Path) -> Inspection:
        call = compiling.TorchCall(request, folder / _CACHE, _python_loops(request))
        call.run(Snapshot(request.args).fresh())
        generated = (file.read_text() for file in sorted((folder / _CACHE).glob("*/*.py")))
        source = call.listing.text if call.listing else inspect.getsource(request.function)
        texts = source, "\n\n".join(call.graphs), "\n\n".join(generated)
        return Inspection({stage: text for stage, text in zip(self.stages, texts, strict=True) if text})


def _python_loops(request: Request) -> list[int]:
    if not request.as_written:
        return loops.python_loops(request.program, request.args)
    try:
        if request.unaided:
            LineCounter(_MOST_UNAIDED_LINES, is_user_code).run(request.function, request.args)
    except TooManyLines:
        cause = f"Dynamo would unroll over {_MOST_UNAIDED_LINES:,} lines of loops"
        raise Unsupported(f"{place_of(request.function)}: {cause}. {TRY_REWRITES}") from None
    return []

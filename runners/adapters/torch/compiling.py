"""Hands a kernel to `torch.compile`, and calls it on tensors."""

import ast
import contextlib
import linecache
import re
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pybench.runners.adapter import Compiled, Outputs, Request
from pybench.runners.adapters.as_written import place_of
from pybench.runners.adapters.device_scalars import DeviceScalars
from pybench.runners.adapters.reporting import TRY_REWRITES, first_line
from pybench.runners.adapters.source.listing import Listing
from pybench.runners.adapters.torch import loops
from pybench.runners.adapters.torch.internals import compile_graph, start
from pybench.runners.adapters.torch.splitting import Split
from pybench.runners.compiler.frontend.program import MODULES
from pybench.runners.compiler.trees import leaves_of, map_leaves
from pybench.runners.failures import Unsupported
from pybench.runners.measure.arguments import Arguments, overlapping_groups

_FILE = "<kernel for torch>"


class _Prepared(NamedTuple):
    args: Arguments
    tensors: Arguments


class TorchCall(Compiled):
    """The first call traces the kernel. Inductor then compiles each graph, unless its cache has it."""

    empty_call_seconds = 3e-5

    def __init__(self, request: Request, cache: Path, python_loops: list[int]) -> None:
        self._torch, self._request = start(request, cache), request
        self.graphs, self._on_cpu = list[str](), request.platform == "cpu"
        self._device = self._torch.device("cpu" if self._on_cpu else f"cuda:{request.device_index}")
        self.listing: Listing | None = None
        self._function = self._graph(request.function) if request.as_written else self._split(python_loops)

    def _split(self, python_loops: list[int]) -> Any:
        from pybench.runners.adapters.torch.traced_helpers import HELPERS

        program = self._request.program
        split = Split(DeviceScalars.apply(loops.with_marks(program, python_loops)))
        self.listing = Listing.of(split.module)
        linecache.cache[_FILE] = (0, None, self.listing.text.splitlines(keepends=True), _FILE)
        namespace = {**MODULES, **program.constants, **HELPERS}
        exec(compile(ast.parse(self.listing.text), _FILE, "exec"), namespace)
        namespace.update({part.name: self._graph(namespace[part.name]) for part in split.parts})
        return namespace[program.entry]

    def _graph(self, function: Callable[..., Any]) -> Any:
        if not self._request.hand_port:
            function = _on_tensors(self._torch, function)
        return self._torch.compile(function, fullgraph=True, backend=self._back_end)

    def _back_end(self, graph: Any, inputs: list[Any]) -> Any:
        self.graphs.append(graph.print_readable(print_output=False))
        return compile_graph(graph, inputs, "eager" if self._request.options.get("eager") else "inductor")

    def prepare(self, args: Arguments) -> _Prepared:
        began, leaves = time.perf_counter(), tuple(leaves_of(args))
        if not self._on_cpu and any(len(group) > 1 for group in overlapping_groups(leaves)):
            raise Unsupported("arguments that overlap come apart on a GPU. Pass one, and slice it inside")
        tensors = map_leaves(self._tensor, args)
        if not self._on_cpu and self.transfer_seconds is None:
            self._torch.cuda.synchronize(self._device)
            self.transfer_seconds = time.perf_counter() - began
        return _Prepared(args, tensors)

    def _tensor(self, leaf: Any) -> Any:
        if not isinstance(leaf, np.ndarray | np.generic):
            return leaf
        array = np.asarray(leaf)
        is_shared = array.flags.writeable and min(array.strides, default=0) >= 0
        try:
            return self._torch.from_numpy(array if is_shared else array.copy()).to(self._device)
        except (TypeError, ValueError) as error:
            raise Unsupported(f"PyTorch has no {array.dtype}. Pass plain numeric arrays") from error

    def call(self, prepared: _Prepared) -> Any:
        try:
            if self._on_cpu:
                return self._function(*prepared.tensors)
            with self._torch.cuda.device(self._device), _new_arrays_on_gpu(self._torch):
                result = self._function(*prepared.tensors)
            self._torch.cuda.synchronize(self._device)
            return result
        except Exception as error:
            raise self._refusal(error) from error

    def outputs(self, prepared: _Prepared, result: Any) -> Outputs:
        for leaf, tensor in zip(leaves_of(prepared.args), leaves_of(prepared.tensors), strict=True):
            is_writeable = isinstance(leaf, np.ndarray) and leaf.flags.writeable
            if is_writeable and leaf.ctypes.data != tensor.data_ptr():
                np.copyto(leaf, tensor.numpy(force=True))
        returned = map_leaves(lambda x: x.numpy(force=True)[()] if self._torch.is_tensor(x) else x, result)
        return Outputs(returned, prepared.args)

    def _refusal(self, error: Exception) -> Unsupported:
        log, cause = "".join(traceback.format_exception(error)), first_line(error)
        if "RecompileLimit" in log:
            cause = "it would need another graph for each iteration"
        elif detail := re.search(r"got (\w+\(.*)|(?:Explanation: |raised:\n)(.+)", str(error)):
            cause = (detail[1] or detail[2])[:160].rstrip(".")
        if self.listing is None:
            place = place_of(self._request.function, error)
            return Unsupported(f"{place}: Dynamo makes no whole graph ({cause}). {TRY_REWRITES}", log)
        lines = re.findall(rf'File "{_FILE}", line (\d+)', log)
        reason = f"Dynamo makes no whole graph ({cause}). Say it with np.where and fixed shapes, or use numba"
        return self.listing.unsupported(self._request.program, int(lines[-1]) if lines else None, reason, log)


@contextlib.contextmanager
def _new_arrays_on_gpu(torch: Any) -> Iterator[None]:
    """Under `with torch.device(...)`, the usual way, Dynamo cannot trace an operator on NumPy arrays."""
    before = torch.empty(0).type()
    with warnings.catch_warnings(action="ignore"):  # it is deprecated
        torch.set_default_tensor_type("torch.cuda.FloatTensor")
    try:
        yield
    finally:
        torch.set_default_tensor_type(before)


def _on_tensors(torch: Any, function: Callable[..., Any]) -> Any:
    """Dynamo keeps its graphs with a function's code, so each part needs a wrapper with code of its own."""
    wrapper: Any = torch.compiler.wrap_numpy(function)
    wrapper.__code__ = wrapper.__code__.replace(co_name=function.__name__)
    return wrapper

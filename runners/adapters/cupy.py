"""CuPy: the function as it is, with `np` and `scipy` standing for CuPy's. Nothing is compiled or fused."""

import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pybench.runners.adapter import Adapter, Build, Compiled, Outputs, Request
from pybench.runners.adapters.device_scalars import DeviceScalars
from pybench.runners.adapters.line_counter import LineCounter, TooManyLines
from pybench.runners.adapters.reporting import first_line, import_framework
from pybench.runners.adapters.variants import check_options, refuse_passes
from pybench.runners.compiler.frontend.closure import collect, function_of
from pybench.runners.compiler.frontend.program import MODULES
from pybench.runners.compiler.trees import leaves_of, map_leaves
from pybench.runners.failures import Failure, Unavailable, Unsupported
from pybench.runners.measure.arguments import Arguments, Snapshot, exact_signature, overlapping_groups

_MOST_LINES = 200_000  # a line on arrays takes some 30 µs, however small they are
_FILE = "<kernel for cupy>"


class CupyAdapter(Adapter):
    platforms = None

    def signature(self, request: Request) -> str:
        """The numbers decide whether it is refused."""
        return exact_signature(request.args)

    def set_up(self, request: Request) -> None:
        refuse_passes("cupy", request)
        check_options("cupy", request.options, {"unaided": bool})
        _start(request)

    def build(self, request: Request, folder: Path) -> Build:
        """CuPy compiles each operation on its first use, into a cache of its own."""
        if not request.hand_port:
            _refuse_long_loops(request)
        call = _CupyCall(request)
        call.run(Snapshot(request.args).fresh())
        if not call.cupy.get_default_memory_pool().total_bytes():
            raise Unsupported("it has no arrays, so all of it would run in Python on the host. Use numba")
        return Build(("not compiled: each operation runs on the GPU by itself",), specialised=True)

    def load(self, request: Request, folder: Path) -> Compiled:
        return _CupyCall(request)


def _start(request: Request) -> Any:
    if request.platform not in ("gpu", "cuda"):
        raise Unavailable("cupy runs only on a GPU. Add --device gpu")
    cupy = import_framework("cupy", "cupy-cuda13x, or the one for your CUDA")
    try:
        cupy.cuda.Device(request.device_index).use()
    except RuntimeError as error:
        cause = f"cupy has no GPU number {request.device_index} ({first_line(error)})"
        raise Unavailable(f"{cause}. See nvidia-smi -L for those there are") from error
    return cupy


def _refuse_long_loops(request: Request) -> None:
    program = collect(request.function)
    try:
        LineCounter(_MOST_LINES, program.files[0].__eq__).run(function_of(program), request.args)
    except TooManyLines:
        cause = f"it runs over {_MOST_LINES:,} lines, and CuPy would go to the GPU for each"
        raise program.unsupported(program.functions[-1], f"{cause}. Use whole arrays, or numba") from None
    except Exception as error:  # a Generator, for one, has become an array
        cause = f"it raises {error!r} in the form that CuPy would get. Use jax"
        raise program.unsupported(program.functions[-1], cause) from error


class _Scipy:
    """`cupyx.scipy`, whose parts must be imported one by one."""

    def __getattr__(self, part: str) -> Any:
        return __import__(f"cupyx.scipy.{part}", fromlist=["*"])


def _is_scalar(value: Any) -> bool:
    return getattr(value, "ndim", None) == 0


class _Indexed:
    def __init__(self, owner: Any) -> None:
        self.owner = owner

    def __getitem__(self, index: Any) -> Any:
        found = self.owner[index]
        return found.copy() if _is_scalar(found) else found

    def __setitem__(self, index: Any, value: Any) -> None:
        self.owner[index] = value


_HELPERS = {"_is_scalar": _is_scalar, "_Indexed": _Indexed, "_dtype_of": lambda array: array.dtype}


class _Placed(NamedTuple):
    args: Arguments
    on_device: Arguments


class _CupyCall(Compiled):
    empty_call_seconds = 1e-5

    def __init__(self, request: Request) -> None:
        self.cupy = _start(request)
        self._program = None if request.hand_port else DeviceScalars.apply(collect(request.function))
        self._function: Callable[..., Any] = request.function
        if self._program:
            constants = map_leaves(self._to_device, dict(self._program.constants))
            namespace = {**MODULES, **constants, **_HELPERS, "np": self.cupy, "scipy": _Scipy()}
            exec(compile(self._program.module(), _FILE, "exec"), namespace)
            self._function = namespace[self._program.entry]

    def prepare(self, args: Arguments) -> _Placed:
        if any(len(group) > 1 for group in overlapping_groups(tuple(leaves_of(args)))):
            raise Unsupported("arguments that overlap come apart on a GPU. Pass one, and slice it inside")
        began, on_device = time.perf_counter(), map_leaves(self._to_device, args)
        self.cupy.cuda.runtime.deviceSynchronize()
        self.transfer_seconds = time.perf_counter() - began
        return _Placed(args, on_device)

    def _to_device(self, leaf: Any) -> Any:
        if isinstance(leaf, np.ndarray) and leaf.dtype.kind not in "biufc":
            raise Unsupported(f"CuPy has no {leaf.dtype}. Pass plain numeric arrays")
        return self.cupy.asarray(leaf) if isinstance(leaf, np.ndarray) else leaf

    def call(self, prepared: _Placed) -> Any:
        try:
            result = self._function(*prepared.on_device)
            self.cupy.cuda.runtime.deviceSynchronize()
        except MemoryError as error:
            raise Failure(f"cupy: the GPU is full ({first_line(error)}). Try a smaller --size") from error
        except Exception as error:
            if self._program is None:
                raise
            lines = [at.lineno for at in traceback.extract_tb(error.__traceback__) if at.filename == _FILE]
            place = self._program.locate((lines and lines[-1]) or self._program.functions[-1].lineno)
            cause = f"CuPy raises {type(error).__name__} ({first_line(error)}) where NumPy does not"
            raise Unsupported(
                f"{place}: {cause}. Say it otherwise, or use jax", traceback.format_exc()
            ) from error
        return result

    def outputs(self, prepared: _Placed, result: Any) -> Outputs:
        def to_host(leaf: Any) -> Any:
            return leaf.get()[()] if isinstance(leaf, self.cupy.ndarray) else leaf

        for leaf, placed in zip(leaves_of(prepared.args), leaves_of(prepared.on_device), strict=False):
            if isinstance(leaf, np.ndarray) and leaf.flags.writeable:
                np.copyto(leaf, placed.get())
        return Outputs(map_leaves(to_host, result), prepared.args)

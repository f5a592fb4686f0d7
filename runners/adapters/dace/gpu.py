"""Builds DaCe's CUDA code with nvcc, and calls it on arrays that are already on the device."""

import ctypes
import itertools
import math
import os
import shutil
import subprocess
import time
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from pybench.runners.adapter import Outputs
from pybench.runners.adapters import cxx
from pybench.runners.adapters.dace.calls import InterfaceFor, LibraryCall, Prepared
from pybench.runners.adapters.dace.flags import include_flags
from pybench.runners.adapters.dace.interface import Manifest
from pybench.runners.adapters.dace.internals import TAKE_GPU_ERROR
from pybench.runners.adapters.dace.options import Options
from pybench.runners.failures import Failure, Unavailable, Unsupported
from pybench.runners.measure.arguments import Arguments
from pybench.runners.toolchain import cxx_command

_CAPABILITY_ATTRIBUTES = (75, 76)  # CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR and _MINOR
_LIBRARIES = {"dace_cublas.h": "-lcublas", "dace_cusolverdn.h": "-lcusolver"}


@cache
def open_driver() -> Any:
    advice = "Install NVIDIA's driver on a machine with a GPU, or leave out --device"
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise Unavailable(
            f"dace: no GPU was found (libcuda.so.1 is missing). {advice}", str(error)
        ) from error
    if status := driver.cuInit(0):
        raise Unavailable(f"dace: no GPU was found (CUDA error {status}). {advice}")
    return driver


def _device(index: int) -> ctypes.c_int:
    device = ctypes.c_int()
    if open_driver().cuDeviceGet(ctypes.byref(device), index):
        raise Unavailable(f"dace: there is no GPU number {index}. See nvidia-smi -L for those there are")
    return device


def _require(status: int, what: str) -> None:
    if status:
        raise Failure(f"dace: {what} failed on the GPU (CUDA error {status}). Try a smaller --size")


class Gpu:
    def __init__(self, index: int) -> None:
        device, digits = _device(index), [ctypes.c_int(), ctypes.c_int()]
        for digit, attribute in zip(digits, _CAPABILITY_ATTRIBUTES, strict=True):
            _require(open_driver().cuDeviceGetAttribute(ctypes.byref(digit), attribute, device), "a query")
        self._capability = "".join(str(digit.value) for digit in digits)
        toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "bin", "nvcc")
        nvcc = shutil.which(os.environ.get("CUDACXX") or "nvcc") or shutil.which(toolkit)
        if nvcc is None:
            raise Unavailable("dace: nvcc was not found. Install the CUDA toolkit, or set CUDACXX")
        self._index, self._nvcc = index, nvcc

    def identity(self) -> str:
        version = subprocess.run([self._nvcc, "--version"], capture_output=True, text=True, check=False)
        return repr((self._capability, version.stdout, os.environ.get("CUDAFLAGS")))

    def configure(self, config: Any, sdfg: Any) -> None:
        config.set("compiler", "cuda", "backend", value="cuda")
        config.set("compiler", "cuda", "max_concurrent_streams", value=-1)
        # DaCe always selects GPU 0. CUDA_VISIBLE_DEVICES is no way out in a process that has started CUDA.
        sdfg.append_global_code(f"#define cudaSetDevice(first) cudaSetDevice({self._index})\n", "cuda")

    def compile(self, sources: Sequence[Path], library: Path, options: Options) -> None:
        code = "".join(source.read_text(encoding="utf-8") for source in sources)
        # CXX may start with a launcher, such as ccache, and end with flags.
        host = cxx_command("dace")
        programs = list(itertools.takewhile(lambda word: not word.startswith("-"), host))
        flags = ["-std=c++20", "-O3", "-w", "-DWITH_CUDA", "--expt-relaxed-constexpr", "-shared"]
        flags += [f"-arch=sm_{self._capability}", "-ccbin", programs[-1]]
        flags += [f"-Xcompiler={flag}" for flag in ("-fPIC", "-fopenmp", *host[len(programs) :])]
        flags += ["--use_fast_math"] if options.fastmath else [] if options.unaided else ["--fmad=false"]
        flags += [*cxx.from_environment("CUDAFLAGS"), *include_flags(options.unaided)]
        flags += [flag for header, flag in _LIBRARIES.items() if header in code]
        # nvcc passes its paths through a shell, so it is given short relative ones.
        root = library.parents[1]
        files = [source.relative_to(root) for source in sources]
        cxx.run([self._nvcc, *flags, *files, "-o", library.relative_to(root)], root)


class _Memory:
    def __init__(self, size: int) -> None:
        self.pointer, self.size = ctypes.c_void_p(), ctypes.c_size_t(size)
        _require(
            open_driver().cuMemAlloc_v2(ctypes.byref(self.pointer), ctypes.c_size_t(size or 1)), "allocation"
        )
        weakref.finalize(self, open_driver().cuMemFree_v2, self.pointer)

    def upload(self, array: np.ndarray) -> None:
        _require(
            open_driver().cuMemcpyHtoD_v2(self.pointer, ctypes.c_void_p(array.ctypes.data), self.size),
            "a copy",
        )

    def download(self, array: np.ndarray) -> np.ndarray:
        _require(
            open_driver().cuMemcpyDtoH_v2(ctypes.c_void_p(array.ctypes.data), self.pointer, self.size),
            "a copy",
        )
        return array


@dataclass(frozen=True)
class _Placed:
    prepared: Prepared
    inputs: dict[str, tuple[np.ndarray, _Memory]]


class DeviceCall(LibraryCall):
    """Arguments are copied over before the timer starts, and back after it stops."""

    empty_call_seconds = 1e-5

    def __init__(self, folder: Path, manifest: Manifest, interface_for: InterfaceFor, index: int) -> None:
        self._context, self._driver = ctypes.c_void_p(), open_driver()
        status = self._driver.cuDevicePrimaryCtxRetain(ctypes.byref(self._context), _device(index))
        _require(status, "start-up")
        super().__init__(folder, manifest, interface_for)
        self._take_last_error = getattr(self._library, TAKE_GPU_ERROR, lambda _: 0)
        self._inputs: dict[str, tuple[np.ndarray, _Memory]] = {}
        self._copying_seconds = 0.0

    def prepare(self, args: Arguments) -> Any:
        # For this thread. The CUDA runtime then uses it too.
        _require(self._driver.cuCtxSetCurrent(self._context), "start-up")
        self._inputs, self._copying_seconds = {}, 0.0
        prepared = super().prepare(args)
        self.transfer_seconds = self._copying_seconds
        return _Placed(prepared, self._inputs)

    def address(self, name: str, array: Any) -> int:
        if not (array.flags.c_contiguous or array.flags.f_contiguous):
            raise Unsupported("dace: on a GPU arguments must be contiguous. Copy them in inputs()")
        memory, start = _Memory(array.nbytes), time.perf_counter()
        memory.upload(array)
        _require(self._driver.cuCtxSynchronize(), "a copy")
        self._copying_seconds += time.perf_counter() - start
        self._inputs[name] = array, memory
        return memory.pointer.value or 0

    def call(self, prepared: Any) -> dict[str, _Memory]:
        results, c_arguments = {}, prepared.prepared.c_arguments
        for name, shape, dtype, slot in prepared.prepared.results:
            results[name] = _Memory(math.prod(shape) * dtype.itemsize)
            slot.value = results[name].pointer.value
        self._program(*c_arguments)
        # A launch that CUDA refused leaves nothing to wait for: only DaCe's record of it tells.
        _require(self._driver.cuCtxSynchronize() or self._take_last_error(c_arguments[0]), "the kernel")
        return results

    def outputs(self, prepared: Any, result: dict[str, _Memory]) -> Outputs:
        for name, (array, memory) in prepared.inputs.items():
            if name in self._manifest.written and array.flags.writeable:
                memory.download(array)
        results = {
            name: result[name].download(np.empty(shape, dtype))
            for name, shape, dtype, _ in prepared.prepared.results
        }
        return super().outputs(prepared.prepared, results)

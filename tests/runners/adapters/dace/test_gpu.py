"""No test here needs a GPU: a driver that keeps "device" memory on the host stands in for NVIDIA's."""

import ctypes
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

from pybench.runners.adapters.dace import gpu
from pybench.runners.adapters.dace.adapter import DaceAdapter
from pybench.runners.adapters.dace.calls import library_path, read_manifest
from pybench.runners.adapters.dace.translation import interfaces
from pybench.runners.failures import Failure, Unavailable
from support import Built, request_for


class HostDriver:
    def __init__(self):
        self.blocks, self.events = [], []

    def cuDeviceGet(self, device, index):
        return index > 1

    def cuDeviceGetAttribute(self, value, attribute, device):
        value._obj.value = {75: 8, 76: 0}[attribute]

    def cuMemAlloc_v2(self, pointer, size):
        self.events.append("allocate")
        self.blocks.append(ctypes.create_string_buffer(size.value))
        pointer._obj.value = ctypes.addressof(self.blocks[-1])

    def cuMemcpyHtoD_v2(self, target, source, size):
        self.events.append("copy")
        ctypes.memmove(target, source, size.value)

    cuMemcpyDtoH_v2 = cuMemcpyHtoD_v2

    def cuCtxSynchronize(self):
        self.events.append("wait")

    def cuDevicePrimaryCtxRetain(self, *args):
        pass

    cuCtxSetCurrent = cuMemFree_v2 = cuDevicePrimaryCtxRetain


@pytest.fixture
def driver(monkeypatch):
    host = HostDriver()
    monkeypatch.setattr(gpu, "open_driver", lambda: host)
    return host


def relax(steps, x):
    for _ in range(steps):
        x[1:-1] = (x[:-2] + x[2:]) / 2
    return np.exp(x) / x.sum()


ARGS = (3, np.random.default_rng(0).random(50))


def test_a_missing_driver_is_unavailable_with_the_fix(monkeypatch):
    def missing(name):
        raise OSError(name)

    gpu.open_driver.cache_clear()
    monkeypatch.setattr(gpu.ctypes, "CDLL", missing)
    with pytest.raises(Unavailable, match=r"no GPU was found.*leave out --device"):
        DaceAdapter().signature(request_for(relax, *ARGS, platform="gpu"))


def test_a_missing_device_or_toolkit_is_unavailable(driver, monkeypatch):
    with pytest.raises(Unavailable, match="no GPU number 2"):
        DaceAdapter().signature(request_for(relax, *ARGS, platform="gpu", device_index=2))
    monkeypatch.setattr(gpu.shutil, "which", lambda name: None)
    with pytest.raises(Unavailable, match="Install the CUDA toolkit"):
        DaceAdapter().signature(request_for(relax, *ARGS, platform="gpu"))


LAST_ERROR = """
int last_error;
extern "C" int __dace_gpu_last_error(void*) { int found = last_error; last_error = 0; return found; }
"""


def test_data_is_placed_before_the_call_which_allocates_waits_and_reports_errors(driver, tmp_path):
    def with_last_error(sdfg):
        sdfg.append_global_code(LAST_ERROR)

    adapter, request = DaceAdapter(), request_for(relax, *ARGS, passes=(with_last_error,))
    build, manifest = adapter.build(request, tmp_path), read_manifest(tmp_path)
    manifest = replace(manifest, written=frozenset(name for name, _ in manifest.parameters))
    compiled = gpu.DeviceCall(tmp_path, manifest, interfaces(request, manifest), 0)
    Built(relax, build, compiled).check(*ARGS)
    prepared = compiled.prepare((3, ARGS[1].copy()))
    driver.events.clear()
    compiled.call(prepared)
    assert driver.events == ["allocate", "wait"]
    assert compiled.transfer_seconds > 0
    ctypes.c_int.in_dll(ctypes.CDLL(str(library_path(tmp_path))), "last_error").value = 9
    with pytest.raises(Failure, match=r"the kernel failed on the GPU \(CUDA error 9\)"):
        compiled.call(prepared)


def shifted_rows(f, shifts):
    for q in range(len(f)):
        f[q] = np.roll(np.roll(f[q] * 2, shifts[q], axis=0), shifts[q], axis=1)


def test_the_host_reads_no_device_memory_and_threads_share_no_temporary(driver, tmp_path, monkeypatch):
    monkeypatch.setattr(gpu.shutil, "which", lambda name: "nvcc")
    monkeypatch.setattr(gpu.Gpu, "compile", lambda _, sources, library, options: library.touch())
    request = request_for(shifted_rows, np.ones((3, 4, 4)), np.arange(3), platform="gpu")
    assert not DaceAdapter().build(request, tmp_path).warnings
    host = next(tmp_path.glob("src/cpu/*.cpp")).read_text()
    extents = re.findall(r"extent_\d+ = (.*);", host)
    assert extents and all("host_scalar" in value for value in extents)
    assert "for (" in host


RUNTIME = """
int selected = -1;
extern "C" int __wrap_cudaGetDeviceCount(int* count) { *count = 2; return 0; }
extern "C" int __wrap_cudaSetDevice(int device) { selected = device; return 1; }
"""


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs the CUDA toolkit")
def test_maps_become_cuda_kernels_for_the_chosen_gpu(driver, tmp_path, monkeypatch):
    def with_runtime(sdfg):
        sdfg.append_global_code(RUNTIME)

    monkeypatch.setenv("CXX", "g++ -pipe")
    monkeypatch.setenv("CUDAFLAGS", "-Xlinker --wrap=cudaGetDeviceCount -Xlinker --wrap=cudaSetDevice")
    request = request_for(relax, *ARGS, platform="gpu", device_index=1, passes=(with_runtime,))
    DaceAdapter().build(request, tmp_path)
    assert "__global__" in next(tmp_path.glob("src/cuda/*.cu")).read_text()
    assert any(name.startswith("arg_x") for name in read_manifest(tmp_path).written)
    with pytest.raises(Unavailable, match="could not initialise its device"):
        DaceAdapter().load(request, tmp_path).prepare(ARGS)
    assert ctypes.c_int.in_dll(ctypes.CDLL(str(library_path(tmp_path))), "selected").value == 1

"""No test here needs a GPU: a driver that keeps "device" memory on the host stands in for NVIDIA's."""

import ctypes
import shutil

import numpy as np
import pytest

from pybench.runners.adapters.dace import gpu
from pybench.runners.adapters.dace.adapter import DaceAdapter
from pybench.runners.adapters.dace.calls import library_path, read_manifest
from pybench.runners.adapters.dace.translation import interfaces
from pybench.runners.failures import Unavailable
from support import Built, request_for


class HostDriver:
    def __init__(self):
        self.blocks, self.events = [], []

    def cuDeviceGet(self, device, index):
        return index

    def cuDeviceGetAttribute(self, value, attribute, device):
        value._obj.value = {75: 8, 76: 0}[attribute]

    def cuMemAlloc_v2(self, pointer, size):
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
    with pytest.raises(Unavailable, match="no GPU number 1"):
        DaceAdapter().signature(request_for(relax, *ARGS, platform="gpu", device_index=1))
    monkeypatch.setattr(gpu.shutil, "which", lambda name: None)
    with pytest.raises(Unavailable, match="Install the CUDA toolkit"):
        DaceAdapter().signature(request_for(relax, *ARGS, platform="gpu"))


def test_data_is_placed_before_the_call_and_the_call_waits(driver, tmp_path):
    adapter, request = DaceAdapter(), request_for(relax, *ARGS)
    build, manifest = adapter.build(request, tmp_path), read_manifest(tmp_path)
    compiled = gpu.DeviceCall(tmp_path, manifest, interfaces(request, manifest), 0)
    Built(relax, build, compiled).check(*ARGS)
    prepared = compiled.prepare((3, ARGS[1].copy()))
    driver.events.clear()
    compiled.call(prepared)
    assert driver.events == ["wait"]
    assert compiled.transfer_seconds > 0


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs the CUDA toolkit")
def test_maps_become_cuda_kernels_that_compile_and_link(driver, tmp_path):
    DaceAdapter().build(request_for(relax, *ARGS, platform="gpu"), tmp_path)
    assert "__global__" in next(tmp_path.glob("src/cuda/*.cu")).read_text()
    assert ctypes.CDLL(str(library_path(tmp_path)))["__program_kernel"]

"""Starts JAX, and finds its devices."""

import os
from types import ModuleType
from typing import Any

import numpy as np

from pybench.runners.adapter import Request
from pybench.runners.adapters.reporting import import_framework
from pybench.runners.failures import Unavailable

# Published for JAX's CPU and IPU back ends alike: the second key, and four draws from the first.
_KNOWN_KEY = [255383827, 267815257]
_KNOWN_DRAWS = np.array([0.7367313, 0.92771065, 0.91349196, 0.3181516], np.float32)
# XLA interprets a loop operation by operation unless its body touches fewer bytes than this. Its own limit
# of 1 kB made a nest of 3 × 3 products 25 times slower, and up to 4 MB, handing each operation to threads
# cost more than it saved. Only XLA_FLAGS can set it.
NATIVE_LOOPS = "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=4194304"
_SETTINGS = {
    "jax_enable_x64": True,
    "jax_enable_compilation_cache": False,  # its key omits the thread count
    "jax_disable_jit": False,
    "jax_debug_nans": False,
    "jax_numpy_rank_promotion": "allow",
    "jax_numpy_dtype_promotion": "standard",
}


def start(unaided: bool = False) -> ModuleType:
    """Import JAX, with the settings that NumPy's meaning needs, whatever the environment asks for."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # builds share a GPU
    if not unaided and "xla_backend_extra_options" not in (flags := os.environ.get("XLA_FLAGS", "")):
        os.environ["XLA_FLAGS"] = f"{flags} {NATIVE_LOOPS}".strip()
    jax: ModuleType = import_framework("jax")
    for name, value in _SETTINGS.items():
        jax.config.update(name, value)
    # A GPU would otherwise multiply float32 with fewer bits.
    jax.config.update("jax_default_matmul_precision", None if unaided else "highest")
    return jax


def find_device(request: Request) -> Any:
    jax, platform, index = start(request.unaided), request.platform, request.device_index
    try:
        devices = jax.devices(platform)
    except RuntimeError as error:
        fix = "Install JAX's plug-in for it, or choose another --device"
        raise Unavailable(f"jax has no {platform} device. {fix}", str(error)) from error
    if not 0 <= index < len(devices):
        last = f"{platform}:{len(devices) - 1}"
        raise Unavailable(
            f"jax has no device {platform}:{index}. The last is {last}: choose another --device"
        )
    return devices[index]


def describe_devices() -> list[tuple[str, str, bool]]:
    """Each device's name, its kind, and whether ThreeFry gives the known answer on it."""
    jax = start()
    platforms = dict.fromkeys(["cpu", jax.default_backend()])
    return [
        (f"{platform}:{index}", device.device_kind, _reproduces_threefry(jax, device))
        for platform in platforms
        for index, device in enumerate(jax.devices(platform))
    ]


def _reproduces_threefry(jax: ModuleType, device: Any) -> bool:
    with jax.default_device(device), jax.threefry_partitionable(False):
        first, second = jax.random.split(jax.random.PRNGKey(42, impl="threefry2x32"))
        draws = jax.random.uniform(first, (4,), np.float32)
    return second.tolist() == _KNOWN_KEY and np.array_equal(draws, _KNOWN_DRAWS)

"""The extension module in a build's folder."""

import ctypes
import importlib.util
from collections.abc import Callable
from pathlib import Path
from typing import Any

MODULE = "pybench_kernel"
LIBRARY = f"{MODULE}.so"

COUNTING_MALLOC = """
extern "C" {
__attribute__((visibility("default"))) long pybench_allocations[2];
void *__real_malloc(size_t);
void *__wrap_malloc(size_t size) {
  __sync_fetch_and_add(&pybench_allocations[0], 1);
  __sync_fetch_and_add(&pybench_allocations[1], size);
  return __real_malloc(size);
}
}
"""


def open_kernel(folder: Path) -> Callable[..., Any]:
    spec = importlib.util.spec_from_file_location(MODULE, folder / LIBRARY)
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    (function,) = (value for value in vars(module).values() if callable(value))
    return function  # type: ignore[no-any-return]


def allocation_counters(folder: Path) -> "ctypes.Array[ctypes.c_long]":
    """The calls of malloc and their bytes, in a build with `COUNTING_MALLOC`."""
    return (ctypes.c_long * 2).in_dll(ctypes.CDLL(str(folder / LIBRARY)), "pybench_allocations")

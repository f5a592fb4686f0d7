"""Runs DaCe's optimiser, and then the user's passes."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import dace
from dace.transformation.auto import auto_optimize as auto

from pybench.runners.adapters.dace.compiler import package_folder
from pybench.runners.adapters.dace.framework import first_line
from pybench.runners.failures import Failure


def auto_optimise(sdfg: Any, device: Any) -> None:
    auto.auto_optimize(sdfg, device, use_gpu_storage=True, find_fast_library_fn=_libraries)


def simplify(sdfg: Any, device: Any) -> None:
    sdfg.simplify()
    leave_as_it_is(sdfg, device)


def leave_as_it_is(sdfg: Any, device: Any) -> None:
    if device == dace.DeviceType.GPU:
        auto.apply_gpu_storage(sdfg)
        sdfg.apply_gpu_transformations(simplify=False)
    auto.set_fast_implementations(sdfg, device, find_fast_library_fn=_libraries)


def apply_passes(sdfg: Any, passes: Sequence[Callable[[Any], object]]) -> list[str]:
    notes = []
    for change in passes:
        name = getattr(change, "__name__", "pass")
        before = copy.deepcopy(sdfg).to_json()
        try:
            change(sdfg)
            sdfg.validate()
        except Exception as error:
            raise Failure(
                f"dace: the pass {name} failed: {first_line(error)}. Mend it", repr(error)
            ) from error
    return notes


def _libraries(device: Any) -> list[str]:
    has_blas = device == dace.DeviceType.CPU and package_folder("scipy_openblas64")
    return ["OpenBLAS"] if has_blas else []

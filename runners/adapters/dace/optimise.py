"""Runs DaCe's optimiser, and then the user's passes."""

import json
from collections.abc import Callable
from typing import Any

import dace
from dace.transformation.auto import auto_optimize as auto

from pybench.runners.adapters.dace.flags import has_blas

Optimiser = Callable[[Any, Any], None]
"""Takes the SDFG and the kind of device."""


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
    for nested in sdfg.all_sdfgs_recursive():
        nested.openmp_sections = False  # a map inside a section would get one thread


def simplify_unaided(sdfg: Any, device: Any) -> None:
    """All that calling a `dace.program` does. For a GPU, DaCe's manual adds one transformation."""
    sdfg.simplify()
    if device == dace.DeviceType.GPU:
        auto.apply_gpu_storage(sdfg)
        sdfg.apply_gpu_transformations()


def as_text(sdfg: Any) -> str:
    """DaCe's own file format, without the identifiers that differ on every run."""

    def stable(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: stable(item) for key, item in value.items() if key not in ("guid", "hash")}
        return [stable(item) for item in value] if isinstance(value, list) else value

    return json.dumps(stable(sdfg.to_json()), indent=1, default=str)


def _libraries(device: Any) -> list[str]:
    """Only what our builds link with, whatever else DaCe finds installed."""
    if device == dace.DeviceType.GPU:
        return []
    return ["OpenBLAS", "pure"] if has_blas() else ["pure"]

"""Times each map of a call, in a build of its own.

DaCe's timer keeps an event for every execution, in whole microseconds, which is no use for a small map
in a long loop. Ours adds them up.
"""

import ctypes
import time
from pathlib import Path
from typing import Any

import dace
import numpy as np

from pybench.runners.adapter import Request
from pybench.runners.adapters.dace.building import Building
from pybench.runners.adapters.dace.calls import LibraryCall, library_path, read_manifest
from pybench.runners.adapters.dace.inspection import source_line
from pybench.runners.adapters.dace.translation import interfaces
from pybench.runners.explanation import Profile, Region
from pybench.runners.measure.arguments import Snapshot

_TIMER = Path(__file__).parent / "include" / "region_timer.h"
_WORTH_TIMING = {
    "np_matmul": "matrix product",
    "np_lapack_": "LAPACK",
    "np_sort": "sort",
    "np_argsort": "sort",
}
_WORTH_TIMING |= {"np_fft": "FFT", "cblas_": "BLAS", "np_range": "serial loop", "while ": "serial loop"}


def profile_maps(request: Request, folder: Path) -> Profile:
    timed: dict[Any, tuple[str, str]] = {}

    def regions_of(sdfg: Any) -> list[Any]:
        timed.clear()
        sdfg.expand_library_nodes()
        timed.update(_regions(sdfg))
        sdfg.append_global_code(f"#define NP_REGIONS {len(timed)}\n{_TIMER.read_text()}")
        return list(timed)

    Building(request, folder, regions_of).run()
    seconds, records = _warm_call(request, folder, len(timed))
    regions = [
        Region(name, float(start), float(total), location, int(count))
        for (name, location), (start, total, count) in zip(timed.values(), records, strict=True)
        if count
    ]
    return Profile(seconds, regions)


def _warm_call(request: Request, folder: Path, regions: int) -> tuple[float, np.ndarray]:
    manifest, inputs = read_manifest(folder), Snapshot(request.args)
    compiled = LibraryCall(folder, manifest, interfaces(request, manifest))
    library, records = ctypes.CDLL(str(library_path(folder))), np.zeros((regions, 3))
    for _ in range(2):
        prepared = compiled.prepare(inputs.fresh())
        start = time.perf_counter()
        library.np_record_regions(ctypes.c_void_p(records.ctypes.data))
        result = compiled.call(prepared)
        seconds = time.perf_counter() - start
        compiled.outputs(prepared, result)
    return seconds, records


def _regions(sdfg: Any) -> dict[Any, tuple[str, str]]:
    """The outermost maps, and the tasklets outside maps that do much work, with their names and lines."""
    found = {}
    for state in sdfg.states():
        for node in state.scope_children()[None]:
            if isinstance(node, dace.nodes.NestedSDFG):
                found.update(_regions(node.sdfg))
            elif isinstance(node, dace.nodes.MapEntry):
                parts = _tasklets(state.scope_subgraph(node).nodes()) or [node]
                names = " + ".join(list(dict.fromkeys(part.label.strip("_") for part in parts))[:3])
                found[node] = (f"map {names}", next(filter(None, map(source_line, [*parts, node])), ""))
            elif isinstance(node, dace.nodes.Tasklet):
                kinds = dict.fromkeys(
                    kind for sign, kind in _WORTH_TIMING.items() if sign in node.code.as_string
                )
                if kinds:
                    found[node] = (" + ".join(kinds), source_line(node))
    return found


def _tasklets(nodes: list[Any]) -> list[Any]:
    nested = [node.sdfg for node in nodes if isinstance(node, dace.nodes.NestedSDFG)]
    inner = [node for sdfg in nested for node, _ in sdfg.all_nodes_recursive()]
    return [node for node in [*nodes, *inner] if isinstance(node, dace.nodes.Tasklet)]

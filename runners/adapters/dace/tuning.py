"""Optimises a lowered kernel for the CPU, by the transformations of auto_optimize and in its order.

auto_optimize itself goes over the whole SDFG again for each state, so that its time grows with the square
of a kernel's length. It also searches the machine for libraries, which a lowered kernel has no use for.
"""

from typing import Any

import dace
from dace.sdfg import infer_types
from dace.transformation.auto import auto_optimize as auto
from dace.transformation.dataflow import MapCollapse, TrivialMapElimination
from dace.transformation.interstate import LoopToMap, MoveLoopIntoMap
from dace.transformation.pass_pipeline import Pipeline
from dace.transformation.passes.full_map_fusion import FullMapFusion

from pybench.runners.adapters.dace.graph.accesses import is_triangular
from pybench.runners.adapters.dace.lowering import ir

_IDLE_PASSES = {"ControlFlowRaising", "SymbolPropagation", "ConstantPropagation", "ReferenceToView"}
"""They find nothing to do in a lowered kernel, and take a third of the time of simplifying it."""


def optimise(body: ir.Block, sdfg: Any, device: Any) -> None:
    def apply(transformation: Any) -> int:
        return int(sdfg.apply_transformations_repeated(transformation, validate=False))

    apply(TrivialMapElimination)
    sdfg.simplify(validate=False, skip=_IDLE_PASSES)
    while apply(LoopToMap):
        sdfg.simplify(validate=False, skip=_IDLE_PASSES)
    apply(MapCollapse)
    Pipeline([FullMapFusion(strict_dataflow=True, validate=False)]).apply_pass(sdfg, {})
    if apply(MoveLoopIntoMap):
        apply(MapCollapse)
    infer_types.set_default_schedule_and_storage_types(sdfg, None)
    for nested in sdfg.all_sdfgs_recursive():
        nested.openmp_sections = False  # a map inside a section would get one thread
    auto.move_small_arrays_to_stack(sdfg)
    auto.make_transients_persistent(sdfg, device)
    _tune(sdfg, body)
    sdfg.reset_cfg_list()


def _tune(sdfg: Any, body: ir.Block) -> None:
    triangular = {x.name for x in ir.statements_in(body) if isinstance(x, ir.For) and is_triangular(x)}
    for state in sdfg.states():
        for node in state.scope_children()[None]:
            if isinstance(node, dace.nodes.MapEntry) and node.map.params[0] in triangular:
                # In one block each, the thread with the longest rows would keep the others waiting.
                node.map.omp_schedule, node.map.omp_chunk_size = dace.OMPScheduleType.Static, 1
        # For all that C++ knows, storing a byte changes DaCe's pointers to its persistent arrays.
        # It reads them again for each element, and vectorises nothing.
        written = [node.desc(sdfg).dtype for node in state.data_nodes() if state.in_degree(node)]
        if dace.uint8 in written or dace.int8 in written:
            for data in (node.desc(sdfg) for node in state.data_nodes()):
                if data.lifetime == dace.AllocationLifetime.Persistent:
                    data.lifetime = dace.AllocationLifetime.SDFG

"""What auto_optimize leaves to an expert, set through the properties of the SDFG."""

from typing import Any

import dace

from pybench.runners.adapters.dace.graph.accesses import is_triangular
from pybench.runners.adapters.dace.lowering import ir


def tune(sdfg: Any, body: ir.Block) -> None:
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

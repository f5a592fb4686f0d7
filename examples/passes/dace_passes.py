"""An example pass for DaCe. In pybench.toml:

    [variants."dace:dynamic"]
    passes = ["examples/passes/dace_passes.py:balance_threads"]

and then `pybench run --kernel gram_update --size M --frameworks dace,dace:dynamic`.
"""

from typing import Any

import dace


def balance_threads(sdfg: Any) -> None:
    """Hand out each parallel map's iterations in small chunks, to whichever thread is free.

    By default each thread gets one equal block. In a triangular loop the last block holds far more work
    than the first, and the other threads wait for it.
    """
    for node, _ in sdfg.all_nodes_recursive():
        if isinstance(node, dace.nodes.MapEntry) and node.schedule == dace.ScheduleType.CPU_Multicore:
            node.map.omp_schedule = dace.OMPScheduleType.Dynamic
            node.map.omp_chunk_size = 16

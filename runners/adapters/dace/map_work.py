"""Estimates the work of each map that a loop repeats, by which it is given threads or not."""

import re
from typing import Any

import dace
from dace.codegen.common import sym2cpp
from dace.sdfg import infer_types
from dace.sdfg.state import LoopRegion

from pybench.runners.adapters.dace.workspace import CAPACITY

_LOOP_WEIGHT = 32
"""The iterations assumed for a loop inside the map."""
_DEAR = re.compile(r"np_(?:exp|log|sin|cos|tan|arc|power|hypot|dot|searchsorted)")
_DEAREST = re.compile(r"np_(?:matmul|sort|argsort|fft)\(")


def of_repeated_maps(sdfg: Any) -> dict[Any, str]:
    """Each with its number of operations, as a C++ expression."""
    infer_types.set_default_schedule_and_storage_types(sdfg, None)
    return {
        node: _operations(state, node)
        for state in filter(_is_repeated, sdfg.states())
        for node in state.scope_children()[None]
        if isinstance(node, dace.nodes.MapEntry)
        and node.schedule == dace.ScheduleType.CPU_Multicore
        and not node.map.omp_num_threads
    }


def _operations(state: Any, scope: Any) -> str:
    sizes, counters = scope.map.range.size(), set(scope.map.params)
    if not any(size.free_symbols for size in sizes):  # the parts of a sum: the work is in what they read
        volumes = [
            edge.data.subset.num_elements() for edge in state.in_edges(scope) if not edge.data.is_empty()
        ]
        sized = [x for x in volumes if x.free_symbols and CAPACITY not in map(str, x.free_symbols)]
        if sized and "np_range" in _code_inside(state, scope):
            # DaCe passes only the symbols that its own code uses.
            declared = state.sdfg.used_symbols(all_symbols=False) | _counters_around(state)
            if sized := [x for x in sized if set(map(str, x.free_symbols)) <= declared]:
                return f"4.0 * ({sym2cpp(sum(sized))})"
    counts = [
        _LOOP_WEIGHT if counters & set(map(str, n.free_symbols)) else f"double({sym2cpp(n)})" for n in sizes
    ]
    return " * ".join(map(str, [*counts, _weight_inside(state, scope)]))


def _code_inside(state: Any, scope: Any) -> str:
    nodes = state.scope_children()[scope]
    return "".join(node.code.as_string for node in nodes if isinstance(node, dace.nodes.Tasklet))


def _counters_around(block: Any) -> set[str]:
    own = {block.loop_variable} if isinstance(block, LoopRegion) else set()
    return own if block.parent_graph is None else own | _counters_around(block.parent_graph)


def _is_repeated(block: Any) -> bool:
    return isinstance(block, LoopRegion) or (
        block.parent_graph is not None and _is_repeated(block.parent_graph)
    )


def _weight_inside(state: Any, scope: Any) -> int:
    total = 0
    for node in state.scope_children()[scope]:
        if isinstance(node, dace.nodes.MapEntry):
            total += _LOOP_WEIGHT * _weight_inside(state, node)
        elif isinstance(node, dace.nodes.NestedSDFG):
            for inner in node.sdfg.states():
                total += _weight_inside(inner, None) * (_LOOP_WEIGHT if _is_repeated(inner) else 1)
        elif isinstance(node, dace.nodes.Tasklet):
            code = node.code.as_string
            operations = (
                1 + code.count("np_") + 30 * len(_DEAR.findall(code)) + 3000 * len(_DEAREST.findall(code))
            )
            total += operations * (_LOOP_WEIGHT if "np_range" in code or "while" in code else 1)
    return total

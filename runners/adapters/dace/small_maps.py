"""Keeps a map that a loop repeats on one thread while it is small.

DaCe starts threads for every outermost map, which takes microseconds each time. Sizes are symbols, so
the choice is made while running: the C++ holds the map twice, with OpenMP and without.
"""

import re
from typing import Any

import dace
from dace.codegen.common import sym2cpp
from dace.sdfg import infer_types
from dace.sdfg.state import LoopRegion

from pybench.runners.adapters.dace.workspace import CAPACITY

_MARK = 1_000_000
"""A map is found again in the C++ by a number of threads from here upwards."""
_PRAGMA = re.compile(r"(\s*#pragma omp parallel for.*) num_threads\((\d{7})\)(.*)")
_LOOP_WEIGHT = 32
"""The iterations assumed for a loop inside the map."""
_DEAR = re.compile(r"np_(?:exp|log|sin|cos|tan|arc|power|hypot|dot|searchsorted)")
_DEAREST = re.compile(r"np_(?:matmul|sort|argsort|fft)\(")


def mark(sdfg: Any) -> list[tuple[Any, str]]:
    """The maps in loops, each with its number of operations in C++."""
    infer_types.set_default_schedule_and_storage_types(sdfg, None)
    marked: list[tuple[Any, str]] = []
    for state in filter(_is_repeated, sdfg.states()):
        for node in state.scope_children()[None]:
            is_parallel = (
                isinstance(node, dace.nodes.MapEntry) and node.schedule == dace.ScheduleType.CPU_Multicore
            )
            if is_parallel and not node.map.omp_num_threads:
                node.map.omp_num_threads = _MARK + len(marked)
                marked.append((node.map, _operations(state, node)))
    return marked


def guard(code: str, marked: list[tuple[Any, str]]) -> str:
    lines, result = iter(code.splitlines()), []
    for line in lines:
        if not (found := _PRAGMA.fullmatch(line)):
            result.append(line)
            continue
        loop: list[str] = []
        depth = 0
        while depth or not any("{" in part for part in loop[:2]):
            loop.append(next(lines))
            depth += loop[-1].count("{") - loop[-1].count("}")
        scope, work = marked[int(found[2]) - _MARK]
        scope.omp_num_threads = 0
        indent = line[: len(line) - len(line.lstrip())]
        result += [f"{indent}if (np_worth_threads({work})) {{", found[1] + found[3], *loop]
        result += [f"{indent}}} else {{", *loop, f"{indent}}}"]
    return "\n".join([*result, ""])


def _operations(state: Any, scope: Any) -> str:
    sizes, counters = scope.map.range.size(), set(scope.map.params)
    if not any(
        size.free_symbols for size in sizes
    ):  # such as the parts of a sum, whose work is in what they read
        volumes = [
            edge.data.subset.num_elements() for edge in state.in_edges(scope) if not edge.data.is_empty()
        ]
        sized = [x for x in volumes if x.free_symbols and CAPACITY not in map(str, x.free_symbols)]
        if sized and "np_range" in _code_inside(state, scope):
            return f"4.0 * ({sym2cpp(sum(sized))})"
    counts = [
        _LOOP_WEIGHT if counters & set(map(str, n.free_symbols)) else f"double({sym2cpp(n)})" for n in sizes
    ]
    return " * ".join(map(str, [*counts, _weight_inside(state, scope)]))


def _code_inside(state: Any, scope: Any) -> str:
    nodes = state.scope_children()[scope]
    return "".join(node.code.as_string for node in nodes if isinstance(node, dace.nodes.Tasklet))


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

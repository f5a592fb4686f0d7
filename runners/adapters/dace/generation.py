"""Generates the C++, and adds ours to it through DaCe's hooks for instrumentation.

DaCe starts threads for every outermost map, which takes microseconds each time. Sizes are symbols, so
the choice is made while running: a map that a loop repeats is written twice, with OpenMP and without.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import dace
from dace.codegen import codegen
from dace.codegen.instrumentation.provider import InstrumentationProvider

_HOOKED = dace.InstrumentationType.register("pybench", "pybench")


def generate(sdfg: Any, work: Mapping[Any, str], timed: Sequence[Any]) -> list[Any]:
    """`work` gives the operations of each map that is written twice. `timed` are the regions of a profile."""
    starts: dict[Any, int] = {}

    def mark_time(event: str, node: Any, code: Any) -> None:
        if node in timed:
            code.write(f"np_region_{event}({timed.index(node)});")

    class Hooks(InstrumentationProvider):  # type: ignore[misc]
        def writes_to_report(self) -> bool:
            return False

        def on_scope_entry(self, _sdfg: Any, _cfg: Any, _state: Any, node: Any, code: Any, *_: Any) -> None:
            mark_time("starts", node, code)
            if node in work:
                code.write(f"if (np_worth_threads({work[node]})) {{")
                starts[node] = code.tell()

        def on_scope_exit(
            self, _sdfg: Any, _cfg: Any, state: Any, node: Any, after: Any, code: Any, *_: Any
        ) -> None:
            entry = state.entry_node(node)
            if entry in work:
                lines = code.getvalue()[starts[entry] :].splitlines()
                lines.remove(next(line for line in lines if "#pragma omp parallel" in line))
                closing = ["}"] * (len(entry.map.params) + 1)  # its loops are still open
                after.write("\n".join(["} else {", *lines, *closing]))
            mark_time("ends", entry, after)

        def on_node_begin(self, _sdfg: Any, _cfg: Any, _state: Any, node: Any, code: Any, *_: Any) -> None:
            mark_time("starts", node, code)

        def on_node_end(self, _sdfg: Any, _cfg: Any, _state: Any, node: Any, code: Any, *_: Any) -> None:
            mark_time("ends", node, code)

    # A node has one kind of instrumentation, and that which a variant's pass asked for stays.
    unhooked = dace.InstrumentationType.No_Instrumentation
    hooked = [part for part in dict.fromkeys([*work, *timed]) if part.instrument == unhooked]
    InstrumentationProvider.register(Hooks, type=_HOOKED)
    try:
        for part in hooked:
            part.instrument = _HOOKED
        return list(codegen.generate_code(sdfg))
    finally:
        InstrumentationProvider.unregister(Hooks)
        for part in hooked:
            part.instrument = unhooked

"""Keeps DaCe's optimiser from the transformations that are known to change a lowered kernel's answer."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dace.transformation.interstate import LoopToMap, MoveLoopIntoMap, StateFusion

from pybench.runners.adapters.dace.graph.assembly import ORDERED
from pybench.runners.adapters.dace.internals import refusing, with_private_temporaries


@contextmanager
def safeguarded(sdfg: Any, on_gpu: bool) -> Iterator[None]:
    """Maps are fused only within a state, so one that updates an array in place keeps its state to itself.

    Fused with their neighbours, such maps have lost an array's first value, and read what they had
    already overwritten.
    """
    updated = _updated_in_place(sdfg)

    def is_ordered(match: Any) -> bool:
        return bool(match.loop.label.startswith(ORDERED))

    def must_stay_a_loop(match: Any) -> bool:
        """A GPU's threads would share the loop's own arrays, and each would run its maps alone."""
        return is_ordered(match) or (on_gpu and _has_own_arrays(match.loop))

    def mixes_updates(match: Any) -> bool:
        states = (match.first_state, match.second_state)
        return all(state.nodes() for state in states) and any(
            updated & _written_in(state) for state in states
        )

    with (
        refusing(LoopToMap, must_stay_a_loop),
        refusing(MoveLoopIntoMap, is_ordered),
        refusing(StateFusion, mixes_updates),
        with_private_temporaries(LoopToMap),
    ):
        yield


def _has_own_arrays(loop: Any) -> bool:
    inside = set(loop.states())
    outside = {node.data for state in set(loop.sdfg.states()) - inside for node in state.data_nodes()}
    own = (loop.sdfg.arrays[name] for state in inside for name in _written_in(state) - outside)
    return any(data.transient and data.total_size != 1 for data in own)


def _written_in(state: Any) -> set[str]:
    return {node.data for node in state.data_nodes() if state.in_degree(node)}


def _updated_in_place(sdfg: Any) -> set[str]:
    states = list(sdfg.states())
    writers = Counter(name for state in states for name in _written_in(state))
    users = Counter(name for state in states for name in {node.data for node in state.data_nodes()})
    partly_written = {edge.data.data for state in states for edge in state.edges() if edge.data.dynamic}
    arguments = {name for name in writers if not sdfg.arrays[name].transient and users[name] > 1}
    return partly_written | arguments | {name for name, count in writers.items() if count > 1}

"""Traces a loop body or a branch to a jaxpr, and undoes what it did to memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

from pybench.runners.adapters.jax.translator.storage import Access, Stale, Storage
from pybench.runners.adapters.jax.translator.tracing import Region, current


@dataclass(frozen=True)
class Staged:
    """A function of its inputs and of the states of `given`, which also yields the states of `written`."""

    jaxpr: ClosedJaxpr
    given: list[Storage]
    written: list[Storage]
    spoiled: dict[Storage, Stale]
    events: list[Any]

    def __call__(
        self, inputs: Sequence[Any], states: dict[Storage, Any]
    ) -> tuple[list[Any], dict[Storage, Any]]:
        """A storage that is missing from `states` is taken as it is now."""
        given = [states[storage] if storage in states else storage.content.state() for storage in self.given]
        outputs = jaxpr_as_fun(self.jaxpr)(*inputs, *given)
        split = len(outputs) - len(self.written)
        return outputs[:split], dict(zip(self.written, outputs[split:], strict=True))

    def serials(self, *, only_writes: bool) -> set[int]:
        """The storages that the code touches."""
        accesses = [event for event in self.events if isinstance(event, Access)]
        return {access.storage for access in accesses if access.is_write or not only_writes}


def stage(
    run: Callable[..., Sequence[Any]],
    region: Region,
    types: Sequence[Any] = (),
    given: Sequence[Storage] = (),
) -> Staged:
    trace = current()
    before = {storage: (storage.content, dict(storage.aliases)) for storage in trace.storages.values()}
    written: list[Storage] = []
    spoiled: dict[Storage, Stale] = {}

    def traced(*inputs: Any) -> list[Any]:
        for storage, state in zip(given, inputs[len(types) :], strict=True):
            storage.content = storage.content.with_state(state)
        at_entry = {storage: storage.content for storage in before}
        outputs = run(*inputs[: len(types)])
        for storage, content in at_entry.items():
            if storage.content is not content:
                if isinstance(storage.content, Stale):
                    spoiled[storage] = storage.content
                else:
                    written.append(storage)
        return [*outputs, *(storage.content.state() for storage in written)]

    states = [jax.ShapeDtypeStruct(storage.content.state_shape, storage.dtype) for storage in given]
    trace.outer_events.append(trace.events)
    trace.events = []
    trace.regions.append(region)
    try:
        jaxpr = jax.make_jaxpr(traced)(*types, *states)
        return Staged(jaxpr, list(given), written, spoiled, trace.events)
    finally:
        trace.regions.pop()
        trace.events = trace.outer_events.pop()
        for storage, (content, aliases) in before.items():
            storage.content, storage.aliases = content, aliases
        for serial, storage in list(trace.storages.items()):
            if storage not in before:
                del trace.storages[serial]

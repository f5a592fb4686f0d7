"""A choice that depends on a traced value."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax.numpy as jnp
from jax import lax

from pybench.runners.adapters.jax.replay import size_of
from pybench.runners.adapters.jax.translator.assumptions import assume
from pybench.runners.adapters.jax.translator.control import aliases, joins
from pybench.runners.adapters.jax.translator.control.staging import Staged, stage
from pybench.runners.adapters.jax.translator.in_place import one_of
from pybench.runners.adapters.jax.translator.storage import Repetition, Storage
from pybench.runners.adapters.jax.translator.tracing import Region, current, next_serial
from pybench.runners.adapters.jax.translator.values import Array, Scalar
from pybench.runners.compiler.trees import leaves_of

Values = dict[str, Any]

CHECKS_LEFT_OUT = "warning: checks that raise are left out"

_CHEAP_OPERATIONS = 24
_CHEAP_ELEMENTS = 16


class Raised(Exception):
    """The kernel raises on this path, so NumPy did not take it."""


@dataclass(frozen=True)
class GuardedWrite:
    """A write that happens only under a traced condition."""


@dataclass(frozen=True)
class _Arm:
    code: Staged
    values: dict[str, joins.Packed]

    def run(self, layouts: dict[str, joins.Layout], written: list[Storage]) -> list[Any]:
        outputs, states = self.code([], {})
        items = iter(outputs)
        data = {name: [next(items) for _ in packed.data] for name, packed in self.values.items()}
        results = [joins.convert(data[name], self.values[name].layout, new) for name, new in layouts.items()]
        results.append([states[s] if s in states else s.content.state() for s in written])
        return [jnp.asarray(part) for parts in results for part in parts]

    @property
    def is_cheap(self) -> bool:
        """Running it needlessly costs less than a branch."""
        equations = self.code.jaxpr.eqns
        sizes = [size_of(var) for eqn in equations for var in eqn.outvars]
        has_control = any(eqn.primitive.name in ("while", "cond", "scan") for eqn in equations)
        is_small = len(equations) <= _CHEAP_OPERATIONS and max(sizes, default=0) <= _CHEAP_ELEMENTS
        return is_small and not has_control and not self.code.written


def branch(condition: Scalar, if_true: Callable[[], Values], if_false: Callable[[], Values]) -> Values:
    """Each function runs one arm, and returns the same names. The result has their merged values."""
    trace, began = current(), next_serial()
    arms = []
    for run, other in ((if_true, if_false), (if_false, if_true)):
        try:
            arms.append(_trace_arm(run, Region(began, condition.origins)))
        except Raised:
            if trace.decisions.checked:
                assume(condition.data != (run is if_true), "the kernel raises an exception here")
            else:
                trace.note(CHECKS_LEFT_OUT)
            return other()
    first, second = (arm.values for arm in arms)
    merged = {name: first[name].value for name in first if first[name].value is second[name].value}
    layouts = {
        name: joins.join(first[name].layout, second[name].layout) for name in first if name not in merged
    }
    written = list(dict.fromkeys(storage for arm in arms for storage in arm.code.written))

    if trace.is_vectorised or all(arm.is_cheap for arm in arms):
        pairs = zip(*(arm.run(layouts, written) for arm in arms), strict=True)
        results = iter([jnp.where(condition.data, *pair) for pair in pairs])
    elif written and any(region.is_loop for region in trace.regions):
        results = iter(_in_place(condition, arms, layouts, written))
    else:
        results = iter(lax.cond(condition.data, *(lambda a=arm: a.run(layouts, written) for arm in arms)))

    copies: dict[Storage, Any] = {}
    for name, layout in layouts.items():
        origins = condition.origins | first[name].origins | second[name].origins
        if layout == joins.CLASH:
            origins = condition.origins
        merged[name] = joins.unpack(layout, results, origins)
        for position, leaf in enumerate(leaves_of(merged[name])):
            if isinstance(leaf, Array):
                copies[leaf.storage] = [first[name].array_at(position), second[name].array_at(position)]
    for storage in written:
        storage.content = storage.content.with_state(next(results))
    for arm in arms:
        for storage, stale in arm.code.spoiled.items():
            storage.content = stale
        _record(arm.code)
    aliases.link_merged(copies, began, condition.origins)
    return merged


def _in_place(
    condition: Scalar, arms: list[_Arm], layouts: dict[str, joins.Layout], written: list[Storage]
) -> list[Any]:
    runs = {taken: partial(arm.run, layouts, written) for taken, arm in zip((1, 0), arms, strict=True)}
    for taken, arm in zip((1, 0), arms, strict=True):
        if arm.is_cheap:
            values = runs.pop(taken)()
            return one_of(condition.data, dict(runs), values)
    blanks = [jnp.zeros(kind.shape, kind.dtype) for layout in layouts.values() for kind in layout.types]
    return one_of(condition.data, dict(runs), [*blanks, *(storage.content.state() for storage in written)])


def _trace_arm(run: Callable[[], Values], region: Region) -> _Arm:
    values: dict[str, joins.Packed] = {}

    def packed() -> list[Any]:
        values.update({name: joins.pack(value) for name, value in run().items()})
        return [part for value in values.values() for part in value.data]

    code = stage(packed, region)
    return _Arm(code, values)


def _record(code: Staged) -> None:
    events = current().events
    events += code.events
    if code.written:
        events.append(GuardedWrite())
    if any(isinstance(event, Repetition) for event in code.events):
        events.append(Repetition(None))

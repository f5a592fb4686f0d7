"""Compiles a loop: finds what it carries, and widens the types until they hold for every iteration."""

import ast
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from pybench.runners.adapters.jax.structure import leaves_of
from pybench.runners.adapters.jax.translator.affine import Index, Symbol, emit, highest, index_origins
from pybench.runners.adapters.jax.translator.control import lanes, slots
from pybench.runners.adapters.jax.translator.control.aliases import Role, Roles
from pybench.runners.adapters.jax.translator.control.branches import GuardedWrite, Values
from pybench.runners.adapters.jax.translator.control.fences import with_fenced_reads
from pybench.runners.adapters.jax.translator.control.staging import Staged, stage
from pybench.runners.adapters.jax.translator.storage import Repetition, Storage
from pybench.runners.adapters.jax.translator.tracing import (
    NeedsConstant,
    Origin,
    Origins,
    Region,
    Source,
    current,
    next_serial,
)
from pybench.runners.adapters.jax.translator.values import Array, cast, data_of

_MOST_WIDENINGS = 8


@dataclass(frozen=True)
class Loop:
    node: ast.AST
    count: Index | None
    """None for a while loop."""
    before: Values
    """The variables that the body assigns and that are read later, as they are at the start."""
    iterate: Callable[[Index, Values], tuple[Values, Any]]
    """Runs the body once, and gives the new values and whether to go on."""
    starts: Any = True
    may_stop: bool = False
    sums: frozenset[str] = frozenset()
    """The variables that the body only adds to."""
    context: tuple[Any, ...] = ()
    """The dtypes around the loop. With the same ones, an earlier visit's layouts are a good guess."""

    def origins(self, source: Source) -> Origins:
        return index_origins(self.count or 0) | {Origin(source, self.node)}


@dataclass(frozen=True)
class _Body:
    code: Staged
    inside: Values
    at_end: dict[str, slots.Packed]


def compile_loop(loop: Loop) -> Values:
    """The variables after the loop."""
    return _Compilation(loop).run()


class _Compilation:
    def __init__(self, loop: Loop) -> None:
        self.loop, self.began = loop, next_serial()
        last = () if loop.count is None else (loop.count - 1,)
        self.counter = Symbol(None, loop.origins(Source.INDEX), (0,), last)
        self.before = {name: slots.pack(value) for name, value in loop.before.items()}
        self.layouts = {name: packed.layout.without_constants() for name, packed in self.before.items()}
        self.given = [storage for storage in current().storages.values() if storage.content.is_state]

    def run(self) -> Values:
        loop, body = self.loop, self._settled_body()
        roles = Roles(self._roles(body), body.code, self.began, loop.origins(Source.UNSTABLE))
        if loop.count is not None and not loop.may_stop and self.layouts.keys() <= loop.sums:
            sums = {name: layout.slots[0] for name, layout in self.layouts.items()}
            after = lanes.run_at_once(body.code, self.counter, loop.count, loop.iterate, loop.before, sums)
            if after is not None:
                return after
        results = iter(self._emit(body))
        after = {
            name: slots.unpack(layout, results, self._origins(name) | body.at_end[name].origins)
            if layout != slots.CLASH
            else slots.unpack(layout, results, self._origins(name))
            for name, layout in self.layouts.items()
        }
        for storage in body.code.written:
            storage.content = storage.content.with_state(next(results))
        for storage, stale in body.code.spoiled.items():
            storage.content = stale
        is_even = not loop.may_stop and not any(isinstance(e, GuardedWrite) for e in body.code.events)
        current().events += [*body.code.events, Repetition(loop.count if is_even else None)]
        roles.settle([leaf.storage for leaf in leaves_of(after) if isinstance(leaf, Array)])
        return after

    def _origins(self, name: str) -> Origins:
        if self.layouts[name] in (slots.UNBOUND, slots.CLASH):
            return self.loop.origins(Source.UNSTABLE)
        return self.loop.origins(Source.CARRIED) | self.before[name].origins

    def _settled_body(self) -> _Body:
        """Remembering the outcome keeps a nest of loops from being traced exponentially often."""
        memory = current().decisions.layouts
        key = (self.loop.node, self.loop.context, tuple((n, p.layout) for n, p in self.before.items()))
        self.layouts = dict(memory.get(key, self.layouts))
        for _ in range(_MOST_WIDENINGS):
            body = self._trace_body()
            layouts = {
                name: self._widened(name, body.at_end[name].layout)
                for name in self.layouts
                if not self._keeps_its_array(name, body)
            }
            missing = [storage for storage in body.code.written if storage not in self.given]
            if layouts == self.layouts and not missing:
                memory[key] = layouts
                return body
            self.layouts, self.given = layouts, self.given + missing
        reason = "a variable grows with each iteration. Allocate it at its full size before the loop"
        raise NeedsConstant(self.loop.origins(Source.UNSTABLE), reason)

    def _widened(self, name: str, at_end: slots.Layout) -> slots.Layout:
        # Joining the first value again lets a constant that the new dtype cannot hold widen it.
        return slots.join(
            self.before[name].layout, slots.join(self.layouts[name], at_end)
        ).without_constants()

    def _keeps_its_array(self, name: str, body: _Body) -> bool:
        """As in `a = update_in_place(a)`."""
        return isinstance(self.loop.before[name], Array) and body.at_end[name].value is body.inside[name]

    def _trace_body(self) -> _Body:
        loop, inside, at_end = self.loop, dict(self.loop.before), {}

        def run(counter: Any, *carried: Any) -> list[Any]:
            self.counter.value, items = counter, iter(carried)
            inside.update(
                {n: slots.unpack(layout, items, self._origins(n)) for n, layout in self.layouts.items()}
            )
            after, goes_on = loop.iterate(self.counter.index, inside)
            at_end.update({name: slots.pack(after[name]) for name in self.layouts})
            for name in self.before.keys() - self.layouts.keys():
                if after[name] is not inside[name]:
                    raise NeedsConstant(loop.origins(Source.UNSTABLE), f"{name} is rebound on some visits")
            return [
                cast(data_of(goes_on), bool),
                *(part for packed in at_end.values() for part in packed.data),
            ]

        types = [
            jax.ShapeDtypeStruct((), np.int64),
            *(t for layout in self.layouts.values() for t in layout.types),
        ]
        trips = math.inf if loop.count is None else highest(loop.count)
        may_stop = loop.may_stop or not isinstance(loop.count, int)
        region = Region(self.began, self.counter.origins, True, trips, may_stop)
        return _Body(stage(run, region, types, self.given), inside, at_end)

    def _roles(self, body: _Body) -> list[Role]:
        return [
            Role(self.before[name].array_at(position), leaf.storage, body.at_end[name].array_at(position))
            for name in self.layouts
            for position, leaf in enumerate(leaves_of(body.inside[name]))
            if isinstance(leaf, Array)
        ]

    def _emit(self, body: _Body) -> list[Any]:
        loop, layouts, written = self.loop, self.layouts, body.code.written
        code = replace(body.code, jaxpr=with_fenced_reads(body.code.jaxpr))
        limit = None if loop.count is None else emit(loop.count)

        def goes_on(carry: Any) -> Any:
            counter, flag, _, _ = carry
            return flag if limit is None else flag & (counter < limit) if loop.may_stop else counter < limit

        def step(carry: Any) -> Any:
            counter, _, values, states = carry
            states_by_storage: dict[Storage, Any] = dict(zip(written, states, strict=True))
            (flag, *outputs), states_by_storage = code([counter, *values], states_by_storage)
            items, values = iter(outputs), []
            for name, packed in body.at_end.items():
                values += slots.convert([next(items) for _ in packed.data], packed.layout, layouts[name])
            return counter + 1, flag, values, list(states_by_storage.values())

        first = [self.before[name] for name in layouts]
        values = [
            x
            for p, new in zip(first, layouts.values(), strict=True)
            for x in slots.convert(p.data, p.layout, new)
        ]
        states = [jnp.asarray(storage.content.state()) for storage in written]
        start = (np.int64(0), cast(data_of(loop.starts), bool), values, states)
        _, _, values, states = lax.while_loop(goes_on, step, start)
        return [*values, *states]

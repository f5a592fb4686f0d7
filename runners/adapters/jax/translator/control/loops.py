"""Compiles a loop: finds what it carries, and widens the types until they hold for every iteration."""

import ast
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from pybench.runners.adapters.jax.translator.affine import Index, Symbol, emit, highest, index_origins
from pybench.runners.adapters.jax.translator.assumptions import ROOM, assume
from pybench.runners.adapters.jax.translator.control import joins, vectorising
from pybench.runners.adapters.jax.translator.control.aliases import Role, Roles
from pybench.runners.adapters.jax.translator.control.branches import GuardedWrite, Values
from pybench.runners.adapters.jax.translator.control.staging import Staged, stage
from pybench.runners.adapters.jax.translator.geometry import Varying
from pybench.runners.adapters.jax.translator.in_place import with_fenced_reads
from pybench.runners.adapters.jax.translator.storage import Repetition, Storage
from pybench.runners.adapters.jax.translator.tracing import (
    NeedsConstant,
    Origin,
    Origins,
    Region,
    Restart,
    Source,
    current,
    fix_arguments,
    next_serial,
)
from pybench.runners.adapters.jax.translator.values import Array, cast, data_of
from pybench.runners.compiler.trees import leaves_of

_MOST_WIDENINGS = 8
_MOST_ROOM = 2**24  # elements
_LONGEST_ROTATION = 3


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
    at_end: dict[str, joins.Packed]


def compile_loop(loop: Loop) -> Values:
    """The variables after the loop."""
    return _Compilation(loop).run()


class _Compilation:
    def __init__(self, loop: Loop) -> None:
        self.loop, self.began = loop, next_serial()
        last = () if loop.count is None else (loop.count - 1,)
        self.counter = Symbol(None, loop.origins(Source.INDEX), (0,), last)
        self.before = {name: joins.pack(value) for name, value in loop.before.items()}
        self.layouts = {name: packed.layout.without_constants() for name, packed in self.before.items()}
        self.given = [storage for storage in current().storages.values() if storage.content.is_state]

    def run(self) -> Values:
        loop, body = self.loop, self._settled_body()
        roles = Roles(self._roles(body), body.code, self.began, loop.origins(Source.UNSTABLE))
        if loop.count is not None and not loop.may_stop and self.layouts.keys() <= loop.sums:
            sums = {name: layout.leaves[0] for name, layout in self.layouts.items()}
            after = vectorising.run_at_once(
                body.code, self.counter, loop.count, loop.iterate, loop.before, sums
            )
            if after is not None:
                return after
        results = iter(self._emit(body))
        after = {
            name: joins.unpack(layout, results, self._origins(name) | body.at_end[name].origins)
            if layout != joins.CLASH
            else joins.unpack(layout, results, self._origins(name))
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
        if self.layouts[name] in (joins.UNBOUND, joins.CLASH):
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
                self._peel_if_dtypes_change(body)
                return body
            if current().decisions.pads:
                layouts = {name: self._with_room(name, layout) for name, layout in layouts.items()}
            self.layouts, self.given = layouts, self.given + missing
        reason = "a variable grows with each iteration. Allocate it at its full size before the loop"
        raise NeedsConstant(self.loop.origins(Source.UNSTABLE), reason)

    def _peel_if_dtypes_change(self, body: _Body) -> None:
        """Widening would give a first iteration, or a result, another precision than NumPy's."""
        for name, layout in self.layouts.items():
            pairs = zip(self.before[name].layout.leaves, body.at_end[name].layout.leaves, strict=False)
            changes = layout != joins.CLASH and any(joins.have_other_dtypes(*pair) for pair in pairs)
            if changes and self.loop.node not in current().decisions.peeled:
                fix_arguments(index_origins(self.loop.count or 0))
                current().decisions.peeled.add(self.loop.node)
                raise Restart

    def _with_room(self, name: str, new: joins.Layout) -> joins.Layout:
        """An array that is padded and still grows gets the room for all the iterations."""
        before, after = (next(iter(layout.leaves), None) for layout in (self.layouts[name], new))
        if not (isinstance(before, joins.Block) and isinstance(after, joins.Block)) or new.structure.kind:
            return new
        if not any(before.varying) or before.limits == after.limits:
            return new
        trips = int(min(ROOM, math.inf if self.loop.count is None else highest(self.loop.count)))
        if self.loop.count is not None:
            fix_arguments(index_origins(self.loop.count))
        limits = tuple(a + (b - a) * trips for a, b in zip(before.limits, after.limits, strict=True))
        if math.prod(limits) > _MOST_ROOM:
            return new
        current().decisions.capacities[self.loop.node, name] = limits
        return replace(new, leaves=(replace(after, limits=limits),))

    def _within_room(self, name: str, value: Any) -> Any:
        limits = current().decisions.capacities.get((self.loop.node, name))
        if limits is None or not isinstance(value, Array) or value.ndim != len(limits):
            return value
        axes = list(value.view.axes)
        for i, (extent, limit) in enumerate(zip(value.shape, limits, strict=True)):
            if isinstance(extent, Varying) and extent.limit > limit:
                assume(emit(extent.length) <= limit, f"{name} outgrows its room. Allocate it before the loop")
                axes[i] = replace(axes[i], extent=Varying(extent.length, limit))
        return Array(value.storage, replace(value.view, axes=tuple(axes)))

    def _widened(self, name: str, at_end: joins.Layout) -> joins.Layout:
        # Joining the first value again lets a constant that the new dtype cannot hold widen it.
        return joins.join(
            self.before[name].layout, joins.join(self.layouts[name], at_end)
        ).without_constants()

    def _keeps_its_array(self, name: str, body: _Body) -> bool:
        """As in `a = update_in_place(a)`."""
        return isinstance(self.loop.before[name], Array) and body.at_end[name].value is body.inside[name]

    def _trace_body(self) -> _Body:
        loop, inside, at_end = self.loop, dict(self.loop.before), {}

        def run(counter: Any, *carried: Any) -> list[Any]:
            self.counter.value, items = counter, iter(carried)
            inside.update(
                {n: joins.unpack(layout, items, self._origins(n)) for n, layout in self.layouts.items()}
            )
            after, goes_on = loop.iterate(self.counter.index, inside)
            at_end.update({name: joins.pack(self._within_room(name, after[name])) for name in self.layouts})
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
                values += joins.convert([next(items) for _ in packed.data], packed.layout, layouts[name])
            return counter + 1, flag, values, list(states_by_storage.values())

        first = [self.before[name] for name in layouts]
        values = [
            x
            for p, new in zip(first, layouts.values(), strict=True)
            for x in joins.convert(p.data, p.layout, new)
        ]
        states = [jnp.asarray(storage.content.state()) for storage in written]
        start = (np.int64(0), cast(data_of(loop.starts), bool), values, states)
        if limit is not None and not loop.may_stop and (period := self._period(body)) > 1:
            start = lax.while_loop(
                lambda carry: carry[0] + period <= limit,
                lambda carry: reduce(lambda so_far, _: step(so_far), range(period), carry),
                start,
            )
        _, _, values, states = lax.while_loop(goes_on, step, start)
        return [*values, *states]

    def _period(self, body: _Body) -> int:
        """After how many iterations arrays that trade places are back, so that XLA need not copy them."""
        roles = [role for role in self._roles(body) if role.at_end and role.at_end.is_whole]
        source = {role.inside: role.at_end.storage for role in roles if role.at_end}
        for first in source:
            holder = source[first]
            for period in range(2, _LONGEST_ROTATION + 1):
                holder = source.get(holder, holder)
                if holder is first and source[first] is not first:
                    return period
        return 1

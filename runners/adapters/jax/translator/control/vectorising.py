"""Runs all the iterations of an independent loop at once, as array operations."""

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import jaxpr_as_fun

from pybench.runners.adapters.jax.replay import equations_in, size_of
from pybench.runners.adapters.jax.translator import blocks
from pybench.runners.adapters.jax.translator.affine import Index, Symbol, index_origins, terms_of
from pybench.runners.adapters.jax.translator.control.independence import Independence, Plan, Slab
from pybench.runners.adapters.jax.translator.control.joins import LeafType, Number
from pybench.runners.adapters.jax.translator.control.staging import Staged, stage
from pybench.runners.adapters.jax.translator.geometry import Span, Window, widths_of
from pybench.runners.adapters.jax.translator.storage import Content, Storage
from pybench.runners.adapters.jax.translator.tracing import DATA, Region, Source, current, fix_arguments
from pybench.runners.adapters.jax.translator.values import Scalar, cast, data_of

_FEWEST_ITERATIONS = 16  # fewer run faster as part of a native scalar loop
_LARGEST_TEMPORARY = 2**20  # elements, unless the loop's own arrays are larger
_EXACT_ENOUGH = (np.int64, np.float64, np.complex128)  # a float32 sum depends too much on its order


class _OneIteration(Content):
    """A storage as one iteration sees it."""

    def __init__(self, base: Content, proof: Independence, plan: Plan, slabs: dict[Slab, Any]) -> None:
        super().__init__(base.shape, base.dtype)
        self.base, self.proof, self.plan, self.slabs = base, proof, plan, slabs
        if plan.own:
            self.is_state, self.state_shape = True, widths_of(plan.own.spans)

    def read(self, spans: Window) -> Any:
        is_own = self.proof.meets(spans, self.plan.writes)
        slab = self.plan.own if is_own else self.proof.shared_slab(spans, self.shape)
        if slab is None or slab not in self.slabs:
            return self.base.read(spans)
        return blocks.read(self.slabs[slab], slab.within(spans))

    def state(self) -> Any:
        assert self.plan.own
        return self.slabs[self.plan.own]

    def with_state(self, state: Any) -> Content:
        assert self.plan.own
        return _OneIteration(self.base, self.proof, self.plan, self.slabs | {self.plan.own: state})

    def written(self, spans: Window, values: Any, mask: Any) -> Content:
        assert self.plan.own
        return self.with_state(blocks.write(self.state(), self.plan.own.within(spans), values, mask))


def run_at_once(
    body: Staged,
    counter: Symbol,
    count: Index,
    iterate: Callable[[Index, dict[str, Any]], tuple[dict[str, Any], Any]],
    before: dict[str, Any],
    sums: dict[str, LeafType],
) -> dict[str, Any] | None:
    """The sums after the loop, or None, with nothing done, if it has to run in order."""
    totals = {n: kind for n, kind in sums.items() if isinstance(kind, Number) and kind.dtype in _EXACT_ENOUGH}
    proof = Independence(counter)
    plans = proof.plans(body.events) if len(totals) == len(sums) and not body.spoiled else None
    if not plans:
        return None
    if not isinstance(count, int):
        if body.written and all(source is Source.ARGUMENT for source, _ in index_origins(count)):
            fix_arguments(index_origins(count))
        return None
    if count < _FEWEST_ITERATIONS:
        return None
    slabs = [(s, slab) for s, plan in plans.items() for slab in (plan.own, *plan.shared) if slab]
    owned = [(storage, plan.own) for storage, plan in plans.items() if plan.own]

    def one_iteration(position: Any, *data: Any) -> list[Any]:
        counter.value = position
        for storage, plan in plans.items():
            mine = {slab: block for (s, slab), block in zip(slabs, data, strict=True) if s is storage}
            mine = {slab: jnp.expand_dims(block, slab.dimension) for slab, block in mine.items()}
            storage.content = _OneIteration(storage.content, proof, plan, mine) if mine else storage.content
        zeros = {n: Scalar(jnp.zeros((), kind.dtype), kind.weak, DATA) for n, kind in totals.items()}
        after, _ = iterate(counter.index, before | zeros)
        written = [jnp.squeeze(storage.content.state(), slab.dimension) for storage, slab in owned]
        return [*written, *(cast(data_of(after[name]), kind.dtype) for name, kind in totals.items())]

    def all_iterations() -> list[Any]:
        data = [storage.read(_across(slab, counter, count)) for storage, slab in slabs]
        contents = {storage: storage.content for storage in plans}
        in_axes = [0, *(slab.dimension for _, slab in slabs)]
        out_axes = [slab.dimension for _, slab in owned] + [0] * len(totals)
        results: list[Any] = jax.vmap(one_iteration, in_axes, out_axes)(jnp.arange(count), *data)
        for storage, content in contents.items():
            storage.content = content
        return results

    trace = current()
    was_vectorised, trace.is_vectorised = trace.is_vectorised, True
    try:
        code = stage(all_iterations, Region(counter.serial, counter.origins, True, count))
    finally:
        trace.is_vectorised = was_vectorised
    sizes = (size_of(result) for equation in equations_in(code.jaxpr.jaxpr) for result in equation.outvars)
    if max(sizes, default=0) > max(_LARGEST_TEMPORARY, *(math.prod(storage.shape) for storage in plans)):
        return None
    trace.note("independent iterations run as one array operation")
    trace.events += code.events
    return _commit(iter(jaxpr_as_fun(code.jaxpr)()), owned, counter, count, before, totals)


def _commit(
    results: Any,
    owned: list[tuple[Storage, Slab]],
    counter: Symbol,
    count: int,
    before: dict[str, Any],
    totals: dict[str, Number],
) -> dict[str, Any]:
    for storage, slab in owned:
        storage.write(_across(slab, counter, count), next(results))
    return {
        name: Scalar(cast(data_of(before[name]), kind.dtype) + jnp.sum(next(results)), kind.weak, DATA)
        for name, kind in totals.items()
    }


def _across(slab: Slab, counter: Symbol, count: int) -> list[Span]:
    """The slabs of all the iterations together. Under a guard, the first or last may not exist."""
    start = slab.spans[slab.dimension].start
    step = terms_of(start)[counter]
    swept = Span(start - counter.index * step, step, count, False)
    return [swept if dimension == slab.dimension else span for dimension, span in enumerate(slab.spans)]

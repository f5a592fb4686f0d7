"""Proves that a loop's iterations touch separate elements, and finds the slab that each one needs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pybench.runners.adapters.jax.translator.affine import (
    Index,
    Symbol,
    highest,
    index_origins,
    lowest,
    terms_of,
)
from pybench.runners.adapters.jax.translator.geometry import Span, Window
from pybench.runners.adapters.jax.translator.storage import Access, Repetition, Storage, Triangle
from pybench.runners.adapters.jax.translator.tracing import Source, current

_WIDEST_MARGIN = 4  # a slab may be this many times wider than what is used of it


@dataclass(frozen=True)
class Slab:
    """A block of a storage with one position along `dimension`, which moves with the loop's counter."""

    dimension: int
    spans: tuple[Span, ...]

    def within(self, spans: Window) -> list[Span]:
        """The same elements in the slab's own coordinates."""
        return [
            Span(0, 1, span.width)
            if span == own
            else Span(span.start - own.start, span.step, span.width, span.inside)
            for span, own in zip(spans, self.spans, strict=True)
        ]


@dataclass(frozen=True)
class Plan:
    """How the iterations share one storage."""

    own: Slab | None
    """What each iteration has to itself, and writes."""
    writes: tuple[Window, ...]
    shared: tuple[Slab, ...]
    """Slabs that are only read. As slices they are faster than the gathers that they replace."""


class Independence:
    def __init__(self, counter: Symbol) -> None:
        self.counter = counter

    def plans(self, events: Sequence[Any]) -> dict[Storage, Plan] | None:
        """None unless the iterations are independent, and each does the same amount of work."""
        triangles = [event for event in events if isinstance(event, Triangle)]
        if triangles and not any(triangle.is_product for triangle in triangles):
            return None  # only a matrix product gains enough to pay for the padding
        accesses: dict[int, list[Access]] = defaultdict(list)
        for event in events:
            if isinstance(event, Repetition) and not self._is_uniform(event.count):
                return None
            if isinstance(event, Access) and event.storage in current().storages:
                accesses[event.storage].append(event)
        plans = {}
        for serial, group in accesses.items():
            storage = current().storages[serial]
            writes = tuple(access.spans for access in group if access.is_write)
            private = [access.spans for access in group if self.meets(access.spans, writes)]
            own = self._own_slab(private, storage.shape) if writes else None
            if writes and (own is None or storage.aliases):
                return None
            reads = [access.spans for access in group if not self.meets(access.spans, writes)]
            shared = dict.fromkeys(self.shared_slab(spans, storage.shape) for spans in reads)
            plans[storage] = Plan(own, writes, tuple(slab for slab in shared if slab))
        return plans

    def meets(self, spans: Window, writes: Sequence[Window]) -> bool:
        """It may touch what some iteration writes."""
        return any(not any(map(self._are_apart, spans, write)) for write in writes)

    def shared_slab(self, spans: Window, shape: tuple[int, ...]) -> Slab | None:
        moving = [i for i, span in enumerate(spans) if self.counter in terms_of(span.start)]
        if len(moving) != 1 or not self._is_one_position(spans[moving[0]]):
            return None
        pairs = enumerate(zip(spans, shape, strict=True))
        kept = (
            span if i in moving or self._is_fixed(span) else Span(0, 1, size) for i, (span, size) in pairs
        )
        return Slab(moving[0], tuple(kept))

    def _is_uniform(self, count: Index | None) -> bool:
        if count is None or self._is_invariant(count):
            return count is not None
        origins = index_origins(count)
        own = {origin for origin in self.counter.origins if origin.source is Source.INDEX}
        return not origins & own and all(source in (Source.INDEX, Source.ARGUMENT) for source, _ in origins)

    def _is_invariant(self, index: Index) -> bool:
        return all(symbol.serial < self.counter.serial for symbol in terms_of(index))

    def _is_fixed(self, span: Span) -> bool:
        return self._is_invariant(span.start) and self._is_invariant(span.step)

    def _is_one_position(self, span: Span) -> bool:
        factor = terms_of(span.start).get(self.counter, 0)
        return (
            span.width == 1 and factor != 0 and self._is_invariant(span.start - self.counter.index * factor)
        )

    def _are_apart(self, left: Span, right: Span) -> bool:
        if not (self._is_fixed(left) and self._is_fixed(right) and left.step == right.step == 1):
            return False
        gap = left.start - right.start
        return lowest(gap) >= right.width or highest(gap) <= -left.width

    def _own_slab(self, accesses: Sequence[Window], shape: tuple[int, ...]) -> Slab | None:
        columns = list(zip(*accesses, strict=True))
        for dimension, spans in enumerate(columns):
            if self._is_one_position(spans[0]) and len(set(spans)) == 1:
                hulls = [
                    spans[0] if i == dimension else self._hull(c, shape[i]) for i, c in enumerate(columns)
                ]
                return None if None in hulls else Slab(dimension, tuple(hull for hull in hulls if hull))
        return None

    def _hull(self, spans: Sequence[Span], size: int) -> Span | None:
        """One span that holds them all, unless copying it would cost far more than the loop's work."""
        if len(set(spans)) == 1 and self._is_fixed(spans[0]):
            return spans[0]
        offsets = [span.start - spans[0].start for span in spans]
        gaps = [offset for offset in offsets if isinstance(offset, int)]
        if len(gaps) == len(spans) and all(self._is_fixed(span) and span.step == 1 for span in spans):
            width = max(gap + span.width for gap, span in zip(gaps, spans, strict=True)) - min(gaps)
            hull = Span(spans[0].start + min(gaps), 1, width, False)
            return hull if width <= _WIDEST_MARGIN * sum(span.width for span in spans) else None
        return Span(0, 1, size) if size <= _WIDEST_MARGIN * sum(map(self._coverage, spans)) else None

    def _coverage(self, span: Span) -> float:
        """How many positions one iteration visits, counting its inner loops."""
        inner = [symbol for symbol in terms_of(span.start) if symbol.serial > self.counter.serial]
        ranges = [highest(symbol.index) - lowest(symbol.index) + 1 for symbol in inner if symbol.upper]
        return span.width * max(ranges, default=1)

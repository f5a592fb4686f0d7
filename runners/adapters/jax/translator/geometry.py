"""Where a view's elements lie in its storage: NumPy's basic indexing, on traced integers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, TypeAlias

import jax.numpy as jnp

from pybench.runners.adapters.jax.translator import affine
from pybench.runners.adapters.jax.translator.affine import Affine, Index, emit, highest, lowest
from pybench.runners.adapters.jax.translator.tracing import Source, Untranslatable, fix_arguments
from pybench.runners.compiler.analyses.subscripts import slice_ends


@dataclass(frozen=True)
class Span:
    """`width` positions along one dimension. Unless `inside`, some may not exist, and read as rubbish."""

    start: Index
    step: Index
    width: int
    inside: bool = True

    def positions(self) -> Any:
        return emit(self.start) + emit(self.step) * jnp.arange(self.width)


@dataclass(frozen=True)
class Varying:
    """A length known only at run time. The elements are padded to `limit`, `lead` of it in front.

    The lead keeps `A[k:]` where it lies in `A`, so that reading and writing it shifts nothing.
    """

    length: Affine
    limit: int
    lead: Index = 0

    @property
    def may_be_short(self) -> bool:
        """It may be far below its limit every time, unlike the side of a triangle."""
        sources = {source for source, _ in affine.index_origins(self.length)}
        return bool(sources - {Source.INDEX}) or affine.has_quotient(self.length)


Extent: TypeAlias = int | Varying
Window: TypeAlias = Sequence[Span]


def length_of(extent: Extent) -> Index:
    return extent if isinstance(extent, int) else extent.length


def limit_of(extent: Extent) -> int:
    return extent if isinstance(extent, int) else extent.limit


def window_of(shape: Sequence[Extent]) -> list[Span]:
    """The spans that cover an array of this shape."""
    return [Span(0, 1, e) if isinstance(e, int) else Span(-e.lead, 1, e.limit, False) for e in shape]


def packed_window_of(shape: Sequence[Extent]) -> list[Span]:
    """As `window_of`, with all the padding at the end."""
    return [replace(span, start=0) for span in window_of(shape)]


def widths_of(window: Window) -> tuple[int, ...]:
    return tuple(span.width for span in window)


def validity(shape: Sequence[Extent], window: Window) -> Any:
    """A mask of the window's real elements, or None if it has no padding."""
    masks = []
    for axis, (extent, span) in enumerate(zip(shape, window, strict=True)):
        if isinstance(extent, Varying):
            positions = span.positions().reshape(-1, *[1] * (len(shape) - axis - 1))
            below = positions < emit(extent.length)
            masks.append(below if lowest(span.start) >= 0 else below & (positions >= 0))
    return reduce(jnp.logical_and, masks) if masks else None


def broadcast(*shapes: Sequence[Extent]) -> tuple[Extent, ...]:
    """A varying length is taken to equal the lengths it meets, as NumPy would otherwise have raised."""
    result = []
    for axis in range(-max(map(len, shapes), default=0), 0):
        extents = [shape[axis] for shape in shapes if len(shape) >= -axis and shape[axis] != 1]
        fixed = {extent for extent in extents if isinstance(extent, int)}
        if len(fixed) > 1:
            raise Untranslatable(f"lengths {sorted(fixed)} do not broadcast. Check the shapes on every path")
        result.append(fixed.pop() if fixed else extents[0] if extents else 1)
    return tuple(result)


@dataclass(frozen=True)
class Axis:
    dimension: int | None
    """The storage's dimension that it runs along. None for `np.newaxis`."""
    step: Index
    extent: Extent


NEW_AXIS = Axis(None, 1, 1)


@dataclass(frozen=True)
class View:
    origin: tuple[Index, ...]
    axes: tuple[Axis, ...]

    @staticmethod
    def of(shape: Sequence[Extent]) -> "View":
        return View((0,) * len(shape), tuple(Axis(i, 1, extent) for i, extent in enumerate(shape)))

    @property
    def shape(self) -> tuple[Extent, ...]:
        return tuple(axis.extent for axis in self.axes)

    def select(self, key: Sequence[Index | slice | None]) -> "View":
        """Index with one item for each axis, and None for each new one."""
        origin, axes, remaining = list(self.origin), [], iter(self.axes)
        for item in key:
            if item is None:
                axes.append(NEW_AXIS)
                continue
            axis = next(remaining)
            base = 0 if axis.dimension is None else origin[axis.dimension]
            if isinstance(item, slice):
                first, sliced = _slice(axis, base, item)
                axes.append(sliced)
            else:
                first = affine.from_the_end(item, length_of(axis.extent))
            if axis.dimension is not None:
                origin[axis.dimension] = base + first * axis.step
        return View(tuple(origin), tuple(axes))

    def rearranged(self, order: Sequence[int | None]) -> "View":
        """Axes in another order. None adds one of length 1, and those of length 1 may be left out."""
        return View(self.origin, tuple(NEW_AXIS if i is None else self.axes[i] for i in order))

    def spans(self, window: Window) -> list[Span]:
        """The window, in the storage's coordinates."""
        spans = [Span(start, 1, 1) for start in self.origin]
        for axis, span in zip(self.axes, window, strict=True):
            if axis.dimension is not None:
                start = self.origin[axis.dimension] + span.start * axis.step
                step = 1 if span.width == 1 else span.step * axis.step
                spans[axis.dimension] = Span(start, step, span.width, span.inside)
        return spans

    def from_storage(self, block: Any, window: Window) -> Any:
        used = [axis.dimension for axis in self.axes if axis.dimension is not None]
        if used != sorted(used):
            block = block.transpose(used + [d for d in range(len(self.origin)) if d not in used])
        pairs = zip(self.axes, window, strict=True)
        block = block.reshape([1 if axis.dimension is None else span.width for axis, span in pairs])
        return block if block.shape == widths_of(window) else jnp.broadcast_to(block, widths_of(window))

    def to_storage(self, block: Any, spans: Window) -> Any:
        order = sorted(range(len(self.axes)), key=lambda i: self.axes[i].dimension or 0)
        return (block if order == sorted(order) else block.transpose(order)).reshape(widths_of(spans))


def _slice(axis: Axis, base: Index, item: slice) -> tuple[Index, Axis]:
    """The first position of the slice along `axis`, and the axis that it leaves."""
    if item == slice(None):
        return 0, axis
    length = length_of(axis.extent)
    step: Index = 1 if item.step is None else item.step
    backwards = highest(step) < 0  # a traced step of unknown sign is a stride, such as a sieve's

    def clip(end: Index, low: Index, high: Index) -> Index:
        return affine.minimum(affine.maximum(affine.from_the_end(end, length), low), high)

    start, stop = slice_ends(item, length, backwards, clip)
    count = affine.maximum(affine.count_of(start, stop, step), 0)
    stride = axis.step * step
    if isinstance(count, int):
        return start, Axis(axis.dimension, stride, count)
    fix_arguments(affine.index_origins(count))
    longest = min(highest(count), limit_of(axis.extent))
    if item.start is not None and item.stop is not None and lowest(item.start) >= 0 <= lowest(item.stop):
        longest = min(longest, highest(item.start - item.stop if backwards else item.stop - item.start))
    extent = Varying(count, max(int(longest), 1))
    if stride in (1, -1):
        first, end = (base + start * axis.step) * stride, (base + stop * axis.step) * stride
        reach = highest(end) - lowest(first)
        if math.isfinite(reach) and 0 < reach <= 2 * longest:
            extent = Varying(count, int(reach), first - int(lowest(first)))
    return start, Axis(axis.dimension, stride, extent)

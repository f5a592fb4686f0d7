"""Reads and writes a block of spans in a JAX array, by the cheapest operation that is safe."""

import ast
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from pybench.runners.adapters.jax.translator.affine import (
    Index,
    emit,
    highest,
    lowest,
    maximum,
    minimum,
    remainder,
    up_to,
)
from pybench.runners.adapters.jax.translator.geometry import Span, Varying, Window, widths_of, window_of
from pybench.runners.adapters.jax.translator.in_place import one_of
from pybench.runners.adapters.jax.translator.tracing import current

_WIDEST_INTERLEAVE = 4  # beyond this step, rewriting the gaps costs more than a scatter
_BUCKET_RATIO = 8
_STEPS_IN_A_ROW = 16  # XLA keeps a loop's state in memory, which costs more than one step
_LONG_LOOP = 2**13  # steps; a shorter one does not repay the time that unrolling it takes to compile
_MOST = 3 / 4  # of an array
_SMALLEST_SHARED = 2**15  # elements; at 16,000, handing work to a second thread cost more than it saved


def read(data: Any, spans: Window) -> Any:
    if 0 in widths_of(spans) or data.size == 0:
        return np.zeros(widths_of(spans), data.dtype)
    stretches = [_stretch(span, size) for span, size in zip(spans, data.shape, strict=True)]
    covered = [stretch or (0, size) for stretch, size in zip(stretches, data.shape, strict=True)]
    block = _cut(data, [start for start, _ in covered], tuple(size for _, size in covered))
    for dimension, (span, stretch) in enumerate(zip(spans, stretches, strict=True)):
        if stretch is None:
            block = _overhanging(block, dimension, span)
        elif span.step != 1:
            block = _every(block, dimension, span.step)
    return block


def write(data: Any, spans: Window, values: Any, mask: Any = None) -> Any:
    """`data` with `values`, which have the spans' shape, wherever `mask` is true."""
    if 0 in widths_of(spans) or data.size == 0:
        return data
    spans = list(spans)
    for dimension, (span, size) in enumerate(zip(spans, data.shape, strict=True)):
        if span.step == 1 and span.width <= size and _stretch(span, size) is None:
            # It may overhang. Sliding it back inside, and the values with it, is far cheaper than a scatter.
            start = minimum(maximum(span.start, 0), size - span.width)
            slid = Span(start - span.start, 1, span.width, False)
            sources = slid.positions().reshape(-1, *[1] * (len(spans) - dimension - 1))
            is_real = (sources >= 0) & (sources < span.width)
            mask = is_real if mask is None else is_real & _overhanging(mask, dimension, slid)
            values = _overhanging(values, dimension, slid)
            spans[dimension], mask = Span(start, 1, span.width), jnp.broadcast_to(mask, values.shape)
    stretches = [_stretch(span, size) for span, size in zip(spans, data.shape, strict=True)]
    steps = [span.step for span in spans if isinstance(span.step, int)]
    if None in stretches or any(abs(step) > _WIDEST_INTERLEAVE for step in steps):
        return _scatter(data, spans, values, mask)
    for dimension, (span, step) in enumerate(zip(spans, steps, strict=True)):
        is_regular = step > 1 and data.shape[dimension] % step == 0 and isinstance(span.start, int)
        if is_regular and span.inside and values.size * math.prod(map(abs, steps)) >= _MOST * data.size:
            return _write_in_groups(data, spans, dimension, values, mask)
    starts = [stretch[0] for stretch in stretches if stretch]
    if any(step != 1 for step in steps):
        if mask is None and any(abs(step) > 1 for step in steps):
            mask = jnp.ones(values.shape, bool)
        values, mask = _spread(values, steps), None if mask is None else _spread(mask, steps)
    if values.shape == data.shape:
        return values if mask is None else jnp.where(mask, values, data)
    # `+=` reads the memory that it writes, so it is cheapest in place: a whole pass gained nothing on FDTD.
    is_update = isinstance(current().statement, ast.AugAssign)
    if mask is None and covers_most(values, data) and current().decisions.has_threads and not is_update:
        fixed = [start for start in starts if isinstance(start, int)]
        if data.size >= _SMALLEST_SHARED and len(fixed) == len(starts):
            return _rewritten(data, fixed, values)
    corner = [emit(start) for start in starts]
    if mask is not None:
        old = lax.dynamic_slice(data, corner, values.shape, allow_negative_indices=False)
        values = lax.select(mask, values, old)
    return lax.dynamic_update_slice(data, values, corner, allow_negative_indices=False)


def _write_in_groups(data: Any, spans: Window, dimension: int, values: Any, mask: Any) -> Any:
    """Repeats each value across its gap, which XLA vectorises as it does not padding between them."""
    start, step = spans[dimension].start, spans[dimension].step
    assert isinstance(start, int) and isinstance(step, int)
    values = jnp.repeat(values, step, dimension)
    chosen = lax.rem(lax.broadcasted_iota(np.int64, values.shape, dimension), step) == start % step
    groups = [
        *spans[:dimension],
        Span(start - start % step, 1, values.shape[dimension]),
        *spans[dimension + 1 :],
    ]
    return write(data, groups, values, chosen if mask is None else chosen & jnp.repeat(mask, step, dimension))


def covers_most(block: Any, data: Any) -> bool:
    return bool(block.size >= _MOST * data.size)


def _rewritten(data: Any, corner: list[int], values: Any) -> Any:
    """One pass over the whole array, which XLA shares among threads as it never does an update in place."""
    inside: Any = True
    margins = []
    for dimension, (start, width, size) in enumerate(zip(corner, values.shape, data.shape, strict=True)):
        positions = lax.broadcasted_iota(np.int64, data.shape, dimension)
        inside &= (positions >= start) & (positions < start + width)
        margins.append((start, size - start - width, 0))
    return lax.select(inside, lax.pad(values, np.zeros((), data.dtype), margins), data)


def with_enough_width(extent: Varying, work: Callable[[Span], Any], updated: Any = None) -> Any:
    """`work` on a span little wider than the true length, so that a short slice of a long axis is cheap.

    `updated` is the array of which `work` returns a new version, if it does.
    """
    widths = [extent.limit]
    while widths[0] >= 2 * _BUCKET_RATIO:
        widths.insert(0, -(-widths[0] // _BUCKET_RATIO))
    choice = jnp.sum(emit(extent.length) > np.array(widths[:-1], np.int64))
    spans = [*(Span(0, 1, width, False) for width in widths[:-1]), *window_of([extent])]
    if updated is None:
        return lax.switch(choice, [partial(work, span) for span in spans])
    return one_of(choice, dict(enumerate(partial(lambda s: [work(s)], span) for span in spans)), [updated])[0]


def element_loop(count: Index, step: Callable[[Index, Any], Any], state: Any) -> Any:
    """`state = step(position, state)` for each position, where that is only a few instructions."""

    def steps(length: int, number: Any, state: Any) -> Any:
        for offset in range(length):
            state = step(up_to(count - 1, number * length + offset), state)
        return state

    if highest(count) < _LONG_LOOP:
        return lax.fori_loop(np.int64(0), emit(count), partial(steps, 1), state)
    groups = emit(count) // _STEPS_IN_A_ROW
    state = lax.fori_loop(np.int64(0), groups, partial(steps, _STEPS_IN_A_ROW), state)
    return lax.fori_loop(groups * _STEPS_IN_A_ROW, emit(count), partial(steps, 1), state)


def _stretch(span: Span, size: int) -> tuple[Index, int] | None:
    """The start and size of the contiguous stretch that holds the span, if it is sure to lie inside."""
    if not isinstance(span.step, int):
        return None
    reach = (span.width - 1) * abs(span.step) + 1
    start = span.start if span.step > 0 else span.start - reach + 1
    is_proven = lowest(start) >= 0 and highest(start) + reach <= size
    return (start, reach) if is_proven or (span.inside and reach <= size) else None


def _cut(data: Any, starts: list[Index], sizes: tuple[int, ...]) -> Any:
    if sizes == data.shape:
        return data
    fixed = [start for start in starts if isinstance(start, int)]
    ends = [start + size for start, size in zip(fixed, sizes, strict=False)]
    if len(fixed) < len(starts) or min(fixed) < 0 or np.any(np.greater(ends, data.shape)):
        return lax.dynamic_slice(data, [emit(start) for start in starts], sizes, allow_negative_indices=False)
    return data[tuple(map(slice, fixed, ends))] if type(data) is np.ndarray else lax.slice(data, fixed, ends)


def _overhanging(block: Any, dimension: int, span: Span) -> Any:
    size = block.shape[dimension]
    if span.step != 1 or block.ndim > 1 or not _MOST * size <= span.width <= size:
        return jnp.take(block, span.positions(), axis=dimension, mode="clip")
    # Wrapping around makes it a slice, which is vectorised as a gather is not.
    return _cut(jnp.concatenate([block, block]), [remainder(span.start, size)], (span.width,))


def _every(block: Any, dimension: int, step: Any) -> Any:
    if type(block) is np.ndarray:
        return block[(slice(None),) * dimension + (slice(None, None, step),)]
    block = lax.slice_in_dim(block, 0, None, abs(step), dimension)
    return block if step > 0 else lax.rev(block, [dimension])


def _spread(block: Any, steps: list[int]) -> Any:
    block = lax.rev(block, [dimension for dimension, step in enumerate(steps) if step < 0])
    return lax.pad(block, np.zeros((), block.dtype), [(0, 0, abs(step) - 1) for step in steps])


def _scatter(data: Any, spans: Window, values: Any, mask: Any) -> Any:
    grid = list(jnp.ix_(*(span.positions() for span in spans)))
    if mask is not None:
        grid[0] = jnp.where(mask, grid[0], -1)
    return jnp.asarray(data).at[tuple(grid)].set(values, mode="drop", wrap_negative_indices=False)

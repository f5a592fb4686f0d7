"""Indexing by arrays of integers."""

from typing import Any

import jax.numpy as jnp
import numpy as np

from pybench.runners.adapters.jax.translator import blocks, layout
from pybench.runners.adapters.jax.translator.affine import emit
from pybench.runners.adapters.jax.translator.elementwise import (
    assign,
    lazy_array,
    selected,
    shared_mask,
    short_axis,
    unselected,
)
from pybench.runners.adapters.jax.translator.geometry import (
    Span,
    Varying,
    Window,
    broadcast,
    length_of,
    packed_window_of,
    validity,
    widths_of,
    window_of,
)
from pybench.runners.adapters.jax.translator.tracing import Untranslatable
from pybench.runners.adapters.jax.translator.values import (
    Array,
    as_scalar,
    cast,
    data_of,
    dtype_of,
    fetch,
    is_known,
    shape_of,
    wrap,
)


class Gather:
    """The elements of `source` that `indices` pick along some of its axes. Theirs begin at `first`."""

    def __init__(self, source: Array, indices: dict[int, Any], first: int) -> None:
        if any(dtype_of(index).kind not in "iu" for index in indices.values()):
            raise Untranslatable("an index array must hold integers on every path. Use .astype(int)")
        self.source, self.indices = source, indices
        self.index_shape = broadcast(*map(shape_of, indices.values()))
        kept = [extent for axis, extent in enumerate(source.shape) if axis not in indices]
        self.picked = slice(first, first + len(self.index_shape))
        self.shape = (*kept[:first], *self.index_shape, *kept[first:])

    def read(self) -> Any:
        source, indices = self.source, list(self.indices.values())
        if all(map(is_known, [source, *indices])):
            return wrap(np.asarray(source.read()[self._key(list(map(data_of, indices)))]))
        mask = shared_mask(indices, len(self.index_shape)) if self.picked.start == 0 else None
        if mask and not source.varies:
            return selected(mask, self._take(source.read(), list(map(unselected, indices))))
        if any(isinstance(extent, Varying) for extent in self.shape):
            source = source.frozen()
            indices = [index.frozen() if isinstance(index, Array) else index for index in indices]

        def compute(window: Window) -> Any:
            data = source.read(self._source_window(window))
            return self._take(data, self._positions(indices, window))

        result = lazy_array(self.shape, source.dtype, compute, [source, *indices])
        axes = range(len(self.shape))
        layout.keep_in_order(result, sorted(axes, key=lambda axis: axis not in axes[self.picked]))
        return result if self.shape else as_scalar(result)

    def write(self, value: Any, method: str = "set") -> None:
        if isinstance(value, Array) and value.ndim > len(self.shape):
            value = value.rearranged(range(value.ndim - len(self.shape), value.ndim))
        window = window_of(self.shape)
        source_window = self._source_window(window)
        data = jnp.asarray(self.source.read(source_window))

        def scatter(window: Window) -> Any:
            positions = self._positions(list(self.indices.values()), window)
            valid = validity(self.index_shape, window[self.picked])
            if valid is not None:
                positions[0] = jnp.where(valid, positions[0], data.shape[next(iter(self.indices))])
            values = jnp.broadcast_to(cast(fetch(value, window), data.dtype), widths_of(window))
            return getattr(data.at[self._key(positions)], method)(values, mode="drop")

        if short := short_axis(self.index_shape):
            axis = self.picked.start + short[0]
            new = blocks.with_enough_width(
                short[1], lambda s: scatter([*window[:axis], s, *window[axis + 1 :]]), data
            )
        else:
            new = scatter(window)
        shape = [
            Varying(extent.length, extent.limit, -span.start) if isinstance(extent, Varying) else extent
            for extent, span in zip(self.source.shape, source_window, strict=True)
        ]
        assign(self.source, Array.padded(new, shape))

    def _source_window(self, window: Window) -> list[Span]:
        kept = iter([*window[: self.picked.start], *window[self.picked.stop :]])
        whole = packed_window_of(self.source.shape)
        return [span if axis in self.indices else next(kept) for axis, span in enumerate(whole)]

    def _positions(self, indices: list[Any], window: Window) -> list[Any]:
        positions = []
        for axis, index in zip(self.indices, indices, strict=True):
            position = cast(fetch(index, window[self.picked]), np.int64)
            if isinstance(extent := self.source.shape[axis], Varying):
                position = jnp.where(position < 0, position + emit(length_of(extent)), position)
            positions.append(jnp.broadcast_to(position, widths_of(window[self.picked])))
        return positions

    def _key(self, positions: list[Any]) -> tuple[Any, ...]:
        by_axis = dict(zip(self.indices, positions, strict=True))
        key = [by_axis.get(axis, slice(None)) for axis in range(self.source.ndim)]
        if (first := min(self.indices)) != self.picked.start:
            key.insert(first + 1, ...)  # which keeps the indices apart, as the kernel's own key did
        return tuple(key)

    def _take(self, data: Any, positions: list[Any]) -> Any:
        return jnp.asarray(data).at[self._key([cast(p, np.int64) for p in positions])].get(mode="clip")

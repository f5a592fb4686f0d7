"""Applies a function to each element of broadcast operands, and assigns to views."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from pybench.runners.adapters.jax import slow_forms
from pybench.runners.adapters.jax.translator import blocks, layout
from pybench.runners.adapters.jax.translator.affine import Index
from pybench.runners.adapters.jax.translator.geometry import (
    Extent,
    Span,
    Varying,
    View,
    Window,
    broadcast,
    length_of,
    limit_of,
    validity,
    widths_of,
    window_of,
)
from pybench.runners.adapters.jax.translator.storage import Dense, Lazy, Mask, Selection
from pybench.runners.adapters.jax.translator.tracing import current, next_serial
from pybench.runners.adapters.jax.translator.values import (
    Array,
    Scalar,
    as_operand,
    cast,
    data_of,
    dtype_of,
    fetch,
    origins_of,
    shape_of,
    wrap,
)

_COSTLIEST_LAZY_ARRAY = 40  # operations; one is traced again at each use, so long chains are cut


def combine(compute: Callable[..., Any], operands: Sequence[Any], name: Hashable = None) -> Any:
    """`compute` over the operands. Results with the same `name` and operands are known to be equal."""
    operands = [as_operand(operand) for operand in operands]
    shape = broadcast(*map(shape_of, operands))
    if not any(isinstance(extent, Varying) for extent in shape):
        data = compute(*(fetch(operand, window_of(shape)) for operand in operands))
        result = wrap(data, origins_of(*operands))
        if isinstance(result, Array):
            layout.follow(result, operands)
        if name is not None and isinstance(result, Array):
            result.storage.content.key = _number((name, *map(key_of, operands)))
        return result
    if mask := shared_mask(operands, len(shape)):
        return selected(mask, compute(*map(unselected, operands)))
    operands = [operand.frozen() if isinstance(operand, Array) else operand for operand in operands]
    samples = [jax.ShapeDtypeStruct((), dtype_of(operand)) for operand in operands]
    dtype = jax.eval_shape(compute, *samples).dtype
    return lazy_array(shape, dtype, lambda window: compute(*(fetch(o, window) for o in operands)), operands)


def lazy_array(
    shape: Sequence[Extent], dtype: Any, compute: Callable[[Window], Any], operands: Sequence[Any] = ()
) -> Array:
    """The array whose elements in any window are `compute(window)`, which reads only frozen operands."""
    cost = 1 + sum(getattr(o.storage.content, "cost", 0) for o in operands if isinstance(o, Array))
    content = Lazy(tuple(map(limit_of, shape)), dtype, compute, cost)
    if cost > _COSTLIEST_LAZY_ARRAY or not any(isinstance(extent, Varying) for extent in shape):
        return Array.padded(content.read(window_of(shape)), shape)
    return Array.of(content, shape)


def converted(value: Any, dtype: Any) -> Any:
    """A copy with another dtype."""
    return combine(lambda data: cast(data, dtype), [value])


def key_of(value: Any) -> int:
    """A number that is the same only for values that are."""
    if isinstance(value, Array):
        is_derived = value.storage.root is not value.storage
        return _number((next_serial() if is_derived else value.storage.content.key, value.view))
    return _number(value if isinstance(value, Scalar) else repr(value))


def _number(expression: Hashable) -> int:
    expressions = current().expressions
    return expressions.setdefault(expression, -1 - len(expressions))


def selected(mask: Mask, full: Any) -> Array:
    return Array.of(Selection(mask, full), (mask.extent, *full.shape[1:]))


def selection_of(value: Any) -> Selection | None:
    """The content of `x[mask]`, or of a view of it that keeps all the chosen rows in their places."""
    if not isinstance(value, Array) or not isinstance(content := value.storage.content, Selection):
        return None
    keeps_rows = value.view.axes[:1] == View.of([content.mask.extent]).axes and value.view.origin[0] == 0
    return content if keeps_rows and all(isinstance(e, int) for e in value.shape[1:]) else None


def shared_mask(operands: Sequence[Any], ndim: int) -> Mask | None:
    """The mask that chose the first axis of every operand that has one."""
    masks = {}
    for operand in operands:
        shape = shape_of(operand)
        if len(shape) == ndim and (selection := selection_of(operand)):
            masks[selection.mask.key] = selection.mask
        elif any(isinstance(extent, Varying) for extent in shape) or (len(shape) == ndim and shape[0] != 1):
            return None
    return masks.popitem()[1] if len(masks) == 1 else None


def unselected(value: Any) -> Any:
    """The data of an operand of `shared_mask`, with the rows that the mask left out."""
    if selection := selection_of(value):
        window = window_of(value.shape)
        value.storage.snapshot()
        return value.view.from_storage(blocks.read(selection.full, value.view.spans(window)), window)
    return data_of(value)


def assign(target: Array, value: Any) -> None:
    """`target[...] = value`. The value is read in full first, so the two may overlap."""
    value = as_operand(value)
    if isinstance(value, Array) and value.ndim > target.ndim:
        value = value.rearranged(range(value.ndim - target.ndim, value.ndim))
    if target.varies and _replace_whole(target, value):
        return
    window = window_of(target.shape)
    short = short_axis(target.shape)
    if short is None:
        if 0 not in widths_of(window):
            target.storage.write(*_block(target, value, window))
        return
    content = target.frozen().storage.content
    if target.ndim == 1 and not shape_of(value) and target.view.axes[0].step not in (1, -1):
        target.storage.replace(Dense(_filled_one_by_one(target, content.state(), value)))
        return

    def write(span: Span) -> Any:
        return content.written(
            *_block(target, value, [*window[: short[0]], span, *window[short[0] + 1 :]])
        ).state()

    target.storage.replace(Dense(blocks.with_enough_width(short[1], write, content.state())))


def _filled_one_by_one(target: Array, data: Any, value: Any) -> Any:
    """A native loop over the true length, which is several times faster than XLA's scatter."""
    length = length_of(target.shape[0])
    element = jnp.reshape(cast(data_of(value), target.dtype), (1,) * data.ndim)

    def put(position: Index, data: Any) -> Any:
        return blocks.write(data, target.view.spans([Span(position, 1, 1)]), element)

    if data.size >= slow_forms.SMALLEST:
        current().note(slow_forms.STRIDED_FILL)
    return blocks.element_loop(length, put, data)


def short_axis(shape: Sequence[Extent]) -> tuple[int, Varying] | None:
    """The axis whose padding may dwarf its elements, if there is one."""
    axes = [(i, e) for i, e in enumerate(shape) if isinstance(e, Varying) and e.may_be_short and e.limit > 64]
    return max(axes, key=lambda axis: axis[1].limit, default=None)


def _block(target: Array, value: Any, window: Window) -> tuple[Window, Any, Any]:
    target.log_padding()
    spans = target.view.spans(window)

    def arranged(data: Any) -> Any:
        if math.prod(data.shape) == math.prod(widths_of(window)):
            return target.view.to_storage(data.reshape(widths_of(window)), spans)
        return target.view.to_storage(jnp.broadcast_to(data, widths_of(window)), spans)

    mask = validity(target.shape, window)
    return spans, arranged(cast(fetch(value, window), target.dtype)), None if mask is None else arranged(mask)


def _replace_whole(target: Array, value: Any) -> bool:
    """Overwrite a whole `x[mask]` without moving its rows together."""
    selection = selection_of(target)
    if selection is None or target.view != View.of((selection.mask.extent, *selection.shape[1:])):
        return False
    if shared_mask([target, value], target.ndim) is None:
        return False
    full = jnp.broadcast_to(cast(unselected(value), target.dtype), np.shape(selection.full))
    target.storage.replace(Selection(selection.mask, full))
    return True

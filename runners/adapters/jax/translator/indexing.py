"""`array[key]` and `array[key] = value`: views, elements, index arrays and boolean masks."""

import math
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from pybench.runners.adapters.jax.translator import blocks
from pybench.runners.adapters.jax.translator.affine import Index, emit, highest, index_origins, lowest, up_to
from pybench.runners.adapters.jax.translator.assumptions import assume
from pybench.runners.adapters.jax.translator.elementwise import (
    assign,
    combine,
    key_of,
    selected,
    selection_of,
    unselected,
)
from pybench.runners.adapters.jax.translator.gathering import Gather
from pybench.runners.adapters.jax.translator.geometry import (
    Span,
    Varying,
    broadcast,
    length_of,
    limit_of,
    packed_window_of,
)
from pybench.runners.adapters.jax.translator.storage import Mask, Repetition
from pybench.runners.adapters.jax.translator.tracing import Untranslatable, current, fix_arguments
from pybench.runners.adapters.jax.translator.values import (
    Array,
    as_array,
    as_index,
    as_operand,
    cast,
    is_known,
    new_array,
    shape_of,
    wrap,
)
from pybench.runners.compiler.analyses.subscripts import WHOLE, picks, spelt_out


def get_item(array: Array, key: Any) -> Any:
    items = _items(key)
    if (mask := _leading_mask(items)) is not None and not is_known(mask):
        leading = broadcast(array.shape[: mask.ndim], mask.shape)
        data = array.read(packed_window_of([*leading, *array.shape[mask.ndim :]]))
        if not any(isinstance(extent, Varying) for extent in array.shape[mask.ndim :]):
            return selected(mask_of(mask, data.shape), data.reshape(-1, *data.shape[mask.ndim :]))
    target = _locate(array, items)
    if isinstance(target, Gather):
        return target.read()
    return target if target.ndim or any(item is ... for item in items) else wrap(target.read())


def set_item(array: Array, key: Any, value: Any) -> None:
    items, value = _items(key), as_operand(value)
    mask = _leading_mask(items)
    if mask is not None and _write_through_mask(array, mask, value):
        return
    target = _locate(array, items)
    if isinstance(target, Gather):
        target.write(value)
    else:
        assign(target, value)


def update_at(array: Array, key: Any, value: Any, method: str) -> None:
    """`np.add.at` and its kin, in which a repeated index counts every time."""
    items = [item if _is_basic(item) and not picks(item) else as_array(item) for item in _items(key)]
    if not any(isinstance(item, Array) for item in items):
        array, items = array.rearranged([None, *range(array.ndim)]), [as_array(0), *items]
    target = _locate(array, items)
    assert isinstance(target, Gather)
    target.write(as_operand(value), method)


def nonzero(condition: Array) -> tuple[Array, ...]:
    if is_known(condition):
        return tuple(map(new_array, np.nonzero(condition.read())))
    shape = tuple(map(limit_of, condition.shape))
    mask = mask_of(condition, shape)
    return tuple(selected(mask, grid.ravel()) for grid in jnp.indices(shape, np.int64))


def mask_of(condition: Array, padded_shape: tuple[int, ...]) -> Mask:
    """The mask that `condition` makes over the leading axes of data of this shape."""
    pairs = zip(condition.shape, padded_shape, strict=False)
    shape = [limit if isinstance(extent, int) else Varying(extent.length, limit) for extent, limit in pairs]
    chosen = jnp.ravel(cast(condition.filled(0, shape), bool))
    size = len(chosen)
    current().events.append(Repetition(None))
    index_type = np.int32 if size < 2**31 else np.int64

    def keep(position: Index, state: tuple[Any, Any]) -> tuple[Any, Any]:
        count, positions = state
        place = cast(emit(position), index_type).reshape(1)
        positions = lax.dynamic_update_slice(positions, place, [count], allow_negative_indices=False)
        return count + blocks.read(chosen, [Span(position, 1, 1)])[0], positions

    # A native loop over the true length is many times as fast as a running total and a scatter.
    end = length_of(condition.shape[0]) * math.prod(padded_shape[1 : condition.ndim])
    positions = jnp.zeros(size, index_type)
    positions = blocks.element_loop(end, keep, (np.int64(0), positions))[1] if size else positions
    count = up_to(size, jnp.sum(chosen, dtype=index_type))
    return Mask(key_of(condition), chosen, positions, Varying(count, size))


def _items(key: Any) -> list[Any]:
    items = key if isinstance(key, tuple) else (key,)
    if any(isinstance(item, bool | np.bool_ | str) for item in items):
        raise Untranslatable("an index must be integers, slices or a mask. Use separate arrays, or np.where")
    return [
        as_array(item, np.int64 if item in ([], ()) else None) if not _is_basic(item) else item
        for item in items
    ]


def _is_basic(item: Any) -> bool:
    return not isinstance(item, Array | list | tuple | range) and not hasattr(item, "to_array")


def _is_mask(item: Any) -> bool:
    return isinstance(item, Array) and item.dtype == bool


def _leading_mask(items: list[Any]) -> Array | None:
    is_alone = bool(items) and _is_mask(items[0]) and all(item is ... or item == WHOLE for item in items[1:])
    return items[0] if is_alone else None


def _write_through_mask(array: Array, mask: Array, value: Any) -> bool:
    """Write with a select, where the values need not be moved to their places."""
    trailing, shape = array.ndim - mask.ndim, shape_of(value)
    selection, is_fixed = selection_of(value), not array.varies and not mask.varies
    if selection and selection.mask.key == key_of(mask) and len(shape) == trailing + 1 and is_fixed:
        value = new_array(unselected(value).reshape(*mask.fixed_shape, *shape[1:]))
    elif len(shape) > trailing and shape[0] != 1:
        return False
    chosen, dtype = mask.rearranged([*range(mask.ndim), *[None] * trailing]), array.dtype
    assign(array, combine(lambda old, m, new: jnp.where(m, cast(new, dtype), old), [array, chosen, value]))
    return True


def _locate(array: Array, items: list[Any]) -> Array | Gather:
    parts = [part for item in items for part in (nonzero(item) if _is_mask(item) else [item])]
    try:
        items, first_picked = spelt_out(parts, array.ndim)
    except IndexError as error:
        raise Untranslatable(f"{error} on some path") from error
    if not any(isinstance(item, Array) for item in items):
        return Array(array.storage, array.view.select([_basic(item) for item in items]))
    view = array.view.select([WHOLE if picks(item) else _basic(item) for item in items])
    indices = {axis: item for axis, item in enumerate(items) if picks(item)}
    return Gather(Array(array.storage, view), indices, first_picked)


def _basic(item: Any) -> Any:
    if isinstance(item, slice):
        step = 1 if item.step is None else as_index(item.step)
        fix_arguments(index_origins(step))
        if lowest(step) < 0 <= highest(step):
            assume(emit(step) >= 0, "a computed step must be positive. Reverse with [::-1] first")
        return slice(
            *(None if part is None else as_index(part) for part in (item.start, item.stop, item.step))
        )
    return None if item is None else as_index(item)

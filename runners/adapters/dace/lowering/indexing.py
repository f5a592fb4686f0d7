"""Reads and writes through subscripts: slices, index arrays and masks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.elementwise import as_array, assign, unwrapped
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.ir import BOOL, INDEX, Shape
from pybench.runners.adapters.dace.lowering.memory import allocate, copy_of, fill, reads_from, writable
from pybench.runners.adapters.dace.lowering.sizes import as_size, broadcast_shapes, from_start, slice_along
from pybench.runners.adapters.dace.lowering.values import (
    Array,
    Index,
    LazyArray,
    Scalar,
    Value,
    View,
    as_scalar,
    cast,
    is_number,
)
from pybench.runners.adapters.dace.lowering.views import (
    Axis,
    arranged,
    broadcast_to,
    remap,
    stretched,
    window,
)
from pybench.runners.compiler.analyses.polynomial import ONE, ZERO, Poly
from pybench.runners.compiler.analyses.subscripts import WHOLE, picks, spelt_out


@dataclass(frozen=True)
class _Picks:
    """What index arrays pick from `base`."""

    base: Array
    shape: Shape
    locate: Callable[[Index], Index]


def read(b: Builder, array: Array, key: Value) -> Value:
    entries = _entries(b, key)
    found = _resolve(b, array, entries)
    if isinstance(found, Array):
        return found if any(entry is ... for entry in entries) else unwrapped(found)
    picked = LazyArray(found.shape, array.dtype, lambda index: found.base.at(found.locate(index)))
    mask = _whole_mask(array, entries)
    return replace(picked, masked=(mask, array)) if mask else picked


def write(b: Builder, target: Array, key: Value, value: Value) -> None:
    entries = _entries(b, key)
    mask = _whole_mask(target, entries)
    selection = getattr(value, "masked", None)
    if mask and (is_number(value) or (selection and selection[0] == mask)):
        write_where(b, target, mask, selection[1] if selection else value)
    elif any(isinstance(entry, Array) for entry in entries):
        scatter(b, target, tuple(entries), value, lambda _, new: new)
    else:
        assign(b, _resolve(b, target, entries), value)


def write_where(b: Builder, target: Array, mask: Array, value: Value) -> None:
    view = writable(b, target)
    test, new = (broadcast_to(b, x, view.shape) for x in (mask, as_array(b, value, view.dtype)))
    fill(b, view, LazyArray(view.shape, view.dtype, lambda i: ir.Select(test.at(i), new.at(i), view.at(i))))


def scatter(b: Builder, target: Array, key: Value, value: Value, merge: Callable[..., Scalar]) -> None:
    """In order, since an index may repeat. `merge` takes the old element and the new one."""
    if not isinstance(target, View):
        writable(b, target)
    assert isinstance(target, View)

    def protected(array: Array) -> Array:
        return copy_of(b, array) if reads_from(b, array, target.storage) else array

    found = _resolve(b, target, [protected(e) if isinstance(e, Array) else e for e in _entries(b, key)])
    picked = found if isinstance(found, _Picks) else _Picks(found, found.shape, lambda index: index)
    source = broadcast_to(b, protected(as_array(b, value)), picked.shape)
    view = writable(b, picked.base)
    with b.in_order(picked.shape) as index:
        place = view.at(picked.locate(index))
        merged = merge(Scalar(place, view.dtype), Scalar(source.at(index), source.dtype))
        b.emit(ir.Store(place, cast(merged, view.dtype)))


def nonzero(b: Builder, array: Array) -> tuple[Array, ...]:
    # Room for one more, so that the search can write without a branch.
    positions = tuple(allocate(b, (array.size + 1,), INDEX) for _ in array.shape)
    count = b.assigned(ZERO, INDEX)
    with b.in_order(array.shape) as index:
        for along, position in zip(positions, index, strict=True):
            b.emit(ir.Store(along.at((Poly.of(count),)), position))
        is_true = ir.call("int64", cast(Scalar(array.at(index), array.dtype), BOOL))
        b.emit(ir.Assign(count, ir.call("add", Poly.of(count), is_true)))
    b.facts.bound(count, ZERO, array.size)
    return tuple(window(along, 0, ZERO, Poly.of(count)) for along in positions)


def _true_positions(b: Builder, mask: Array) -> tuple[Array, ...]:
    if not isinstance(mask, View):
        return nonzero(b, mask)
    if mask not in b.true_positions:
        b.true_positions[mask] = nonzero(b, mask)
    return b.true_positions[mask]


def _entries(b: Builder, key: Value) -> list[Value]:
    def entry(item: Value) -> Value:
        if not picks(item):
            return item
        if is_number(item) and as_scalar(item).dtype == BOOL:
            raise Inexpressible("a single bool is not lowered as an index. Use int(), or an if")
        return item if is_number(item) else unwrapped(as_array(b, item))

    return [entry(item) for item in (key if isinstance(key, tuple) else (key,))]


def _is_mask(entry: Value) -> bool:
    return isinstance(entry, Array) and entry.dtype == BOOL


def _whole_mask(array: Array, entries: list[Value]) -> Array | None:
    return (
        entries[0] if len(entries) == 1 and _is_mask(entries[0]) and entries[0].ndim == array.ndim else None
    )


def _resolve(b: Builder, array: Array, given: list[Value]) -> Array | _Picks:
    entries = [part for e in given for part in (_true_positions(b, e) if _is_mask(e) else [e])]
    try:
        parts, first_picked = spelt_out(entries, array.ndim)
    except IndexError as error:
        raise Inexpressible(f"{error}. Check the shapes") from error
    axes: list[Axis] = []
    start: list[Poly] = []
    arrays: dict[int, Array] = {}
    for part in parts:
        old = len(start)
        if part is None:
            axes.append((ONE, {}))
        elif is_number(part):
            start.append(from_start(b, as_size(b, part), array.shape[old]))
        else:
            if isinstance(part, Array):
                arrays[len(axes)], part = part, WHOLE
            first, length, step = slice_along(b, part, array.shape[old])
            axes.append((length, {old: step}))
            start.append(first)
    base = remap(array, axes, tuple(start))
    return _picks(b, base, arrays, first_picked) if arrays else base


def _picks(b: Builder, base: Array, arrays: dict[int, Array], place: int) -> _Picks:
    picked = broadcast_shapes(b, *(array.shape for array in arrays.values()))
    indices = [stretched(b, array, picked) for array in arrays.values()]
    others = [axis for axis in range(base.ndim) if axis not in arrays]
    base = arranged(base, [*arrays, *others])
    rest, end = base.shape[len(arrays) :], place + len(picked)

    def position(index: Index, array: Array, extent: Poly) -> ir.Expr:
        value = cast(Scalar(array.at(index[place:end]), array.dtype), INDEX)
        is_natural = array.dtype.kind == "u" or (isinstance(value, Poly) and b.facts.at_least(value, 0))
        return value if is_natural else ir.call("wrap", value, extent)

    def locate(index: Index) -> Index:
        return (*map(partial(position, index), indices, base.shape), *index[:place], *index[end:])

    return _Picks(base, (*rest[:place], *picked, *rest[place:]), locate)

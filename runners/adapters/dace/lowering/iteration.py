"""What a `for` loop, an unpacking or a built-in such as `sum` finds in an iterable."""

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.elementwise import row, unwrapped
from pybench.runners.adapters.dace.lowering.errors import Inexpressible, NotConstant
from pybench.runners.adapters.dace.lowering.lists import FixedList, ItemType, StoredList
from pybench.runners.adapters.dace.lowering.memory import in_memory, settle
from pybench.runners.adapters.dace.lowering.sizes import as_size, fixed, integer, steps_within
from pybench.runners.adapters.dace.lowering.values import Array, Counted, Scalar, Value, describe
from pybench.runners.compiler.analyses.polynomial import ONE, ZERO, Poly

LONGEST_UNROLLING = 64


def counted_range(b: Builder, start: Value, stop: Value, step: Value) -> Counted:
    first, last, stride = (as_size(b, value) for value in (start, stop, step))
    keeps_index = stride == ONE and b.facts.at_least(first, 0)
    count = steps_within(b, last - first, stride)
    return Counted(count, lambda k: integer(b, first + k * stride), first if keeps_index else ZERO)


def iterate(b: Builder, value: Value) -> list[Value] | Counted:
    if isinstance(value, Counted):
        return value
    if isinstance(value, range):
        return counted_range(b, value.start, value.stop, value.step)
    if isinstance(value, tuple | list | dict | str | frozenset):
        return list(value)
    if isinstance(value, StoredList):
        return stored_items(b, value)
    if isinstance(value, Array) and value.ndim:
        stored = in_memory(b, value)
        return Counted(stored.shape[0], lambda k: unwrapped(row(stored, k)))
    raise Inexpressible(f"{describe(value)} cannot be iterated. Loop over a range, a tuple or an array")


def stored_items(b: Builder, source: StoredList) -> Counted:
    columns, fields = source.columns(b), source.item.fields

    def item(k: Poly) -> Value:
        parts = tuple(map(_as_item, fields or [source.item], (unwrapped(row(x, k)) for x in columns)))
        return parts if fields else parts[0]

    return Counted(columns[0].shape[0], item)


def _as_item(kind: ItemType, element: Value) -> Value:
    """A list of Python numbers gives Python numbers back."""
    return Scalar(element.expr, element.dtype, kind.weak) if isinstance(element, Scalar) else element


def extend(b: Builder, target: FixedList | StoredList, iterable: Value) -> None:
    items = iterate(b, iterable)
    if isinstance(target, FixedList):
        count = len(items) if isinstance(items, list) else b.facts.known(items.count)
        if isinstance(items, Counted) and (count is None or count > LONGEST_UNROLLING):
            target.require_changeable(b, items.item(ZERO), anywhere=True)
        new = [settle(b, item) for item in items_of(b, items)]
        target.require_changeable(b, *new)
        target.extend(new)
    elif isinstance(items, list):
        for item in items:
            target.append(b, item)
    else:
        counter = b.counter(ZERO, items.count)
        with b.into([]) as body:
            target.append(b, items.item(Poly.of(counter)))
        b.emit(ir.For(counter, ZERO, items.count, body))


def stored_like(b: Builder, model: StoredList, *iterables: Value) -> StoredList:
    """A new list of the items of `iterables`."""
    made = StoredList(b, model.site, model.item)
    for iterable in iterables:
        extend(b, made, iterable)
    return made


def items_of(b: Builder, value: Value) -> list[Value]:
    """One by one, so their number must be known, and small."""
    items = iterate(b, value)
    if isinstance(items, list):
        return items
    count = fixed(b, items.count, "the number of items")
    if count > LONGEST_UNROLLING:
        raise NotConstant(f"{count} items are too many to take one by one. Use an array")
    return [items.item(Poly.of(position)) for position in range(count)]

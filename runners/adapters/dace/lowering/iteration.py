"""What a `for` loop, an unpacking or a built-in such as `sum` finds in an iterable."""

from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.elementwise import row, unwrapped
from pybench.runners.adapters.dace.lowering.errors import Inexpressible, NotConstant
from pybench.runners.adapters.dace.lowering.lists import StoredList
from pybench.runners.adapters.dace.lowering.memory import in_memory
from pybench.runners.adapters.dace.lowering.polynomial import ONE, ZERO, Poly
from pybench.runners.adapters.dace.lowering.sizes import as_size, fixed, integer, steps_within
from pybench.runners.adapters.dace.lowering.values import Array, Counted, Scalar, Value, describe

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
    if isinstance(value, tuple | list | dict | str):
        return list(value)
    if isinstance(value, StoredList):
        rows = value.view(b)
        return Counted(rows.shape[0], lambda k: as_item(value, unwrapped(row(rows, k))))
    if isinstance(value, Array) and value.ndim:
        stored = in_memory(b, value)
        return Counted(stored.shape[0], lambda k: unwrapped(row(stored, k)))
    raise Inexpressible(f"{describe(value)} cannot be iterated. Loop over a range, a tuple or an array")


def as_item(source: StoredList, element: Value) -> Value:
    """A list of Python numbers gives Python numbers back."""
    return Scalar(element.expr, element.dtype, source.item.weak) if isinstance(element, Scalar) else element


def items_of(b: Builder, value: Value) -> list[Value]:
    """One by one, so their number must be known, and small."""
    items = iterate(b, value)
    if isinstance(items, list):
        return items
    count = fixed(b, items.count, "the number of items")
    if count > LONGEST_UNROLLING:
        raise NotConstant(f"{count} items are too many to take one by one. Use an array")
    return [items.item(Poly.of(position)) for position in range(count)]

"""Python lists and dicts. Most exist only while compiling, and a list that a loop changes is an array."""

import ast
from dataclasses import dataclass

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.errors import Inexpressible, NotConstant
from pybench.runners.adapters.dace.lowering.ir import INDEX, DType
from pybench.runners.adapters.dace.lowering.memory import fill, workspace
from pybench.runners.adapters.dace.lowering.polynomial import ZERO, Poly
from pybench.runners.adapters.dace.lowering.scalars import common_type
from pybench.runners.adapters.dace.lowering.values import (
    Array,
    Formula,
    Scalar,
    Value,
    View,
    as_scalar,
    flat_view,
    is_number,
)

Site = tuple[int, int, int]
"""Where in the source a list is made."""


@dataclass(frozen=True)
class ItemType:
    dtype: DType
    weak: bool
    shape: tuple[int, ...]


class ListChanges(NotConstant):
    """Lowering can start again, with the list made at `site` kept in memory."""

    def __init__(self, site: Site, item: ItemType) -> None:
        super().__init__("a list cannot change like this in a loop or branch. Allocate an array, and fill it")
        self.site, self.item = site, item


class FixedList(list[Value]):
    site: Site | None = None
    depth = 0
    """Of the control flow in which it was made. It can change at that depth only."""

    def require_changeable(self, b: Builder, *new: Value, anywhere: bool = False) -> None:
        if b.depth == self.depth and not anywhere:
            return
        if self.site and (item := item_type(b, [*self, *new])):
            raise ListChanges(self.site, item)
        raise NotConstant(
            "a list cannot change like this in a loop or branch. Allocate an array, and fill it"
        )


class FixedDict(dict[Value, Value]):
    depth = 0


def fixed_list(b: Builder, items: list[Value], site: Site | None = None) -> FixedList:
    made = FixedList(items)
    made.site, made.depth = site, b.depth
    return made


def site_of(node: ast.expr) -> Site:
    return (node.lineno, node.col_offset, node.end_col_offset or 0)


def item_type(b: Builder, items: list[Value]) -> ItemType | None:
    """None unless all the items could be rows of one array."""
    if not items or not all(is_number(item) or isinstance(item, Array) for item in items):
        return None
    shapes = {tuple(map(b.facts.known, getattr(item, "shape", ()))) for item in items}
    shape = shapes.pop()
    if shapes or None in shape:
        return None
    numbers = [Scalar(ZERO, item.dtype) if isinstance(item, Array) else as_scalar(item) for item in items]
    return ItemType(*common_type(*numbers), tuple(extent or 0 for extent in shape))


class StoredList:
    """Its items are the rows of an array, and its length is a variable."""

    def __init__(self, b: Builder, site: Site, item: ItemType) -> None:
        b.note("list kept as an array")
        self.site, self.item = site, item
        self._row = tuple(b.facts.symbol(extent, (site, axis)) for axis, extent in enumerate(item.shape))
        self._buffer = workspace(b, item.dtype)
        self._length = b.assigned(ZERO, INDEX)

    def view(self, b: Builder) -> View:
        return flat_view(self._buffer, (b.hold_index(Poly.of(self._length), ZERO), *self._row))

    def admit(self, b: Builder, value: Value) -> None:
        """Make sure that keeping a copy of `value` is as good as keeping the value itself."""
        found = item_type(b, [value])
        if found is None or found.shape != self.item.shape:
            raise Inexpressible("the items of a list that a loop fills must have one shape. Pad them")
        dtype, weak = common_type(*(Scalar(ZERO, kind.dtype, kind.weak) for kind in (self.item, found)))
        if (dtype, weak) != (self.item.dtype, self.item.weak):
            raise ListChanges(self.site, ItemType(dtype, weak, found.shape))
        for buffer in value.storage.buffers if isinstance(value, View) else ():
            reason = "an array changes after it was put in a list. Append a copy"
            if b.loop_starts and buffer.birth <= b.loop_starts[-1] and buffer in b.written:
                raise Inexpressible(reason)
            buffer.read_only_because = reason

    def append(self, b: Builder, value: Value, times: Poly | None = None) -> None:
        self.admit(b, value)
        length = b.hold_index(Poly.of(self._length), ZERO)
        shape = (times or Poly.of(1), *self._row)
        rows = flat_view(self._buffer, shape, length * ir.dense_strides(shape)[0])
        if isinstance(value, Array):
            fill(b, rows, Formula(shape, value.dtype, lambda index: value.at(index[1:])))
        else:
            scalar = as_scalar(value)
            fill(b, rows, Formula(shape, scalar.dtype, lambda _: scalar.expr))
        b.emit(ir.Assign(self._length, length + shape[0]))

    def drop_last(self, b: Builder) -> None:
        b.emit(ir.Assign(self._length, Poly.of(self._length) - 1))


def new_list(b: Builder, items: list[Value], site: Site | None, stored: dict[Site, ItemType] | None) -> Value:
    if not stored or site is None or site not in stored:
        return fixed_list(b, items, site)
    made = StoredList(b, site, stored[site])
    for item in items:
        made.append(b, item)
    return made

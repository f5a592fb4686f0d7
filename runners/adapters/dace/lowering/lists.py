"""Python lists and dicts. Most exist only while compiling, and a list that a loop changes is an array."""

import ast
from dataclasses import dataclass

import numpy as np

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.errors import Inexpressible, NotConstant
from pybench.runners.adapters.dace.lowering.ir import INDEX, DType
from pybench.runners.adapters.dace.lowering.memory import fill, workspace
from pybench.runners.adapters.dace.lowering.scalars import common_type
from pybench.runners.adapters.dace.lowering.values import (
    Array,
    Index,
    LazyArray,
    Scalar,
    Value,
    View,
    as_scalar,
    cast,
    flat_view,
    is_number,
)
from pybench.runners.compiler.analyses.polynomial import ONE, ZERO, Poly

Site = tuple[int, int, int]
"""Where in the source a list is made."""


@dataclass(frozen=True)
class ItemType:
    dtype: DType
    weak: bool
    shape: tuple[int, ...]
    fields: tuple["ItemType", ...] = ()
    """If the items are tuples of numbers."""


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


def fixed_dict(b: Builder, items: dict[Value, Value]) -> FixedDict:
    made = FixedDict(items)
    made.depth = b.depth
    return made


def site_of(node: ast.expr) -> Site:
    return (node.lineno, node.col_offset, node.end_col_offset or 0)


def item_type(b: Builder, items: list[Value]) -> ItemType | None:
    """None unless all the items could be rows of one array."""
    if items and all(type(x) is tuple and x and all(map(is_number, x)) for x in items):
        if len(set(map(len, items))) > 1:
            return None
        columns = zip(*items, strict=True)
        return _of_tuples([ItemType(*common_type(*map(as_scalar, column)), ()) for column in columns])
    if not items or not all(is_number(item) or isinstance(item, Array) for item in items):
        return None
    shapes = {tuple(map(b.facts.known, getattr(item, "shape", ()))) for item in items}
    shape = shapes.pop()
    if shapes or None in shape:
        return None
    numbers = [Scalar(ZERO, item.dtype) if isinstance(item, Array) else as_scalar(item) for item in items]
    return ItemType(*common_type(*numbers), tuple(extent or 0 for extent in shape))


def _of_tuples(fields: list[ItemType]) -> ItemType:
    return ItemType(np.result_type(*(field.dtype for field in fields)), False, (len(fields),), tuple(fields))


def _widened(old: ItemType, new: ItemType) -> ItemType:
    if old.fields:
        return _of_tuples(list(map(_widened, old.fields, new.fields)))
    return ItemType(*common_type(*(Scalar(ZERO, kind.dtype, kind.weak) for kind in (old, new))), old.shape)


class StoredList:
    """Its items are the rows of an array, between two variables. Tuples have an array for each position."""

    def __init__(self, b: Builder, site: Site, item: ItemType) -> None:
        b.note("list kept as an array")
        self.site, self.item = site, item
        self.resizes = 0
        """How many statements that change its length have been lowered."""
        shape = () if item.fields else item.shape
        self._row = tuple(b.facts.symbol(extent, (site, axis)) for axis, extent in enumerate(shape))
        self._buffers = [workspace(b, kind.dtype) for kind in item.fields or [item]]
        self._start, self._end = b.assigned(ZERO, INDEX), b.assigned(ZERO, INDEX)

    def columns(self, b: Builder) -> list[View]:
        start = b.hold_index(Poly.of(self._start), ZERO)
        return self._rows(start, b.hold_index(Poly.of(self._end) - start, ZERO))

    def as_array(self, b: Builder) -> Array:
        columns, dtype = self.columns(b), self.item.dtype
        if not self.item.fields:
            return columns[0]

        def element(index: Index) -> ir.Expr:
            chosen, *others = (cast(Scalar(x.at(index[:1]), x.dtype), dtype) for x in columns)
            for position, other in enumerate(others, 1):
                chosen = ir.Select(ir.call("equal", index[1], Poly.of(position)), other, chosen)
            return chosen

        return LazyArray((columns[0].shape[0], Poly.of(len(columns))), dtype, element)

    def admit(self, b: Builder, value: Value) -> None:
        """Make sure that keeping a copy of `value` is as good as keeping the value itself."""
        found = item_type(b, [value])
        if found is None or (found.shape, len(found.fields)) != (self.item.shape, len(self.item.fields)):
            raise Inexpressible("the items of a list that a loop fills must have one shape. Pad them")
        if (wider := _widened(self.item, found)) != self.item:
            raise ListChanges(self.site, wider)
        for buffer in value.storage.buffers if isinstance(value, View) else ():
            reason = "an array changes after it was put in a list. Append a copy"
            if b.loop_starts and buffer.birth <= b.loop_starts[-1] and buffer in b.written:
                raise Inexpressible(reason)
            buffer.read_only_because = reason

    def append(self, b: Builder, value: Value, times: Poly = ONE) -> None:
        self.admit(b, value)
        end = b.hold_index(Poly.of(self._end), ZERO)
        for rows, part in zip(self._rows(end, times), value if self.item.fields else [value], strict=True):
            fill(b, rows, _repeated(part, rows.shape))
        self._move(b, self._end, times)

    def drop_first(self, b: Builder) -> None:
        self._move(b, self._start, ONE)

    def drop_last(self, b: Builder) -> None:
        self._move(b, self._end, -ONE)

    def _move(self, b: Builder, limit: str, distance: Poly) -> None:
        self.resizes += 1
        b.emit(ir.Assign(limit, Poly.of(limit) + distance))

    def _rows(self, start: Poly, count: Poly) -> list[View]:
        shape = (count, *self._row)
        return [flat_view(buffer, shape, start * ir.dense_strides(shape)[0]) for buffer in self._buffers]


def _repeated(item: Value, shape: ir.Shape) -> LazyArray:
    if isinstance(item, Array):
        return LazyArray(shape, item.dtype, lambda index: item.at(index[1:]))
    scalar = as_scalar(item)
    return LazyArray(shape, scalar.dtype, lambda _: scalar.expr)


def new_list(b: Builder, items: list[Value], site: Site | None, stored: dict[Site, ItemType] | None) -> Value:
    if not stored or site is None or site not in stored:
        return fixed_list(b, items, site)
    made = StoredList(b, site, stored[site])
    for item in items:
        made.append(b, item)
    return made

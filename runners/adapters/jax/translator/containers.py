"""Python's lists, dicts and iterables, where compiled code indexes, fills or walks them."""

import ast
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import jax.numpy as jnp
import numpy as np

from pybench.runners.adapters.jax.translator import affine
from pybench.runners.adapters.jax.translator.affine import Index
from pybench.runners.adapters.jax.translator.assumptions import ROOM, assume
from pybench.runners.adapters.jax.translator.control.joins import Block, Fixed, Number, join_types, type_of
from pybench.runners.adapters.jax.translator.geometry import length_of, limit_of
from pybench.runners.adapters.jax.translator.indexing import get_item, set_item
from pybench.runners.adapters.jax.translator.measuring import constant_of
from pybench.runners.adapters.jax.translator.storage import Dense, DerivedStorage
from pybench.runners.adapters.jax.translator.tracing import (
    DATA,
    NeedsConstant,
    Origins,
    Restart,
    Untranslatable,
    at_compile_time,
    current,
    fix_arguments,
    next_serial,
)
from pybench.runners.adapters.jax.translator.ufuncs import weakened
from pybench.runners.adapters.jax.translator.values import (
    Array,
    Scalar,
    as_array,
    as_index,
    as_scalar,
    dtype_of,
    from_index,
    is_weak,
    new_array,
    origins_of,
)
from pybench.runners.compiler.analyses.dtypes import NUMBER

SHORT = 16
"""A list up to this length stays a Python list, and the loop that fills it is unrolled."""

_MOST_MEASURED_ITEMS = 256  # each is traced and compiled on its own
_LONGEST_LISTED = 1024  # a longer array becomes a list as a whole, and not element by element
_LARGEST_TABLE = 2**28  # elements
_CHANGED = "compiled code cannot change this list or dict. Fill an array that is allocated beforehand"


class List(list[Any]):
    serial: int
    site: ast.AST | None


class Dict(dict[Any, Any]):
    serial: int


@dataclass(frozen=True)
class _Rows:
    """A list of all an array's rows, which becomes a table as soon as the place that makes it is known."""

    array: Array
    as_python_numbers: bool


def listed(iterable: Any = (), as_python_numbers: bool = False) -> Any:
    """`list(iterable)`, or an array's `tolist()`."""
    if (
        isinstance(iterable, Array)
        and math.prod(map(limit_of, iterable.shape)) > _LONGEST_LISTED
        and not iterable.varies
        and (iterable.ndim == 1 or as_python_numbers)
    ):
        return _Rows(iterable, as_python_numbers)
    if not as_python_numbers:
        return items_of(iterable)
    if getattr(iterable, "ndim", 0):
        return [listed(item, as_python_numbers) for item in items_of(iterable)]
    return weakened(as_scalar(iterable))


def adopt(value: Any, site: ast.AST | None = None) -> Any:
    """Mark a new list or dict with its birth, and make NumPy's arrays into ours."""
    if type(value) is np.ndarray:
        return as_array(value)
    if isinstance(value, _Rows):
        return Table.of_rows(value, site)
    if type(value) is dict:
        value = Dict({key: adopt(item) for key, item in value.items()})
    elif type(value) is list:
        if site in current().decisions.tables:
            return Table(value, site)
        value = List(map(adopt, value))
        value.site = site
    elif isinstance(value, tuple) and any(type(item) in (np.ndarray, list, dict, tuple) for item in value):
        return getattr(type(value), "_make", tuple)(map(adopt, value))
    else:
        return value
    value.serial = next_serial()
    return value


@dataclass(frozen=True)
class Counted:
    """An iterable whose items can be had by number, so that a compiled loop can walk it."""

    count: Index
    item: Callable[[Index], Any]

    def size(self) -> Any:
        return from_index(affine.maximum(self.count, 0))


@dataclass(frozen=True)
class _Shape:
    item: Number | Block
    capacity: int
    holds_tuples: bool
    """Each row stands for a tuple of numbers of one kind, such as a point on a path."""


@dataclass(frozen=True)
class _Growth:
    table: "Table"
    count: int
    is_certain: bool


class Table:
    """A list that compiled code changes, kept as the rows of an array."""

    def __init__(self, items: list[Any], site: ast.AST) -> None:
        self.site, self.serial = site, next_serial()
        self.shape: _Shape = current().decisions.tables[site]
        kind = self.shape.item
        self.rows = new_array(jnp.zeros((self.shape.capacity, *getattr(kind, "limits", ())), kind.dtype))
        self.length, self.first_length = new_array(jnp.asarray(len(items))), len(items)
        self._require(items[:SHORT], len(items))
        if items:
            set_item(self.rows, slice(len(items)), items)
        current().note("a list is kept as an array")

    @staticmethod
    def of_rows(rows: _Rows, site: ast.AST | None) -> "Table":
        first, count = get_item(rows.array, 0), rows.array.fixed_shape[0]
        _tabulate(site, [weakened(first) if rows.as_python_numbers else first], count, DATA)
        assert site is not None
        table = Table([], site)
        table.length, table.first_length = new_array(jnp.asarray(count)), count
        set_item(table.rows, slice(count), rows.array)
        return table

    def _growth(self) -> list[_Growth]:
        logs = [*current().outer_events, current().events]
        return [event for log in logs for event in log if isinstance(event, _Growth) and event.table is self]

    def _require(self, items: list[Any], capacity: int) -> None:
        _tabulate(self.site, items, capacity, DATA)

    def size(self) -> Any:
        growth = self._growth()
        is_in_loop = any(region.is_loop for region in current().regions_since(self.serial))
        if all(event.is_certain for event in growth) and not is_in_loop:
            return self.first_length + sum(event.count for event in growth)
        return from_index(affine.up_to(self.shape.capacity, self.length.read()))

    def is_like(self, other: Any) -> bool:
        return isinstance(other, Table) and replace(other.shape, capacity=self.shape.capacity) == self.shape

    def to_array(self) -> Array:
        return as_array(get_item(self.rows, slice(self.size())).frozen())

    def append(self, item: Any) -> None:
        regions = current().regions_since(self.serial)
        count = _repeats(self.serial)
        is_certain = all(region.is_loop and not region.may_stop for region in regions)
        self._require([item], self.first_length + count + sum(event.count for event in self._growth()))
        if isinstance(item, Array) and regions and item.storage.root.serial < regions[0].serial:
            item.storage.root.freeze()
        position = Scalar(self.length.read(), True, DATA)
        if count == ROOM:
            assume(position.data < self.shape.capacity, "this list outgrows its room. Fill an array instead")
        set_item(self.rows, position, item)
        set_item(self.length, (), from_index(as_index(position) + 1))
        current().events.append(_Growth(self, count, is_certain))

    def pop(self, key: Any = -1) -> Any:
        item = self.get(key)
        if type(key) is not int or key != -1:
            place, size = affine.from_the_end(as_index(key), as_index(self.size())), as_index(self.size())
            later = get_item(self.rows, slice(from_index(place + 1), from_index(size)))
            set_item(self.rows, slice(from_index(place), from_index(size - 1)), later)
        set_item(self.length, (), Scalar(self.length.read() - 1, True, DATA))
        current().events.append(_Growth(self, 0, False))
        return item

    def get(self, key: Any) -> Any:
        if isinstance(key, slice):
            return Excerpt(self, get_item(self.to_array(), key))
        item = get_item(self.rows, from_index(affine.from_the_end(as_index(key), as_index(self.size()))))
        if self.shape.holds_tuples:
            return tuple(map(weakened, items_of(item)))
        if isinstance(item, Array):
            data = item.read()
            return read_only(item, lambda: data)
        return weakened(item) if getattr(self.shape.item, "weak", False) else item

    def set(self, key: Any, item: Any) -> None:
        self._require([item], self.shape.capacity)
        set_item(self.rows, from_index(affine.from_the_end(as_index(key), as_index(self.size()))), item)


class Excerpt(Table):
    """A slice of a table, or two joined, which can only be read."""

    def __init__(self, table: Table, rows: Array) -> None:
        self.site, self.serial, self.shape, self.rows = table.site, next_serial(), table.shape, rows

    def size(self) -> Any:
        return from_index(length_of(self.rows.shape[0]))

    def _refuse(self, *args: Any) -> Any:
        raise Untranslatable(_CHANGED)

    append = pop = set = _refuse  # type: ignore[assignment]


def read_only(base: Array, get: Callable[[], Any]) -> Array:
    def refuse(_: Any) -> None:
        raise Untranslatable("this view cannot be written to here. Write to the array that it came from")

    lens = DerivedStorage(base.storage.root, get, refuse)
    return Array(lens, Array.of(Dense(lens.content.state())).view)


def _repeats(serial: int) -> int:
    """How often the code that is running now can run in the life of what was born at `serial`."""
    loops = [region for region in current().regions_since(serial) if region.is_loop]
    if unbounded := [region for region in loops if not math.isfinite(region.trips)]:
        fix_arguments(unbounded[0].origins)
        if current().decisions.pads:
            return ROOM
        raise NeedsConstant(unbounded[0].origins, "this list can grow without limit. Fill an array instead")
    return int(math.prod(region.trips for region in loops))


def _tabulate(site: ast.AST | None, items: list[Any], capacity: int, origins: Origins) -> None:
    """Start again with the lists made at `site` as tables of this size, unless they are that already."""
    tables = current().decisions.tables
    old: _Shape | None = tables.get(site) if site else None
    holds_tuples = old.holds_tuples if old else _is_point(items[0])
    if holds_tuples and all(map(_is_point, items)):
        items = list(map(as_array, items))
    kind: Any = old.item if old else type_of(items[0])
    for item in items:
        kind = kind and (join_types(kind, new) if type(new := type_of(item)) is type(kind) else None)
    if site is None or kind is None or isinstance(kind, Fixed) or any(getattr(kind, "varying", ())):
        raise NeedsConstant(origins, _CHANGED)
    kind = replace(kind, constant=None) if isinstance(kind, Number) else kind
    shape = _Shape(kind, max(capacity, old.capacity if old else 0), holds_tuples)
    if shape.capacity * math.prod(getattr(kind, "limits", ())) > _LARGEST_TABLE:
        raise NeedsConstant(origins, "this list may grow too large to set aside. Fill an array instead")
    if shape != old:
        tables[site] = shape
        raise Restart


def _is_point(item: Any) -> bool:
    is_numbers = type(item) is tuple and are_numbers(item)
    return is_numbers and {dtype_of(number) for number in item} in ({np.dtype(int)}, {np.dtype(float)})


def pop(items: List, key: Any = -1) -> Any:
    if items and (regions := current().regions_since(items.serial)):
        origins = frozenset().union(*(region.origins for region in regions))
        if origins & DATA or current().decisions.pads:
            _tabulate(items.site, items, len(items), origins)
    before_change(items)
    with at_compile_time():
        return items.pop(_constant(key))


def before_change(container: Any) -> None:
    current().require_born_here(getattr(container, "serial", -1), _CHANGED)


def append(items: List, item: Any) -> None:
    regions, count = current().regions_since(items.serial), _repeats(items.serial)
    origins = frozenset().union(*(region.origins for region in regions))
    if count > SHORT or any(not region.is_loop and region.origins & DATA for region in regions):
        _tabulate(items.site, [*items, item], len(items) + count, origins)
    before_change(items)
    items.append(item)


def get(container: Any, key: Any) -> Any:
    if isinstance(container, Array | Scalar | np.generic):
        return get_item(as_array(container), key)
    if isinstance(container, Table):
        return container.get(key)
    if isinstance(container, Counted):
        return container.item(affine.from_the_end(as_index(key), container.count))
    if isinstance(key, Scalar) and isinstance(container, tuple | list | range) and are_numbers(container):
        item = get_item(as_array(container), key)
        return weakened(item) if all(map(is_weak, container)) else item
    if isinstance(key, Scalar) and isinstance(container, tuple | list) and _are_rows(container):
        return adopt([get([row[i] for row in container], key) for i in range(len(container[0]))])
    with at_compile_time():
        return container[_constant(key)]


def put(container: Any, key: Any, value: Any) -> None:
    if isinstance(container, Array):
        set_item(container, key, value)
    elif isinstance(container, Table):
        container.set(key, value)
    else:
        is_compiled = isinstance(key, Scalar) or current().regions_since(getattr(container, "serial", -1))
        if isinstance(container, List) and is_compiled and are_numbers([*container, value]):
            _tabulate(container.site, [*container[:SHORT], value], len(container), origins_of(key))
        before_change(container)
        container[_constant(key)] = value


def _constant(key: Any) -> Any:
    if origins := origins_of([key.start, key.stop, key.step] if isinstance(key, slice) else key):
        raise NeedsConstant(origins, "this list or dict needs a key that is known beforehand. Use an array")
    return key


def are_numbers(items: Any) -> bool:
    return bool(items) and all(isinstance(item, Scalar | NUMBER) for item in items)


def _are_rows(items: Any) -> bool:
    return all(isinstance(row, tuple) and are_numbers(row) and len(row) == len(items[0]) for row in items)


def counted(iterable: Any) -> Counted | None:
    """None for what is a sequence of Python objects, which only unrolling can walk."""
    if isinstance(iterable, Counted):
        return iterable
    if isinstance(iterable, range):
        return Counted(len(iterable), lambda k: from_index(iterable.start + k * iterable.step))
    if isinstance(iterable, Array):
        count = length_of(iterable.shape[0])
    elif isinstance(iterable, Table):
        count = as_index(iterable.size())
    elif isinstance(iterable, tuple | list) and len(iterable) > SHORT and are_numbers(iterable):
        count = len(iterable)
    else:
        return None
    return Counted(count, lambda k: get(iterable, from_index(k)))


def items_of(iterable: Any) -> list[Any]:
    walk = counted(iterable)
    if walk is None:
        return list(iterable)
    reason = "the number of items here must be known beforehand"
    count = constant_of(walk.count, reason)
    if count > _MOST_MEASURED_ITEMS and not isinstance(walk.count, int):
        raise Untranslatable(reason)
    return [walk.item(k) for k in range(count)]

"""Takes a call's arguments apart into leaves, and puts its results together, by forms that are plain data."""

import logging
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePath
from types import MethodType, ModuleType
from typing import Any, TypeAlias

import numpy as np

from pybench.runners.compiler.library import generators, sparse
from pybench.runners.compiler.objects.stand_ins import Records, Rows, Table
from pybench.runners.compiler.objects.values import NUMBER, SHORT, Partial, are_same, is_symbol
from pybench.runners.compiler.trees import fields_of, is_record, leaves_of, new_record

_LONGEST_UNTABLED = 6
_SETTINGS = bool, np.bool_, bytes, np.dtype, slice, range, frozenset, PurePath, ModuleType, logging.Logger


@dataclass(frozen=True)
class Leaf:
    """One of the compiled function's arguments."""

    index: int
    kind: Hashable = None


@dataclass(frozen=True)
class Output:
    """One of its results."""

    index: int
    options: tuple[tuple[int, Any], ...] = ()
    """It is the number of one of these."""
    is_generator: bool = False


@dataclass(frozen=True, eq=False)
class Fixed:
    value: Any

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Fixed) or type(self.value) is not type(other.value):
            return False
        return are_same(self.value, other.value) or (
            isinstance(self.value, _SETTINGS) and self.value == other.value
        )

    def __hash__(self) -> int:
        return hash(type(self.value))


@dataclass(frozen=True)
class Again:
    """The object that was given this number."""

    number: int


@dataclass(frozen=True)
class Opaque:
    """An object that compiled code can only pass on."""

    number: int
    kind: type


@dataclass(frozen=True)
class Node:
    """An object, a list, a dict or a tuple. Tuples have no number, and a list that is one output no keys."""

    kind: type
    keys: tuple[Any, ...]
    parts: tuple["Form", ...]
    number: int | None = None


@dataclass(frozen=True)
class Either:
    is_there: "Form"
    value: "Form"


Form: TypeAlias = Leaf | Output | Fixed | Again | Opaque | Node | Either


def stand_in(value: Any) -> Any:
    """An object of one of our classes that behaves as `value` does, or None."""
    if isinstance(value, np.ndarray | np.void) and value.dtype.names:
        columns = {name: np.asarray(value[name]).copy() for name in value.dtype.names}
        return Records(
            value.dtype, {name: stand_in(x) if x.dtype.names else x for name, x in columns.items()}
        )
    return sparse.stand_in(value)


@dataclass
class Parts:
    """One call's arguments, taken apart."""

    makes_tables: bool
    leaves: list[Any] = field(default_factory=list)
    given: list[Any] = field(default_factory=list)
    """For each leaf, what the caller gave."""
    objects: list[Any] = field(default_factory=list)
    table_lengths: list[int] = field(default_factory=list)
    after_call: list[Callable[[], object]] = field(default_factory=list)
    """These copy what has changed in the stand-ins to what they stand for."""
    _seen: dict[int, tuple[Any, Form]] = field(default_factory=dict)

    def form_of(self, value: Any) -> Form:
        if is_symbol(value) or value is ... or isinstance(value, _SETTINGS):
            return Fixed(value)
        if isinstance(value, NUMBER):
            return self._leaf(value, value)
        if id(value) in self._seen:
            return self._seen[id(value)][1]
        if isinstance(value, MethodType | partial):
            bound = (value.__func__, (value.__self__,), ()) if isinstance(value, MethodType) else None
            parts = bound or (value.func, value.args, tuple(value.keywords.items()))  # type: ignore[union-attr]
            return self._node(Partial, dict(enumerate(parts)), None)
        if (made := self._stand_in(value)) is not None:
            return self._node(type(made), fields_of(made), value)
        if (leaf := self._as_leaf(value)) is not None:
            self.objects += [value] if isinstance(value, list) else []
            self._seen[id(value)] = value, self._leaf(leaf, value)
            return self._seen[id(value)][1]
        if isinstance(value, tuple):
            return self._node(type(value), dict(enumerate(value)), None)
        if isinstance(value, list | dict):
            kind = list if isinstance(value, list) else dict
            return self._node(kind, dict(enumerate(value)) if kind is list else dict(value), value)
        if is_record(value):
            return self._node(type(value), fields_of(value), value)
        if callable(value):
            return Fixed(value)
        self.objects.append(value)
        return Opaque(len(self.objects) - 1, type(value))

    def _leaf(self, leaf: Any, given: Any) -> Leaf:
        self.leaves.append(leaf)
        self.given.append(given)
        kind: tuple[object, ...] = type(given), getattr(leaf, "dtype", None), getattr(leaf, "ndim", None)
        return Leaf(len(self.leaves) - 1, kind)

    def _node(self, kind: type, fields: dict[Any, Any], original: Any) -> Node:
        number = None if original is None else len(self.objects)
        if number is not None:
            self.objects.append(original)
            self._seen[id(original)] = original, Again(number)
        return Node(kind, tuple(fields), tuple(map(self.form_of, fields.values())), number)

    def _as_leaf(self, value: Any) -> Any:
        if isinstance(value, np.random.Generator):
            state = generators.state_of(value)
            self.after_call.append(partial(generators.restore, value, state))
            return state
        if type(value) in (list, tuple) and len(value) > SHORT and not any(map(is_record, value)):
            are_data = all(isinstance(x, NUMBER | np.ndarray) for x in leaves_of(value, is_record))
            return (
                value
                if are_data and not any(hasattr(x, "_fields") or type(x) is dict for x in value)
                else None
            )
        is_array = type(value) in (np.ndarray, np.memmap) and value.dtype.kind in "biufc"
        return value if is_array else None

    def _stand_in(self, value: Any) -> Any:
        made = stand_in(value)
        if isinstance(made, Records) and value.flags.writeable:
            self.after_call.append(partial(_copy_fields, made, value))
        elif self.makes_tables and type(value) in (list, tuple) and len(value) > _LONGEST_UNTABLED:
            inside = [id(x) for each in value if is_record(each) for x in (each, *_mutable_fields(each))]
            are_apart = len(set(inside)) == len(inside) and not any(x in self._seen for x in inside)
            are_objects = is_record(value[0]) or hasattr(value[0], "_fields")
            if are_objects and are_apart and isinstance(table := _column(value), Table):
                self.after_call.append(partial(_copy_rows, table, value))
                self.table_lengths.append(len(value))
                made = Rows(table, 0, len(value))
        return made


def _mutable_fields(value: Any) -> list[Any]:
    return [each for each in fields_of(value).values() if isinstance(each, np.ndarray)]


def _items(value: Any) -> dict[Any, Any]:
    return dict(enumerate(value)) if isinstance(value, tuple) else fields_of(value)


def _column(values: Sequence[Any]) -> Any:
    """A Table, an array, the one value that all have, or else an object that is of no use."""
    first = values[0]
    are_alike = all(type(each) is type(first) for each in values)
    if all(type(each) in (int, float) for each in values) or (are_alike and isinstance(first, NUMBER)):
        if not is_symbol(first):
            return np.array(values)
    elif are_alike and type(first) is np.ndarray:
        is_regular = first.ndim and all((x.shape, x.dtype) == (first.shape, first.dtype) for x in values)
        return np.stack(values) if is_regular else object()
    if all(each is first for each in values) and (is_symbol(first) or isinstance(first, _SETTINGS)):
        return first
    if are_alike and (is_record(first) or isinstance(first, tuple)):
        rows = list(map(_items, values))
        is_flat = not any(
            x is each or isinstance(x, list)
            for each, row in zip(values, rows, strict=True)
            for x in row.values()
        )
        if is_flat and all(row.keys() == rows[0].keys() for row in rows):
            return Table(type(first), {key: _column([row[key] for row in rows]) for key in rows[0]})
    return object()


def _copy_rows(table: Table, objects: Sequence[Any]) -> list[Any]:
    """Gives the objects, of which those that cannot change are made anew."""
    rows = list(map(_items, objects))
    for key, column in table.columns.items():
        old = new = [row[key] for row in rows]
        if isinstance(column, Table):
            new = _copy_rows(column, old)
        elif isinstance(column, np.ndarray) and column.ndim > 1:
            for before, after in zip(old, column, strict=True):
                if before.flags.writeable:
                    before[...] = after
        elif isinstance(column, np.ndarray):
            new = list(column) if isinstance(old[0], np.generic) else column.tolist()
            new = [before if before == after else after for before, after in zip(old, new, strict=True)]
        for each, row, value in zip(objects, rows, new, strict=True):
            if value is not row[key] and not isinstance(each, tuple):
                object.__setattr__(each, key, value)
            row[key] = value
    if not issubclass(table.kind, tuple):
        return list(objects)
    return [tuple.__new__(table.kind, row.values()) for row in rows]


def _copy_fields(records: Records, array: Any) -> None:
    for name, column in records.columns.items():
        if isinstance(column, Records):
            _copy_fields(column, array[name])
        else:
            array[name] = column


@dataclass
class Assembly:
    """Makes values from forms, after a call."""

    parts: Parts
    outputs: Sequence[Any]

    def __post_init__(self) -> None:
        self._objects = dict(enumerate(self.parts.objects))

    def value(self, form: Form) -> Any:
        match form:
            case Leaf(index):
                return self.parts.given[index]
            case Output(index, options, is_generator):
                if is_generator:
                    generators.restore(made := np.random.default_rng(0), self.outputs[index])
                    return made
                return dict(options)[int(self.outputs[index])] if options else self.outputs[index]
            case Again(number) | Opaque(number):
                return self._objects[number]
            case Either(is_there, value):
                return self.value(value) if self.value(is_there) else None
            case Node(kind, _, parts, None):
                return tuple.__new__(kind, map(self.value, parts))
            case Node(kind, _, _, int(number)):
                self._objects[number] = kind() if kind in (list, dict) else new_record(kind)
                self.fill(form)
                if hasattr(kind, "stands_for"):
                    self._objects[number] = self._objects[number].original()
                return self._objects[number]
            case _:
                return form.value  # type: ignore[union-attr]

    def fill(self, node: Node) -> None:
        """A list or a dict gets just these items. An object keeps its other fields."""
        assert node.number is not None
        owner, values = self._objects[node.number], list(map(self.value, node.parts))
        if node.kind is list:
            owner[:] = values if node.keys or not values else values[0]
        elif node.kind is dict:
            owner.clear()
            owner.update(zip(node.keys, values, strict=True))
        else:
            for key, value in zip(node.keys, values, strict=True):
                object.__setattr__(owner, key, value)

"""Plain Python that is evaluated like the user's own, in the place of what has no readable source."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np


def surely(test: bool) -> bool:
    """The evaluation has its own, which is False unless that can be told when compiling."""
    return test


def listed(items: Any) -> Any:
    found = []
    for item in items:
        found.append(item)
    return found


def by_index(items: Any) -> Iterator[Any]:
    for k in range(len(items)):
        yield items[k]


def backwards(items: Any) -> Iterator[Any]:
    for k in range(len(items) - 1, -1, -1):
        yield items[k]


def numbered(items: Any, start: Any = 0) -> Iterator[Any]:
    if hasattr(items, "__getitem__"):
        for k in range(len(items)):
            yield start + k, items[k]
    else:
        for item in items:
            yield start, item
            start = start + 1


def zipped(*sequences: Any) -> Iterator[Any]:
    for k in range(min(*[len(items) for items in sequences])):
        yield tuple([items[k] for items in sequences])


def pairs(items: Any) -> Iterator[Any]:
    for i in range(len(items)):
        for j in range(i + 1, len(items)):
            yield items[i], items[j]


def mapped(function: Any, *iterables: Any) -> Any:
    if len(iterables) == 1:
        return (function(item) for item in iterables[0])
    return (function(*items) for items in zip(*iterables, strict=False))


def filtered(function: Any, items: Any) -> Any:
    return (item for item in items if (item if function is None else function(item)))


def total(items: Any, start: Any = 0) -> Any:
    for item in items:
        start = start + item
    return start


def product(items: Any, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


def first(items: Any, *default: Any) -> Any:
    for item in items:
        return item
    if not default:
        raise StopIteration
    return default[0]


def search(wanted: bool, items: Any) -> bool:
    for item in items:
        if item if wanted else not item:
            return wanted
    return not wanted


def extreme(is_max: bool, items: Any, key: Any = None) -> Any:
    best = items[0]
    record = best if key is None else key(best)
    for item in items[1:]:
        score = item if key is None else key(item)
        if score > record if is_max else score < record:
            best, record = item, score
    return best


def copy_of_data(value: Any) -> Any:
    return value.copy() if surely(isinstance(value, np.ndarray)) or np.ndim(value) else value


@dataclass
class Table:
    """Like objects, with a column for each field."""

    kind: type
    columns: dict[Any, Any]


def row(table: Table, index: int) -> Any:
    """The evaluation has its own: `tables.row`."""
    raise NotImplementedError


@dataclass
class Rows:
    """A long list of like objects, or a slice of one."""

    stands_for = list

    table: Table
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start

    def __iter__(self) -> Iterator[Any]:
        for index in range(self.start, self.stop):
            yield row(self.table, index)

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, slice):
            return row(self.table, self.start + key if key >= 0 else self.stop + key)
        if key.step is not None:
            raise NotImplementedError("a long list of objects cannot be sliced with a step. Use range")
        start = self.start if key.start is None else self._clipped(key.start)
        return Rows(self.table, start, self.stop if key.stop is None else max(start, self._clipped(key.stop)))

    def _clipped(self, end: int) -> int:
        return min(self.start + end, self.stop) if end >= 0 else max(self.stop + end, self.start)


@dataclass
class Records:
    """A structured array, as an array for each field."""

    stands_for = np.ndarray

    dtype: Any
    columns: dict[str, Any]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if name not in self.dtype.names:
            raise NotImplementedError("compiled code lacks this for a structured array. Use its fields")
        return self.column(name)

    @property
    def shape(self) -> Any:
        name, *_ = [name for name in self.dtype.names if self.dtype[name].base.kind in "biufc"]
        own = self.dtype[name].ndim
        return self.column(name).shape[:-own] if own else self.column(name).shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Any:
        count = 1
        for length in self.shape:
            count = count * length
        return count

    def __len__(self) -> Any:
        return self.shape[0]

    def column(self, name: str) -> Any:
        return self.columns[name]

    def set_column(self, name: str, value: Any) -> None:
        self.columns[name][...] = value

    def copy(self) -> "Records":
        return Records(self.dtype, {name: self.column(name).copy() for name in self.dtype.names})

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return self.column(key)
        if surely(isinstance(key, int)):
            return Element(self.dtype, self.columns, key, None)
        taken = {name: self.column(name)[key] for name in self.dtype.names}
        if surely(isinstance(key, slice | np.ndarray)):
            return Records(self.dtype, taken)
        return Element(self.dtype, self.columns, key, taken)

    def __setitem__(self, key: Any, value: Any) -> None:
        if isinstance(key, str):
            self.set_column(key, value)
            return
        for at, name in enumerate(self.dtype.names):
            is_record = isinstance(value, Records)
            self.column(name)[key] = (
                value[name] if is_record else value[at] if isinstance(value, tuple) else value
            )

    def original(self) -> Any:
        """For one that is returned. This runs as ordinary Python."""
        whole = np.empty(
            np.shape(self.column(self.dtype.names[0]))[: -self.dtype[0].ndim or None], self.dtype
        )
        for name in self.dtype.names:
            whole[name] = self.column(name)
        return whole[()]


@dataclass
class Element(Records):
    """`records[key]`. One element is a view, and what an array picks is a copy."""

    key: Any
    taken: dict[str, Any] | None

    def _is_view(self) -> Any:
        if self.taken is None:
            return True
        if isinstance(self.key, tuple):
            return all(not isinstance(part, slice) and np.ndim(part) == 0 for part in self.key)
        return np.ndim(self.key) == 0

    def column(self, name: str) -> Any:
        return self.columns[name][self.key] if self._is_view() else self.taken[name]  # type: ignore[index]

    def set_column(self, name: str, value: Any) -> None:
        if self._is_view():
            self.columns[name][self.key] = value
        else:
            self.taken[name][...] = value  # type: ignore[index]

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return self.column(key)
        return (
            Records(self.dtype, self.taken or {})[key] if self.taken else self.column(self.dtype.names[key])
        )


def new_records(make: Any, shape: Any, dtype: Any) -> Records:
    lengths = shape if isinstance(shape, tuple) else (shape,)
    return Records(
        dtype, {name: make((*lengths, *dtype[name].shape), dtype[name].base) for name in dtype.names}
    )

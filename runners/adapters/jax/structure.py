"""Takes nested containers apart into their leaves, and puts them together again."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any


@dataclass(frozen=True)
class Structure:
    """A container without its leaves. `kind` is None for a leaf."""

    kind: type | None = None
    keys: tuple[Any, ...] = ()
    parts: tuple["Structure", ...] = ()

    def fill(self, leaves: Iterable[Any]) -> Any:
        return self._fill(iter(leaves))

    def _fill(self, leaves: Iterator[Any]) -> Any:
        if self.kind is None:
            return next(leaves)
        parts = [part._fill(leaves) for part in self.parts]
        if self.kind in (tuple, list):
            return self.kind(parts)
        if self.kind is dict:
            return dict(zip(self.keys, parts, strict=True))
        if issubclass(self.kind, tuple):
            return self.kind(*parts)
        record = self.kind.__new__(self.kind)
        for key, part in zip(self.keys, parts, strict=True):
            object.__setattr__(record, key, part)
        return record


def flatten(value: Any) -> tuple[Structure, list[Any]]:
    kind: type = type(value)
    items: dict[Any, Any]
    if isinstance(value, tuple | list):
        kind, items = list if isinstance(value, list) else kind, dict(enumerate(value))
    elif isinstance(value, dict):
        kind, items = dict, value
    elif is_record(value):
        names = vars(value) if kind is SimpleNamespace else [f.name for f in dataclasses.fields(value)]
        items = {name: getattr(value, name) for name in names}
    else:
        return Structure(), [value]
    flat = [flatten(item) for item in items.values()]
    structure = Structure(kind, tuple(items), tuple(part for part, _ in flat))
    return structure, [leaf for _, leaves in flat for leaf in leaves]


def leaves_of(value: Any) -> list[Any]:
    return flatten(value)[1]


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    structure, leaves = flatten(value)
    return structure.fill(map(function, leaves))


def is_record(value: Any) -> bool:
    """A user's bundle of named values. The dataclasses of this package are leaves."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return not type(value).__module__.startswith(__package__)
    return type(value) is SimpleNamespace

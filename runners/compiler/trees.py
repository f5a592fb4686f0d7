"""Takes arguments, constants and results apart into their leaves, and puts them together again.

Compiled code takes and gives flat lists of arrays and numbers. `_items` says what is a container and
`_container` makes one, so a new kind of container is taught to every back end in those two functions.
"""

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

_USUAL_LEAVES = frozenset({np.ndarray, np.float64, float, int})

IsLeaf: TypeAlias = Callable[[Any], bool]
"""True for a container that is to be kept whole."""

Join: TypeAlias = Callable[["Structure", list[Any]], Any]
"""Makes a container from its parts, or whatever stands for one in a translation."""


def is_record(value: Any) -> bool:
    """A user's bundle of named values. The dataclasses of the translators are leaves."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return not type(value).__module__.startswith("pybench.runners.")
    return type(value) is SimpleNamespace


def _items(value: Any, is_leaf: IsLeaf | None) -> dict[Any, Any] | None:
    if type(value) in _USUAL_LEAVES or (is_leaf and is_leaf(value)):
        return None
    if isinstance(value, tuple | list):
        return dict(enumerate(value))
    if isinstance(value, dict):
        return value
    if not is_record(value):
        return None
    names = vars(value) if type(value) is SimpleNamespace else [f.name for f in dataclasses.fields(value)]
    return {name: getattr(value, name) for name in names}


def _container(structure: "Structure", parts: list[Any]) -> Any:
    kind: Any = structure.kind
    if kind in (tuple, list):
        return kind(parts)
    if kind is dict:
        return dict(zip(structure.keys, parts, strict=True))
    if issubclass(kind, tuple):
        return kind(*parts)
    record = kind.__new__(kind)
    for key, part in zip(structure.keys, parts, strict=True):
        object.__setattr__(record, key, part)
    return record


@dataclass(frozen=True)
class Structure:
    """A container without its leaves. `kind` is None for a leaf."""

    kind: type | None = None
    keys: tuple[Any, ...] = ()
    parts: tuple["Structure", ...] = ()

    @property
    def fields(self) -> tuple[str, ...]:
        """The attributes through which the parts of a named tuple or a record are read."""
        is_built_in = self.kind is None or issubclass(self.kind, tuple | list | dict)
        return getattr(self.kind, "_fields", ()) if is_built_in else self.keys

    def fill(self, leaves: Iterable[Any], join: Join = _container) -> Any:
        return self._fill(iter(leaves), join)

    def _fill(self, leaves: Iterator[Any], join: Join) -> Any:
        if self.kind is None:
            return next(leaves)
        return join(self, [part._fill(leaves, join) for part in self.parts])


def flatten(value: Any, is_leaf: IsLeaf | None = None) -> tuple[Structure, list[Any]]:
    if (items := _items(value, is_leaf)) is None:
        return Structure(), [value]
    kind = next((plain for plain in (list, dict) if isinstance(value, plain)), type(value))
    flat = [flatten(item, is_leaf) for item in items.values()]
    structure = Structure(kind, tuple(items), tuple(part for part, _ in flat))
    return structure, [leaf for _, leaves in flat for leaf in leaves]


def leaves_of(value: Any, is_leaf: IsLeaf | None = None) -> list[Any]:
    if (items := _items(value, is_leaf)) is None:
        return [value]
    return [leaf for item in items.values() for leaf in leaves_of(item, is_leaf)]


def map_leaves(
    function: Callable[[Any], Any], value: Any, is_leaf: IsLeaf | None = None, join: Join = _container
) -> Any:
    structure, leaves = flatten(value, is_leaf)
    return structure.fill(map(function, leaves), join)


def longest_list_of_arrays(value: Any) -> int:
    """How many items the longest list or tuple in it has, among those that hold arrays."""
    items = (
        list(value.values()) if isinstance(value, dict) else value if isinstance(value, tuple | list) else ()
    )
    own = len(items) if any(getattr(leaf, "ndim", 0) for leaf in leaves_of(items[:1])) else 0
    return max(
        [own, *(longest_list_of_arrays(item) for item in items if isinstance(item, tuple | list | dict))]
    )

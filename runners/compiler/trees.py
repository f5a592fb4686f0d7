"""Takes arguments, constants and results apart into their leaves, and puts them together again.

`_items` says what is a container and `_container` makes one. A back end meets only tuples, lists and dicts,
since `objects/` has taken the records apart before.
"""

import copy
import functools
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from types import FunctionType, MemberDescriptorType, SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

_USUAL_LEAVES = frozenset({np.ndarray, np.float64, float, int})
_LIBRARIES = frozenset(
    {"numpy", "scipy", "pandas", "xarray", "matplotlib", "sympy", "astropy", "pint", "h5py", "tqdm", "loguru"}
    | {"jax", "jaxlib", "numba", "dace", "torch"}
)

IsLeaf: TypeAlias = Callable[[Any], bool]
"""True for a container that is to be kept whole."""

Join: TypeAlias = Callable[["Structure", list[Any]], Any]
"""Makes a container from its parts, or whatever stands for one in a translation."""


def is_record(value: Any) -> bool:
    """An object that is no more than its named fields."""
    kind: type = type(value)
    return is_record_class(kind)


@functools.lru_cache(4096)
def is_record_class(kind: type) -> bool:
    """A user's class, or one of ours that stands in for a library's. Those of the translators are leaves."""
    if kind is SimpleNamespace or (kind.__module__, kind.__name__) == ("argparse", "Namespace"):
        return True
    homes = [str(base.__module__) for base in kind.__mro__[:-1]]
    if not homes or homes[0].startswith("pybench.runners."):
        return bool(homes) and (hasattr(kind, "stands_for") or homes[0].endswith(".stand_ins"))
    is_plain = all(_is_python(base) for base in kind.__mro__[:-1]) and not issubclass(kind, Enum)
    is_foreign = any(home.partition(".")[0] in _LIBRARIES for home in homes)
    return is_plain and not is_foreign and homes[0].partition(".")[0] not in sys.stdlib_module_names


def _is_python(kind: type) -> bool:
    """It keeps nothing but attributes."""
    makes = inspect.getattr_static(kind, "__new__")
    is_own = isinstance(getattr(makes, "__func__", None), FunctionType)
    return is_own or makes in (vars(object)["__new__"], vars(SimpleNamespace)["__new__"])


def fields_of(record: Any) -> dict[str, Any]:
    kind: type = type(record)
    slots = (name for name in _slots_of(kind) if hasattr(record, name))
    return {**{name: getattr(record, name) for name in slots}, **getattr(record, "__dict__", {})}


@functools.lru_cache(4096)
def _slots_of(kind: type) -> list[str]:
    members = (item for base in kind.__mro__[-2::-1] for item in vars(base).items())
    return [name for name, x in members if isinstance(x, MemberDescriptorType) and not name.startswith("__")]


def new_record(kind: type) -> Any:
    """Without fields, and without running any code of the user's."""
    return SimpleNamespace.__new__(kind) if issubclass(kind, SimpleNamespace) else object.__new__(kind)


def _items(value: Any, is_leaf: IsLeaf | None, seen: set[int]) -> dict[Any, Any] | None:
    """A record that is met again, as a parent is, counts as a leaf."""
    if type(value) in _USUAL_LEAVES or (is_leaf and is_leaf(value)):
        return None
    if isinstance(value, tuple | list):
        return dict(enumerate(value))
    if isinstance(value, dict):
        return value
    if not is_record(value) or id(value) in seen:
        return None
    seen.add(id(value))
    return fields_of(value)


def _container(structure: "Structure", parts: list[Any]) -> Any:
    kind: Any = structure.kind
    if kind in (tuple, list):
        return kind(parts)
    if kind is dict:
        return dict(zip(structure.keys, parts, strict=True))
    if issubclass(kind, tuple):
        return tuple.__new__(kind, parts)
    record = new_record(kind)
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


_LEAF = Structure()


def flatten(value: Any, is_leaf: IsLeaf | None = None) -> tuple[Structure, list[Any]]:
    leaves: list[Any] = []
    return _structure(value, is_leaf, leaves, set()), leaves


def _structure(value: Any, is_leaf: IsLeaf | None, leaves: list[Any], seen: set[int]) -> Structure:
    if (items := _items(value, is_leaf, seen)) is None:
        leaves.append(value)
        return _LEAF
    kind = next((plain for plain in (list, dict) if isinstance(value, plain)), type(value))
    return Structure(kind, tuple(items), tuple(_structure(x, is_leaf, leaves, seen) for x in items.values()))


def leaves_of(value: Any, is_leaf: IsLeaf | None = None) -> list[Any]:
    leaves, pending, seen = [], [value], set[int]()
    while pending:
        if (items := _items(value := pending.pop(), is_leaf, seen)) is None:
            leaves.append(value)
        else:
            pending += reversed(items.values())
    return leaves


def with_arrays(change: Callable[[Any], Any], value: Any) -> Any:
    """A copy with other arrays and NumPy numbers, in which whatever was one object still is one."""
    data = (leaf for leaf in leaves_of(value) if isinstance(leaf, np.ndarray | np.generic))
    return copy.deepcopy(value, {key: change(leaf) for key, leaf in {id(x): x for x in data}.items()})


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

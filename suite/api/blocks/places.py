"""The places where a block can leave a change, and how to read and write each in place.

Writing in place, rather than working on deep copies, keeps every alias and identity as it is, and covers
what the block's helpers reach through their globals and closures. Libraries' objects are not entered,
bar a few that hold only data: putting back the fields of a thread pool or a logger would break it.
"""

import array
import contextlib
import functools
import io
import operator
import random
import sys
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator
from types import (
    BuiltinMethodType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np

from pybench.runners.measure.arguments import Snapshot
from pybench.runners.worker.user_imports import is_user_code
from pybench.suite.api.blocks.source import code_within

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range})


class Place(ABC):
    affects_time = True
    """False where a call costs the same whatever is here, so it is put back only after the last."""

    def __init__(self, owner: Any, name: str = "") -> None:
        self.owner, self.name = owner, name

    @abstractmethod
    def read(self) -> Any:
        """A copy of what is here. Where that is other objects, a list of them."""

    @abstractmethod
    def write(self, saved: Any) -> None: ...

    def holds(self, saved: Any) -> bool:
        now = self.read()
        return len(now) == len(saved) and all(map(operator.is_, now, saved))


class Global(Place):
    def read(self) -> list[Any]:
        return [self.owner[self.name]] if self.name in self.owner else []

    def write(self, saved: list[Any]) -> None:
        if saved:
            self.owner[self.name] = saved[0]
        else:
            self.owner.pop(self.name, None)


class Attribute(Place):
    def read(self) -> list[Any]:
        try:
            return [getattr(self.owner, self._attribute)]
        except (AttributeError, ValueError):  # an empty cell raises ValueError
            return []

    def write(self, saved: list[Any]) -> None:
        if saved:
            setattr(self.owner, self._attribute, saved[0])
        elif self.read():
            delattr(self.owner, self._attribute)

    @property
    def _attribute(self) -> str:
        return self.name


class Cell(Attribute):
    _attribute = "cell_contents"


class Items(Place):
    def read(self) -> list[Any]:
        return list(self.owner)

    def write(self, saved: list[Any]) -> None:
        self.owner.clear()
        (self.owner.update if isinstance(self.owner, set) else self.owner.extend)(saved)


class Entries(Place):
    def read(self) -> list[Any]:
        return [*self.owner.keys(), *self.owner.values()]

    def write(self, saved: list[Any]) -> None:
        self.owner.clear()
        for key, value in zip(saved, saved[len(saved) // 2 :], strict=False):
            self.owner[key] = value


class Buffer(Place):
    def read(self) -> Any:
        return self.owner[:]

    def write(self, saved: Any) -> None:
        self.owner[:] = saved

    def holds(self, saved: Any) -> bool:
        return bytes(self.owner) == bytes(saved)


class Elements(Place):
    def read(self) -> np.ndarray:
        return np.array(self.owner, order="K")

    def write(self, saved: np.ndarray) -> None:
        np.copyto(np.asarray(self.owner), saved)

    def holds(self, saved: np.ndarray) -> bool:
        if saved.dtype.hasobject:
            return saved.tobytes() == np.asarray(self.owner).tobytes()
        return not Snapshot((saved,)).changed_in((np.asarray(self.owner),))


class PandasData(Place):
    def read(self) -> Any:
        return self.owner.copy()

    def write(self, saved: Any) -> None:
        self.owner.__setstate__(saved.copy().__getstate__())

    def holds(self, saved: Any) -> bool:
        return bool(saved.equals(self.owner))


class Position(Place):
    """That of an open file, so that every call reads the same part, or writes over it."""

    def read(self) -> int | None:
        with contextlib.suppress(OSError, ValueError):
            return int(self.owner.tell())
        return None

    def write(self, saved: int | None) -> None:
        if saved is not None and not self.owner.closed:
            self.owner.seek(saved)

    def holds(self, saved: int | None) -> bool:
        return self.read() == saved


class RandomState(Place):
    affects_time = False

    def read(self) -> Any:
        if isinstance(self.owner, np.random.Generator):
            return self.owner.bit_generator.state
        return self.owner.getstate() if hasattr(self.owner, "getstate") else self.owner.get_state(False)

    def write(self, saved: Any) -> None:
        if isinstance(self.owner, np.random.Generator):
            self.owner.bit_generator.state = saved
        else:
            (self.owner.setstate if hasattr(self.owner, "setstate") else self.owner.set_state)(saved)

    def holds(self, saved: Any) -> bool:
        return False  # writing is as cheap as comparing


def places_in(value: Any) -> Iterator[Place]:
    if isinstance(value, np.ndarray):
        yield from [Elements(value)] * value.flags.writeable
    elif isinstance(value, list | set | deque):
        yield Items(value)
    elif isinstance(value, dict):
        yield Entries(value)
    elif isinstance(value, bytearray | array.array):
        yield Buffer(value)
    elif type(value) in (np.random.Generator, np.random.RandomState, random.Random):
        yield RandomState(value)
    elif isinstance(value, io.IOBase) and value not in (sys.stdout, sys.stderr):
        yield Position(value)
    elif isinstance(value, FunctionType) and is_user_code(value.__code__.co_filename):
        names = {name for code in code_within(value.__code__) for name in code.co_names}
        yield from (Global(value.__globals__, name) for name in names)
        yield from map(Cell, value.__closure__ or (), value.__code__.co_freevars)
    elif isinstance(value, ModuleType) and _is_users_module(value.__name__):
        yield from (Global(vars(value), name) for name in vars(value) if not name.startswith("__"))
    elif isinstance(value, type) and _is_users_module(value.__module__):
        data = (name for name, item in vars(value).items() if not hasattr(type(item), "__get__"))
        yield from (Attribute(value, name) for name in data if not name.startswith(("__", "_abc")))
    elif (pandas := sys.modules.get("pandas")) and isinstance(value, pandas.DataFrame | pandas.Series):
        yield PandasData(value)
    elif is_open(value):
        yield from (Attribute(value, name) for name in _slots(type(value)))


def parts_of(value: Any) -> Iterable[Any]:
    """What `value` refers to for good, besides what its places hold."""
    if isinstance(value, tuple | frozenset):
        return value
    if isinstance(value, MethodType):
        return value.__self__, value.__func__
    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    if isinstance(value, FunctionType):
        return value.__defaults__, value.__kwdefaults__, getattr(value, "__wrapped__", None)
    if isinstance(value, type):
        return (*vars(value).values(), *value.__bases__) if _is_users_module(value.__module__) else ()
    if isinstance(value, BuiltinMethodType):  # such as `append = values.append`
        return (value.__self__,)
    return (type(value), getattr(value, "__dict__", None)) if is_open(value) else ()


def is_open(value: Any) -> bool:
    """Whether an object's fields are plain data, or the user's own affair."""
    home = str(type(value).__module__)
    return isinstance(value, SimpleNamespace) or home.startswith("scipy.sparse") or _is_users_module(home)


@functools.cache
def _is_users_module(name: str) -> bool:
    if name == "__main__" or name.partition(".")[0] not in {*sys.modules, *sys.stdlib_module_names}:
        return True
    file = getattr(sys.modules.get(name), "__file__", None)
    return isinstance(file, str) and is_user_code(file)


def _slots(kind: type) -> list[str]:
    members = (item for base in kind.__mro__ if "__slots__" in vars(base) for item in vars(base).items())
    return [name for name, member in members if isinstance(member, MemberDescriptorType)]

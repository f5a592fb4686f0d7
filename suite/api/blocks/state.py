"""Remembers all that a block can reach, so that each timed call starts as the first run did."""

import contextlib
import random
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import psutil

from pybench.suite.api.blocks.places import ATOMS, Elements, Global, Place, RandomState, parts_of, places_in

_SMALL_ARRAY_BYTES = 1 << 16
_FREE_MEMORY_PER_BYTE = 4  # an array that changes is held before, after, and as the timer's working copy


class State:
    """Made before the block's first run. `find_changes` is called right after it."""

    def __init__(self, values: Iterable[Any]) -> None:
        self.notes: list[str] = []
        self.changes: dict[Place, Any] = {}
        """Each place that the first run changed, with what it held before."""
        self._saved: dict[Place, Any] = {}
        self._reached: dict[int, Any] = {}
        self._reached_twice: set[int] = set()
        self._room = psutil.virtual_memory().available // _FREE_MEMORY_PER_BYTE
        self._walk(list(values))

    def watch(self) -> Callable[[], bool]:
        """A test of whether all is as it was. It is made in every call of a compiled function."""
        bindings, small, others = [], [], []
        for place, before in self._saved.items():
            if isinstance(place, Global):
                bindings += [(place.owner, place.name, value) for value in before]
            elif isinstance(place, Elements) and before.nbytes <= _SMALL_ARRAY_BYTES:
                small.append((place.owner, before.tobytes()))
            elif place.affects_time:
                others.append((place.holds, before))

        def is_unchanged() -> bool:  # with loops, which take a third of the time of `all`
            for owner, name, value in bindings:
                if owner.get(name) is not value:
                    return False
            for array, contents in small:
                if array.tobytes() != contents:
                    return False
            return not others or all(holds(before) for holds, before in others)

        return is_unchanged

    def find_changes(self) -> None:
        for place, before in self._saved.items():
            if not place.holds(before):
                self._saved[place] = place.read()
                if place.affects_time:
                    self.changes[place] = before
        for generator in (random, np.random):
            self._save(RandomState(generator))

    @contextlib.contextmanager
    def preserved(self) -> Iterator[None]:
        """Whatever happens inside, everything ends as the first run left it."""
        try:
            yield
        finally:
            for place, after in self._saved.items():
                if not place.holds(after):
                    place.write(after)

    def rewind(self) -> None:
        for place, before in self.changes.items():
            place.write(before)

    def stored_values(self) -> list[Any]:
        """The objects that are now in the places that the block changes."""
        return [place.read() for place, before in self.changes.items() if isinstance(before, list)]

    def is_unshared(self, array: np.ndarray) -> bool:
        """Whether there is only one way to reach this array's memory."""
        others = (v for v in self._reached.values() if isinstance(v, np.ndarray) and v is not array)
        return id(array) not in self._reached_twice and not any(np.may_share_memory(array, v) for v in others)

    def _walk(self, pending: list[Any]) -> None:
        while pending:
            value = pending.pop()
            if id(value) in self._reached:
                self._reached_twice.add(id(value))
                continue
            self._reached[id(value)] = value
            for parts in (parts_of(value), *map(self._save, places_in(value))):
                pending += [part for part in parts if type(part) not in ATOMS]

    def _save(self, place: Place) -> list[Any]:
        """Returns the objects that the place holds."""
        if isinstance(place, Elements):
            if place.owner.nbytes > self._room:
                self.notes = ["warning: an array was too large to copy, so any change to it was repeated"]
                return []
            self._room -= place.owner.nbytes
        saved = self._saved[place] = place.read()
        return saved if isinstance(saved, list) else []

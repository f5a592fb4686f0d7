"""A block's variables from before its first run, and the calls that repeat it from there."""

import io
import itertools
from collections.abc import Callable, Iterator, Sequence
from types import FrameType
from typing import Any

import numpy as np

from pybench.runners.adapter import Compiled
from pybench.runners.measure.arguments import Arguments, Snapshot
from pybench.runners.measure.timing import Timer
from pybench.suite.api.blocks.functions import Scope, as_function, names_assigned, names_read
from pybench.suite.api.blocks.places import Cell, Global
from pybench.suite.api.blocks.source import Block
from pybench.suite.api.blocks.state import State
from pybench.suite.errors import BadInput

_ENDLESS = (itertools.count, itertools.cycle)


class Replay:
    """Made before the block's first run. `first_run_ended` is called right after it."""

    def __init__(self, block: Block, frame: FrameType) -> None:
        self.block = block
        self._locals = set() if frame.f_locals is frame.f_globals else _local_names(frame)
        known = frame.f_globals | dict(frame.f_locals)
        self.variables = {name: known[name] for name in names_read(block) if name in known}
        self.scope = Scope(list(self.variables), frame.f_globals)
        as_function(block, self.scope)  # so that a block which cannot be repeated is refused before it runs
        self.notes = [note for name, value in self.variables.items() for note in self._check(name, value)]
        self.state = State(self.variables.values())

    def first_run_ended(self) -> None:
        """A variable that is rebound, and that a helper uses too, must stay one variable for both."""
        self.state.find_changes()
        used = {*self.variables, *names_assigned(self.block)}
        rebound = [place for place in self.state.changes if place.name in used]
        cells = {p.name: p.owner for p in rebound if isinstance(p, Cell) and p.name in self._locals}
        own_globals = {p.name for p in rebound if isinstance(p, Global) and p.owner is self.scope.globals}
        shared = sorted(own_globals - self._locals)
        self.variables = {name: v for name, v in self.variables.items() if name not in (*cells, *shared)}
        self.scope = Scope(list(self.variables), self.scope.globals, shared, cells)
        self.notes += self.state.notes

    def values(self) -> list[Any]:
        """The arguments for one call of the block's function, with all that they reach put back."""
        self.state.rewind()
        return list(self.variables.values())

    def timer(self, function: Callable[[Sequence[Any]], Any]) -> Timer:
        """Quick calls are batched where each can have its own copy of what the block changes."""
        values, changes = list(self.variables.values()), self.state.changes
        positions = {id(value): i for i, value in enumerate(values) if type(value) is np.ndarray}
        if not all(id(place.owner) in positions and self.state.is_unshared(place.owner) for place in changes):
            return SingleCalls(Calls(function, lambda _: self.values()), Snapshot(()))

        def with_copies(copies: Arguments) -> list[Any]:
            own = list(values)
            for place, array in zip(changes, copies, strict=True):
                own[positions[id(place.owner)]] = array
            return own

        return Timer(Calls(function, with_copies), Snapshot(tuple(changes.values())), range(len(changes)))

    def _check(self, name: str, value: Any) -> list[str]:
        if isinstance(value, (*_ENDLESS, io.IOBase)):
            return [f"the timed calls used {name} too"]
        if isinstance(value, Iterator):
            raise BadInput(
                f"{self.block.place}: {name} is an iterator, which the first run would use up. "
                "Make it inside the block, or turn it into a list"
            )
        return []


class Calls(Compiled):
    empty_call_seconds = 4e-8

    def __init__(self, function: Callable[[Any], Any], prepare: Callable[[Arguments], Any]) -> None:
        self._function, self._prepare = function, prepare
        # A method in between would double the overhead, which shows in a block of a few nanoseconds.
        vars(self)["call"] = function

    def prepare(self, args: Arguments) -> Any:
        return self._prepare(args)

    def call(self, prepared: Any) -> Any:
        return self._function(prepared)


class SingleCalls(Timer):
    """For calls that cannot be prepared ahead, because each needs the same objects put back."""

    def _batch_size(self, estimate: float) -> tuple[int, list[str]]:
        note = "timed one call at a time, to undo its changes in between; the clock adds about 0.1 µs"
        return 1, [note] if estimate < 5e-6 else []


def _local_names(frame: FrameType) -> set[str]:
    code = frame.f_code
    return {*code.co_varnames, *code.co_cellvars, *code.co_freevars, *frame.f_locals}

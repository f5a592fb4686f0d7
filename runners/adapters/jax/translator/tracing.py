"""The state of one attempt at a translation, and the ways in which an attempt gives up."""

import ast
import itertools
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakValueDictionary

import numpy as np

from pybench.runners.compiler.interpreter.frames import Refusal
from pybench.runners.compiler.interpreter.statements import Interpreter

next_serial = itertools.count().__next__
"""Numbers things in order of birth, which tells what was made inside a loop from what was made before."""


class Source(Enum):
    ARGUMENT = auto()  # a scalar argument
    INDEX = auto()  # the counter of a loop
    CARRIED = auto()  # a variable that a loop updates
    UNSTABLE = auto()  # a variable whose shape or identity differs between a loop's iterations
    DATA = auto()  # the contents of an array


class Origin(NamedTuple):
    """Why a value is unknown at compile time. `key` is the argument's number, or the loop."""

    source: Source
    key: Any = None


Origins: TypeAlias = frozenset[Origin]
DATA: Origins = frozenset({Origin(Source.DATA)})


class Untranslatable(Refusal):
    pass


class NeedsConstant(Untranslatable):
    """A traced value is needed at compile time. Another attempt may provide it."""

    def __init__(self, origins: Origins, reason: str) -> None:
        super().__init__(reason)
        self.origins = origins


class Restart(Exception):
    """The decisions have changed, so the attempt begins again."""


@dataclass
class Decisions:
    """What earlier attempts have learnt."""

    unroll_all: bool = False
    pads: bool = False
    """The last resort: arrays and lists that change length are padded, and None stands for no value yet."""
    has_threads: bool = False
    lengths: list[int] | None = None
    """The very last resort: lengths that the data decide are measured on the arguments, and compiled in."""
    longest_unrolled: int = 0
    checked: bool = False
    """A path that raises is noticed, and not only left out."""
    capacities: dict[tuple[ast.AST, str], tuple[int, ...]] = field(default_factory=dict)
    """The room set aside for each array that grows in a loop."""
    static: set[int] = field(default_factory=set)
    peeled: set[ast.AST] = field(default_factory=set)
    unrolled: dict[ast.AST, Untranslatable] = field(default_factory=dict)
    """Each with the error to raise if the loop turns out too long to unroll."""
    tables: dict[ast.AST, Any] = field(default_factory=dict)
    assumptions: list[tuple[Any, str]] = field(default_factory=list)
    """Each as its statement, and what to say if it is broken."""
    layouts: dict[Hashable, Any] = field(default_factory=dict)

    def learn(self, error: NeedsConstant) -> bool:
        """Take the mildest step that may make the value constant. False if there is none left."""
        if error.origins & DATA:
            return False
        unstable = {key for source, key in error.origins if source is Source.UNSTABLE}
        arguments = {key for source, key in error.origins if source is Source.ARGUMENT}
        loops = {key for source, key in error.origins if source is not Source.ARGUMENT}
        if unstable - self.peeled:
            self.peeled |= unstable
        elif arguments - self.static:
            self.static |= arguments
        elif loops - self.unrolled.keys():
            self.unrolled.update(dict.fromkeys(loops, error))
        else:
            return False
        return True


@dataclass(frozen=True)
class Region:
    """A loop body or a branch that is being traced."""

    serial: int
    origins: Origins
    """What decides whether, or how often, it runs."""
    is_loop: bool = False
    trips: Any = None
    """A loop's greatest count, where it has one."""
    may_stop: bool = False


@dataclass
class Trace:
    decisions: Decisions
    notes: dict[str, None] = field(default_factory=dict)
    storages: WeakValueDictionary[int, Any] = field(default_factory=WeakValueDictionary)
    regions: list[Region] = field(default_factory=list)
    events: list[Any] = field(default_factory=list)
    """Reads, writes and inner loops in order, from which a loop learns what its body does."""
    outer_events: list[list[Any]] = field(default_factory=list)
    """The events so far of each enclosing region."""
    expressions: dict[Hashable, int] = field(default_factory=dict)
    interpreter: Interpreter = field(init=False)
    statement: ast.AST | None = None
    assumptions: dict[tuple[Any, str], Any] = field(default_factory=dict)
    """For each of the decisions' assumptions, an array of one flag that is set once it is broken."""
    is_vectorised: bool = False
    """All the iterations of an enclosing loop are running at once."""
    unrolled_iterations: int = 0
    measured: dict[Any, int] = field(default_factory=dict)
    """The symbols that have been given one of the decisions' lengths."""

    def note(self, text: str) -> None:
        self.notes[text] = None

    def regions_since(self, serial: int) -> list[Region]:
        return [region for region in self.regions if region.serial > serial]

    def require_born_here(self, serial: int, reason: str) -> None:
        """Python objects can only be changed by code that runs exactly once in their life."""
        if regions := self.regions_since(serial):
            raise NeedsConstant(frozenset().union(*(region.origins for region in regions)), reason)


_current: ContextVar[Trace] = ContextVar("trace")
current = _current.get


@contextmanager
def tracing(decisions: Decisions) -> Iterator[Trace]:
    token = _current.set(Trace(decisions))
    try:
        yield current()
    finally:
        _current.reset(token)


@contextmanager
def at_compile_time() -> Iterator[None]:
    """Python's own errors on constants. NumPy did not meet them, so its path was another."""
    try:
        with np.errstate(all="ignore"):
            yield
    except (ArithmeticError, LookupError, AttributeError, TypeError, ValueError) as error:
        problem = f"{type(error).__name__}: {error}".partition("\n")[0]
        raise Untranslatable(
            f"this fails on a path that is compiled ({problem}). Guard it by a constant"
        ) from error


def fix_arguments(origins: Origins) -> None:
    """Make constants of the scalar arguments among `origins`, because they decide a shape."""
    if arguments := frozenset(origin for origin in origins if origin.source is Source.ARGUMENT):
        raise NeedsConstant(arguments, "an argument decides a shape")

"""The state of an evaluation: what each variable and field holds, and the code written so far."""

import ast
import builtins
import keyword
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, TypeAlias

import numpy as np

from pybench.runners.compiler.analyses import names
from pybench.runners.compiler.frontend.closure import Collector
from pybench.runners.compiler.objects.values import (
    LONGEST_UNROLLED,
    NUMBER,
    UNSET,
    Code,
    Fact,
    Frame,
    Instance,
    Loop,
    Maybe,
    NeededAtRunTime,
    NeedsUnrolling,
    Stuck,
    Unusable,
    Value,
    are_same,
    is_known,
    is_tuple,
    map_code,
    parts_of,
)
from pybench.runners.compiler.syntax import assignment, name

Fields: TypeAlias = dict[Any, Value]
Heap: TypeAlias = dict[Instance, Fields]
"""A `Fields` is never changed, so a shallow copy of a heap is a snapshot."""
Block: TypeAlias = list[ast.stmt]

BROKEN = "<broken>"
"""The only field of a list whose items differ in number from path to path."""
ENCLOSING = "<enclosing>"

_TWO_NAMES = (
    "the data decide whether this object is also another variable's, and one of the two is changed. "
    "Copy it, or keep an index in its place"
)


class Jump(ast.stmt):
    """Stands where a path leaves for `target`. Its body is filled once all such paths are known."""

    _fields = ("body",)
    body: Block
    target: object


@dataclass(frozen=True)
class Exit:
    jump: Jump
    heap: Heap
    value: Value


class Evaluation(ABC):
    def __init__(self, collector: Collector, at_run_time: set[Hashable], place: ast.AST) -> None:
        self.collector, self.at_run_time = collector, at_run_time
        self.place = self.statement = place
        """The innermost piece of the user's code that is being evaluated, and its statement."""
        self.heap: Heap = {}
        self.roots: list[Instance] = []
        """The arguments, and the frames of the calls under way."""
        self.block: Block = []
        self.depth = 0
        self.exits: list[Exit] = []
        self.handlers: list[Callable[[type], None]] = []
        self.calls: list[tuple[Hashable, int]] = []
        """Those under way, each with the depth at which it began."""
        self.waiting: dict[ast.expr, Value] = {}
        self.symbols: list[Value] = []
        self.spellings: dict[int, tuple[Value, ast.expr]] = {}
        """For parts of NumPy that have no name of their own, such as `np.add.at`."""
        self.stand_ins: dict[int, tuple[Value, Value]] = {}
        self.assumed: set[Fact] = set()
        self.notes: dict[str, None] = {}
        self.doubts: dict[ast.AST, str] = {}
        """What may be to blame if the answer is wrong."""
        self.whole_lists: dict[str, Hashable] = {}
        """The site of each parameter that is a long list."""
        self._homes: dict[tuple[Instance, Hashable], str] = {}
        self._uses: Counter[str] = Counter()

    @abstractmethod
    def visit(self, node: ast.expr) -> Value: ...

    @abstractmethod
    def execute(self, statements: Sequence[ast.stmt]) -> None: ...

    @abstractmethod
    def call(self, function: Value, /, *args: Value, **keywords: Value) -> Value: ...

    @abstractmethod
    def code(self, value: Value) -> ast.expr:
        """The expression that gives `value` in compiled code."""

    @property
    def frame(self) -> Frame:
        return next(root for root in reversed(self.roots) if isinstance(root, Frame))

    def fresh(self, wish: str) -> str:
        wish = re.sub(r"(_\d+)+$", "", re.sub(r"\W+", "_", wish, flags=re.ASCII)).strip("_")
        found = wish = wish if wish.isidentifier() else f"value{wish}"
        while found in self.collector.taken or hasattr(builtins, found) or keyword.iskeyword(found):
            self._uses[wish] += 1
            found = f"{wish}_{self._uses[wish] + 1}"
        self.collector.taken.add(found)
        return found

    def emit(self, statement: ast.stmt) -> None:
        statement.__dict__["written_as"] = self.statement
        self.block.append(ast.copy_location(statement, self.statement))

    @contextmanager
    def nested(self) -> Iterator[Block]:
        """For code that runs only on some paths, or repeatedly."""
        outer, self.block = self.block, []
        self.depth += 1
        try:
            yield self.block
        finally:
            self.block = outer
            self.depth -= 1

    @contextmanager
    def inside(self, frame: Frame) -> Iterator[None]:
        self.roots.append(frame)
        try:
            yield
        finally:
            self.roots.pop()

    def checkpoint(self) -> Callable[[], None]:
        """A function that undoes all that is evaluated from now on."""
        heap, exits, length = dict(self.heap), list(self.exits), len(self.block)
        marks = [(each, each.twins, each.is_stale, set(each.unsure)) for each in heap]

        def undo() -> None:
            self.heap, self.exits = dict(heap), list(exits)
            del self.block[length:]
            for each, twins, is_stale, unsure in marks:
                each.twins, each.is_stale, each.unsure = twins, is_stale, set(unsure)

        return undo

    def settled(self, value: Value, wish: str = "value") -> Value:
        """`value` evaluated, so that it can be used more than once."""
        return map_code(lambda code: code if code.name else self._named(code, self.fresh(wish)), value)

    def _named(self, code: Code, variable: str) -> Code:
        self.emit(assignment(variable, code.node))
        return replace(code, node=name(variable))

    def after(self, earlier: Sequence[Value], evaluate: Callable[[], Value]) -> list[Value]:
        """Those values and one more. They are evaluated first if that one needs statements."""
        start = len(self.block)
        last = evaluate()
        if later := self.block[start:]:
            assigned = names.assigned(*later)
            del self.block[start:]

            def held(code: Code) -> Code:
                is_safe = code.name and code.name not in assigned
                return code if is_safe else self._named(code, self.fresh("earlier"))

            earlier = map_code(held, tuple(earlier))
            self.block += later
        return [*earlier, last]

    def visit_all(self, nodes: Iterable[ast.expr], earlier: Sequence[Value] = ()) -> list[Value]:
        for node in nodes:
            earlier = self.after(earlier, lambda node=node: self.visit(node))  # type: ignore[misc]
        return list(earlier)

    def new(self, kind: type, fields: Fields, site: Hashable = None) -> Instance:
        made = Instance(kind, site=site)
        self.heap[made] = {key: self.settled(value, f"{key}") for key, value in fields.items()}
        return made

    def fields(self, owner: Instance) -> Fields:
        owner.reads += 1
        if owner.is_stale:
            raise Stuck(_TWO_NAMES)
        self.usable(self.heap[owner].get(BROKEN))
        return self.heap[owner]

    def refill(self, owner: Instance, fields: Fields) -> None:
        """The values must be settled."""
        for twin, reads in owner.twins.items():
            twin.is_stale = True
            if twin.reads > reads:
                raise Stuck(_TWO_NAMES)
        self.heap[owner] = fields

    def home(self, owner: Instance, key: Hashable) -> str:
        """The variable to which that field is assigned."""
        if (owner, key) not in self._homes:
            self._homes[owner, key] = self.fresh(f"{owner.name} {key}")
        return self._homes[owner, key]

    def store(self, owner: Instance, key: Hashable, value: Value) -> None:
        if isinstance(value, Code) and not value.name:
            value = self._named(value, self.vacated_home(owner, key))
        if isinstance(value, Instance) and not value.name:
            value.name = f"{owner.name} {key}"
        value = self.settled(value, f"{key}")
        self.refill(owner, {**self.fields(owner), key: value})

    def vacated_home(self, owner: Instance, key: Hashable) -> str:
        """Other fields may share the value in it, and are moved out of the way."""
        is_new, home = (owner, key) not in self._homes, self.home(owner, key)
        if not is_new:
            self.replace_everywhere(lambda code: code.name == home, lambda code: code.node, (owner, key))
        return home

    def replace_everywhere(
        self, concerns: Callable[[Code], bool], by: Callable[[Code], ast.expr], but: object = None
    ) -> None:
        made: dict[str, Code] = {}

        def moved(code: Code) -> Code:
            if concerns(code) and code.name not in made:
                made[code.name] = self._named(replace(code, node=by(code)), self.fresh(code.name))
            return made[code.name] if concerns(code) else code

        for owner, fields in self.heap.items():
            for key, value in fields.items():
                if any(isinstance(x, Code) and concerns(x) for x in parts_of(value)) and (owner, key) != but:
                    self.heap[owner] = {**self.heap[owner], key: map_code(moved, value)}

    def usable(self, value: Value) -> Value:
        """Where an object may be None, it is taken not to be: Python would raise if it were."""
        value = value.value if isinstance(value, Maybe) else value
        if isinstance(value, Unusable):
            raise value.error
        return value

    def known(self, value: Value, most_passes: int = LONGEST_UNROLLED) -> Value:
        """Its plain value, or UNSET. The build then holds only for the arguments from which that follows."""
        value = self.usable(value)
        codes = [part for part in parts_of(value) if isinstance(part, Code)]
        if not all(isinstance(code.example, NUMBER | range | tuple) for code in codes):
            return UNSET
        needs = {need for code in codes for need in code.needs}
        loops = [need for need in needs if isinstance(need, Loop)]
        plain = map_code(lambda code: code.example, value)
        if not is_known(plain) or any(loop.passes > most_passes for loop in loops):
            return UNSET
        if loops:
            raise NeedsUnrolling(min(loops, key=lambda loop: loop.depth))
        self.assumed |= {need for need in needs if isinstance(need, Fact)}
        return plain

    def constant(self, value: Value, what: str) -> Value:
        if (plain := self.known(value)) is UNSET:
            raise Stuck(f"{what} must be known when compiling, and the data decide it. Use if and else")
        return plain

    def number_of(self, symbol: Value) -> int:
        if not any(are_same(symbol, other) for other in self.symbols):
            self.symbols.append(symbol)
        return next(at for at, other in enumerate(self.symbols) if are_same(symbol, other))

    def is_data(self, value: Value) -> bool:
        """Whether a back end can hold it: numbers and arrays, in lists and tuples."""
        if isinstance(value, Instance):
            return value.kind is list and all(map(self.is_data, self.heap.get(value, {}).values()))
        if is_tuple(value) or type(value) is list:
            return type(value) in (tuple, list) and all(map(self.is_data, value))
        if isinstance(value, Code):
            return not value.options
        return value is None or (
            isinstance(value, NUMBER | np.ndarray | range) and not isinstance(value, Enum)
        )

    def left_to_run_time(self, owner: Instance, items: Iterable[Value]) -> Stuck:
        reason = f"the data decide the items of this {owner.kind.__name__}"
        if owner.site is not None and all(map(self.is_data, items)):
            return NeededAtRunTime(f"{reason}. Use an array", owner.site)
        return Stuck(f"{reason}, which holds more than numbers and arrays. Keep each field in an array")

    def site(self, node: Hashable) -> Hashable:
        """Our own functions count once for each place from which the user's code calls them."""
        return (node, self.place) if self.frame.scope.is_library else node

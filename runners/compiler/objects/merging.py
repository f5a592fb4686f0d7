"""Joins the heaps of paths that meet. A field whose value differs between them becomes a variable."""

import ast
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from pybench.runners.compiler.analyses import names
from pybench.runners.compiler.objects.evaluation import BROKEN, Block, Evaluation, Heap
from pybench.runners.compiler.objects.values import (
    UNSET,
    Code,
    Instance,
    Maybe,
    Unusable,
    Value,
    are_same,
    is_array,
    is_symbol,
    is_tuple,
    parts_of,
    remade,
    unusable,
)
from pybench.runners.compiler.syntax import assignment, name

Sides = tuple[Value, ...]

_DIFFERS = "the data decide what kind of thing this is. Keep one kind in each variable and field"


class Merged(NamedTuple):
    heap: Heap
    value: Value
    moves: list[Block]
    """For each path, the assignments with which it must end."""


def merged(it: Evaluation, heaps: Sequence[Heap], values: Sides = (), is_loop: bool = False) -> Merged:
    """For a loop, the heaps are those of its head so far, of its entry, and of each way back."""
    overwritten: set[str] = set()
    holder = Instance(object)
    while True:
        merger = _Merger(it, heaps, overwritten, is_loop)
        value = merger.run(values, holder)
        targets = {variable for moves in merger.moves for variable in moves}
        if not targets & merger.kept:
            merger.note_twins()
            return Merged(merger.heap, value, [_in_order(it, moves) for moves in merger.moves])
        overwritten |= targets


def is_same_heap(left: Heap, right: Heap) -> bool:
    def is_same(a: Value, b: Value) -> bool:
        if isinstance(a, tuple) and type(a) is type(b):
            return len(a) == len(b) and all(map(is_same, a, b))
        if isinstance(a, Code) and isinstance(b, Code) and a.example is b.example:
            return all(getattr(a, x) == getattr(b, x) for x in ("name", "is_numeric", "is_array", "options"))
        return are_same(a, b)

    return left.keys() == right.keys() and all(
        fields.keys() == right[owner].keys() and all(is_same(x, right[owner][k]) for k, x in fields.items())
        for owner, fields in left.items()
    )


class _Merger:
    def __init__(self, it: Evaluation, heaps: Sequence[Heap], overwritten: set[str], is_loop: bool) -> None:
        self._it, self._heaps, self._overwritten, self._is_loop = it, heaps, overwritten, is_loop
        self.heap: Heap = {}
        self.moves: list[dict[str, ast.expr]] = [{} for _ in heaps]
        self.kept: set[str] = set()
        self._made: dict[Sides, Instance] = {}
        self._reachable: dict[Sides, Instance] = {}

    def run(self, values: Sides, holder: Instance) -> Value:
        for root in self._it.roots:
            self._instance((root,) * len(self._heaps))
        value = self._value(values, holder, "result") if values else None
        self._reachable = dict(self._made)
        for owner in self._heaps[0]:  # an operand that waits for its turn may hold any of the others
            if owner not in self.heap and all(owner in heap for heap in self._heaps):
                self._instance((owner,) * len(self._heaps))
        return value

    def note_twins(self) -> None:
        for side in range(self._is_loop, len(self._heaps)):
            results: dict[Instance, list[Instance]] = {}
            for sides, made in self._reachable.items():
                if sides[side] is not UNSET:
                    results.setdefault(sides[side], []).append(made)
            for group in results.values():
                for one in group:
                    one.twins = {other: other.reads for other in group if other is not one} | one.twins

    def _value(self, sides: Sides, owner: Instance, key: Hashable) -> Value:
        present = [side for side in sides if side is not UNSET]
        if not present:
            return UNSET
        first = present[0]
        if faults := [side for side in present if isinstance(side, Unusable)]:
            return faults[0]
        if any(isinstance(x, Maybe) for x in present) or (
            any(x is None for x in present) and any(isinstance(x, Instance | tuple) for x in present)
        ):
            return self._parts(_map(_as_maybe, sides), owner, key)
        if all(isinstance(x, Instance) and x.kind is first.kind for x in present):
            return self._instance(sides)
        if isinstance(first, tuple) and all(type(x) is type(first) and len(x) == len(first) for x in present):
            return self._parts(sides, owner, key)
        if not isinstance(first, Code) and all(are_same(x, first) for x in present):
            return first
        if all(x is first for x in sides) and first.name and first.name not in self._overwritten:
            self.kept.add(first.name)
            return first
        return self._variable(sides, present, owner, key)

    def _parts(self, sides: Sides, owner: Instance, key: Hashable) -> Value:
        like = next(side for side in sides if side is not UNSET)
        columns = zip(*([UNSET] * len(like) if side is UNSET else side for side in sides), strict=True)
        return remade(like, [self._value(column, owner, (key, at)) for at, column in enumerate(columns)])

    def _variable(self, sides: Sides, present: list[Value], owner: Instance, key: Hashable) -> Value:
        it, options = self._it, list[Value]()
        parts = [part for side in present for part in parts_of(side)]
        if all(x.options if isinstance(x, Code) else is_symbol(x) for x in present):
            numbers = {
                it.number_of(each) for x in present for each in (x.options if isinstance(x, Code) else [x])
            }
            options = [it.symbols[number] for number in sorted(numbers)]
            nodes = _map(lambda x: x.node if isinstance(x, Code) else ast.Constant(it.number_of(x)), sides)
        elif lists := [x for x in parts if isinstance(x, Instance) and x.kind is list]:
            items = [x for heap in self._heaps for each in lists for x in heap.get(each, {}).values()]
            return Unusable(it.left_to_run_time(lists[0], items))
        elif all(map(it.is_data, parts)) and all(is_tuple(x) for x in present if isinstance(x, tuple)):
            nodes = _map(it.code, sides)
        else:
            return unusable(_DIFFERS)
        variable = it.home(owner, key)
        for moves, node in list(zip(self.moves, nodes, strict=True))[self._is_loop :]:
            if node is not UNSET and not (isinstance(node, ast.Name) and node.id == variable):
                moves[variable] = node
        is_numeric = all(x.is_numeric if isinstance(x, Code) else x is not None for x in present)
        are_arrays = all(map(is_array, present))
        return Code(name(variable), is_numeric and not options, options=tuple(options), is_array=are_arrays)

    def _instance(self, sides: Sides) -> Instance:
        present = [side for side in sides if side is not UNSET]
        first = present[0]
        if is_one := all(side is first for side in present):
            sides = tuple(first if first in heap else UNSET for heap in self._heaps)
        if sides in self._made:
            return self._made[sides]
        is_loops_own = self._is_loop and first not in self._heaps[1]
        made: Instance = first
        if first in self.heap or not (is_one or is_loops_own):
            made = replace(first, unsure=set(), twins={}, reads=0)
        self._made[sides], self.heap[made] = made, {}
        made.unsure |= {key for side in present for key in side.unsure}
        made.is_stale |= any(side.is_stale for side in present)
        tables = [UNSET if x is UNSET else heap[x] for x, heap in zip(sides, self._heaps, strict=True)]
        filled = [table for table in tables if table is not UNSET]
        broken = next((table for table in filled if BROKEN in table), None)
        if made.kind is list and (broken or any(len(table) != len(filled[0]) for table in filled)):
            items = (item for table in filled for item in table.values())
            self.heap[made] = broken or {BROKEN: Unusable(self._it.left_to_run_time(made, items))}
            return made
        for key in {key: None for table in filled for key in table}:
            if any(key not in table for table in filled):
                made.unsure.add(key)
            column = tuple(UNSET if table is UNSET else table.get(key, UNSET) for table in tables)
            self.heap[made][key] = self._value(column, made, key)
        return made


def _map(function: Callable[[Value], Value], sides: Sides) -> Sides:
    return tuple(UNSET if side is UNSET else function(side) for side in sides)


def _as_maybe(value: Value) -> Maybe:
    return value if isinstance(value, Maybe) else Maybe(False, UNSET) if value is None else Maybe(True, value)


def _in_order(it: Evaluation, moves: dict[str, ast.expr]) -> Block:
    """As if all were made at once."""
    waiting = dict(moves)
    reads = {variable: names.read(node) - {variable} for variable, node in moves.items()}
    with it.nested() as block:
        while ready := [x for x in waiting if not any(x in reads[other] for other in waiting)]:
            for variable in ready:
                it.emit(assignment(variable, waiting.pop(variable)))
        if waiting:
            targets = ast.Tuple([ast.Name(variable, ast.Store()) for variable in waiting], ast.Store())
            it.emit(ast.Assign([targets], ast.Tuple(list(waiting.values()), ast.Load())))
    return block

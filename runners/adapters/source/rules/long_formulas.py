"""Computes a long run of elementwise array statements element by element, in one loop.

Numba compiles a loop of its own for every array expression: a formula of 300 took it over 200 s.
"""

import ast
from collections.abc import Iterable
from dataclasses import dataclass

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import Frame, item_of
from pybench.runners.adapters.source.inference.operations import Operation, operation_of
from pybench.runners.adapters.source.nodes import array_of, changed, mark_of, type_of, typed
from pybench.runners.adapters.source.rules.loop_nest import LoopNest
from pybench.runners.compiler.analyses import liveness, names
from pybench.runners.compiler.analyses.value_types import roots_of

_FEWEST_OPERATIONS = 64


@dataclass(frozen=True, eq=False)
class _Step:
    """One operation. Its operands are earlier steps, or expressions that can be evaluated after the run."""

    operation: Operation
    operands: tuple["_Step | ast.expr", ...]


def fused(frame: Frame, statements: list[ast.stmt]) -> list[ast.stmt]:
    """`statements` are a whole function, typed."""
    walked = (node for statement in statements for node in ast.walk(statement))
    if sum(bool(array_of(node) and operation_of(node)) for node in walked) < _FEWEST_OPERATIONS:
        return statements
    liveness.annotate(statements)
    return _block(frame, statements)


def _block(frame: Frame, statements: list[ast.stmt]) -> list[ast.stmt]:
    result: list[ast.stmt] = []
    run = _Run(frame)
    for statement in statements:
        if run.take(statement):
            continue
        result += run.finished()
        if not (run := _Run(frame)).take(statement):
            if isinstance(statement, ast.If | ast.For | ast.While):
                inside = {"body": _block(frame, statement.body), "orelse": _block(frame, statement.orelse)}
                statement = changed(statement, **inside)
            result.append(statement)
    return result + run.finished()


class _Run:
    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._statements: list[ast.stmt] = []
        self._others: list[ast.stmt] = []
        """Those that have nothing to do with its arrays, and so can go first."""
        self._values: dict[str, tuple[_Step, ast.Assign]] = {}
        """For each array variable, its value so far and the last statement that gave it one."""
        self._updated: dict[str, frozenset[str]] = {}
        """The arrays from before the run that it changes in place, with their roots."""
        self._read: set[str] = set()
        self._count = 0

    def take(self, node: ast.stmt) -> bool:
        """False if the statement cannot be part of it."""
        if not isinstance(node, ast.Assign):
            return False
        target = node.targets[0]
        if is_update := _is_update(node):
            target = target.__dict__["value"]
        if not (variable := nodes.dotted(target)) or (variable in self._updated and not is_update):
            return False
        if not (array_of(node.value) and operation_of(node.value)):
            if is_update or variable in {*self._read, *self._values} or not self._can_move(node.value):
                return False
            self._others.append(node)
        elif isinstance(step := self._step(node.value), _Step):
            if is_update and variable not in self._values:
                self._updated[variable] = roots_of(type_of(target))
            is_fresh = is_update and variable not in self._updated
            self._values[variable] = step, self._values[variable][1] if is_fresh else node
        else:
            return False
        self._statements.append(node)
        return True

    def _step(self, node: ast.expr) -> "_Step | ast.expr | None":
        if array_of(node) and (operation := operation_of(node)):
            operands = list(map(self._step, operation.operands))
            self._count += 1
            return _Step(operation, tuple(filter(None, operands))) if all(operands) else None
        if isinstance(node, ast.Name) and node.id in self._values:
            return self._values[node.id][0]
        self._read |= names.read(node)
        return node if self._can_move(node) else None

    def _can_move(self, node: ast.expr) -> bool:
        changing = frozenset().union(*self._updated.values())
        return not names.read(node) & self._values.keys() and not any(
            roots_of(type_of(part)) & changing or _may_have_effects(part) for part in ast.walk(node)
        )

    def finished(self) -> list[ast.stmt]:
        if self._count < _FEWEST_OPERATIONS or not self._statements:
            return self._statements
        frame, live = self._frame, liveness.live_after(self._statements[-1]) | self._updated.keys()
        by_shape: dict[frozenset[str], list[tuple[_Step, ast.Assign]]] = {}
        for step, node in (result for name, result in self._values.items() if name in live):
            arrays = (x for each in _needed([step]) for x in each.operands if isinstance(x, ast.expr))
            by_shape.setdefault(frozenset(map(ast.unparse, filter(array_of, arrays))), []).append(
                (step, node)
            )
        groups = [[step for step, _ in results] for results in by_shape.values()]
        if sum(len(_needed(group)) for group in groups) > 2 * self._count or 4 * len(groups) > self._count:
            return self._statements  # each shape has a loop to itself, which repeats what they share
        frame.note("a long formula runs as one loop")
        computed: list[ast.stmt] = []
        stored: list[ast.stmt] = []  # only after all is computed, since they may replace what is read
        for group, results in zip(groups, by_shape.values(), strict=True):
            frame.place = results[-1][1] if frame.is_users else frame.place
            call = _loop(frame, group)
            held = typed(nodes.name(frame.new_name("formula")), type_of(call))
            computed.append(
                ast.copy_location(ast.Assign([changed(held, ctx=ast.Store())], call), frame.place)
            )
            stored += [
                changed(x, value=item_of(held, at), augments=None) for at, (_, x) in enumerate(results)
            ]
        return [*self._others, *computed, *stored]


def _is_update(node: ast.Assign) -> bool:
    """`total += ...`, where that is of the whole array and keeps its dtype."""
    place, result = mark_of(node, "augments"), array_of(node.value)
    if not (isinstance(place, ast.Name) and result and (array := array_of(place))):
        return False
    return (array.dtype, array.ndim) == (result.dtype, result.ndim)


def _may_have_effects(node: ast.AST) -> bool:
    is_pure = (
        not isinstance(node, ast.Call) or operation_of(node) or nodes.dotted(node.func).startswith("math.")
    )
    return not is_pure or isinstance(node, ast.Yield | ast.YieldFrom)


def _needed(steps: Iterable[_Step | ast.expr], found: dict[_Step, None] | None = None) -> dict[_Step, None]:
    """These steps and all that lead to them, in an order in which they can be computed."""
    found = {} if found is None else found
    for step in steps:
        if isinstance(step, _Step) and step not in found:
            _needed(step.operands, found)[step] = None
    return found


def _loop(frame: Frame, results: list[_Step]) -> ast.expr:
    """A call that gives a tuple of arrays, which have one shape."""
    axes = range(nodes.rank_of(results[0].operation.node))
    nest, lines = LoopNest(frame, len(axes)), []
    texts: dict[_Step | str, str] = {}

    def element(operand: _Step | ast.expr) -> ast.expr:
        key = operand if isinstance(operand, _Step) else ast.unparse(operand)
        if key not in texts and isinstance(operand, ast.expr):
            texts[key] = nest.element(operand)
        return ast.parse(texts[key], mode="eval").body

    for position, step in enumerate(_needed(results)):
        value = step.operation.with_operands(list(map(element, step.operands)))
        texts[step] = f"t{position}"
        lines.append(f"{texts[step]} = {ast.unparse(value)}")
    shape, index = ("".join(f"{letter}{axis}, " for axis in axes) for letter in "ni")
    outs = {f"out{position}": step for position, step in enumerate(results)}
    before = [
        f"{out} = np.empty(({shape}), {nodes.dtype_name(x.operation.result.dtype)})"
        for out, x in outs.items()
    ]
    lines += [f"{out}[{index}] = {texts[step]}" for out, step in outs.items()]
    return nest.running("formula", "\n".join(lines), before, f"return {', '.join(outs)},")

"""Moves an array expression from the statement that names it into the one that reads it.

    d = x - mean                  ->      return np.sum((d := x - mean) * d)
    return np.sum(d * d)

The loops that read `d` then compute it, and it is never stored. A long formula becomes one expression in this
way, which matters for the build too: Numba took over 200 s to compile a loop for each of 300 statements.
"""

import ast
from itertools import groupby
from typing import Any

from pybench.runners.adapters.source import effects, nodes
from pybench.runners.adapters.source.frame import Frame
from pybench.runners.adapters.source.inference.operations import operation_of
from pybench.runners.adapters.source.nodes import array_of, changed, mark_of, type_of, typed
from pybench.runners.adapters.source.rules.elementwise import is_fused
from pybench.runners.adapters.source.rules.indexing import is_advanced
from pybench.runners.compiler.analyses import liveness, names
from pybench.runners.compiler.analyses.value_types import Array, Scalar, roots_of, storage

_LONG_FORMULA = 64
_MOST_REPEATS = 4
"""In a formula of that many operations, so many loops may each compute what they share."""


class _NeededWhole(Exception):
    pass


def fused(frame: Frame, statements: list[ast.stmt]) -> list[ast.stmt]:
    """`statements` are a whole function, typed."""
    liveness.annotate(statements)
    return _block(frame, statements)


def is_fusible(node: ast.AST) -> bool:
    return bool(array_of(node) and operation_of(node)) or is_advanced(node) or bool(mark_of(node, "reduces"))


def _block(frame: Frame, statements: list[ast.stmt]) -> list[ast.stmt]:
    result: list[ast.stmt] = []
    for branches, run in groupby(statements, lambda node: isinstance(node, ast.If | ast.For | ast.While)):
        if branches:
            result += [
                changed(x, **{key: _block(frame, vars(x)[key]) for key in ("body", "orelse")}) for x in run
            ]
        else:
            result += _straight(frame, list(run))
    return result


def _straight(frame: Frame, run: list[ast.stmt]) -> list[ast.stmt]:
    count = sum(is_fusible(node) for statement in run for node in ast.walk(statement))
    if count == 0 or "live_after" not in vars(run[-1]):
        return run
    live, later = liveness.live_after(run[-1]), list[ast.stmt]()
    for statement in reversed(_assigned_once(frame, run)):
        merged = _merged(frame, statement, later, live, _MOST_REPEATS if count >= _LONG_FORMULA else 1)
        later = merged or [statement, *later]
    if len(later) == len(run):
        return run
    frame.note("temporary arrays are computed where they are read")
    return later


def _given(node: ast.stmt) -> ast.Name | None:
    """The variable that is given a new array or a number, or whose whole array is updated as by `+=`."""
    if not isinstance(node, ast.Assign):
        return None
    target, value = mark_of(node, "augments") or node.targets[0], node.value
    is_new = is_fusible(value) or isinstance(type_of(value), Scalar)
    keeps_type = storage(type_of(target)) == storage(type_of(value))
    return target if isinstance(target, ast.Name) and is_new and keeps_type else None


def _assigned_once(frame: Frame, run: list[ast.stmt]) -> list[ast.stmt]:
    """A value that a later statement replaces gets a name of its own, so that what reads it can be moved."""
    result: list[Any] = []
    last: dict[str, int] = {}
    for node in run:
        result.append(node)
        target = _given(node)
        at = last.get(target.id) if target else None
        last = {name: place for name, place in last.items() if name not in names.assigned(node)}
        if target is None:
            continue
        last[target.id] = len(result) - 1
        if at is None or not _can_rename(target, result[at], result[at + 1 :]):
            continue
        fresh = typed(nodes.name(frame.new_name(target.id)), type_of(target))
        if mark_of(node, "augments") and not mark_of(result[at], "augments"):
            result[-1] = changed(node, targets=[target], augments=None)
        result[at] = changed(result[at], targets=[changed(fresh, ctx=ast.Store())], augments=None)
        renamed = [_renamed(each, target.id, fresh.id) for each in (*result[at + 1 : -1], result[-1].value)]
        result[at + 1 :] = [*renamed[:-1], changed(result[-1], value=renamed[-1])]
    return result


def _can_rename(variable: ast.Name, first: ast.Assign, after: list[Any]) -> bool:
    """The last of `after` replaces what `first` gave to the variable."""
    if not array_of(variable):
        return variable.id not in names.read(after[-1])  # a running total is left for threads to find
    if not mark_of(after[-1], "augments"):
        return not mark_of(first, "augments")
    # A write in place can wait, or go to a new array, if only arithmetic on this name sees that memory.
    nodes_ = [node for tree in (*after[:-1], after[-1].value) for node in ast.walk(tree)]
    operands = {x for node in nodes_ if (operation := operation_of(node)) for x in operation.operands}
    roots = roots_of(type_of(variable))
    mentions = (x for x in nodes_ if isinstance(x, ast.Name) and roots & roots_of(type_of(x)))
    return all(x.id == variable.id and x in operands for x in mentions)


def _renamed(tree: Any, old: str, new: str) -> Any:
    tree = nodes.substitute(tree, {})
    for node in (*ast.walk(tree), *filter(None, [mark_of(tree, "augments")])):
        if isinstance(node, ast.Name) and node.id == old:
            node.id = new
    return tree


def _merged(
    frame: Frame, node: ast.stmt, later: list[ast.stmt], live: names.Names, repeats: int
) -> list[ast.stmt] | None:
    """The later statements with the value of `node` in place of its variable. None if it must be stored."""
    target = None if mark_of(node, "augments") else _given(node)
    if not (target and isinstance(node, ast.Assign) and array_of(value := node.value)):
        return None
    end = next((at + 1 for at, each in enumerate(later) if target.id in names.rebound(each)), None)
    readers = [at for at, each in enumerate(later[:end]) if target.id in names.read(each)]
    if not readers or (end is None and target.id in live) or mark_of(value, "reduces"):
        return None
    if any(map(effects.has_effects, (value, later[readers[-1]]))) or any(
        effects.may_change(each, value) for each in later[: readers[-1]]
    ):
        return None
    count = sum(
        nodes.dotted(x) == target.id and isinstance(x.ctx, ast.Load)
        for at in readers
        for x in ast.walk(later[at])
        if isinstance(x, ast.Name)
    )
    uses = _Uses(frame, target.id, value, is_single=count == 1)
    try:
        result = [uses.filled(each, None, None) if at in readers else each for at, each in enumerate(later)]
    except _NeededWhole:
        return None
    has_calls = any(isinstance(x, ast.Call) and not operation_of(x) for x in ast.walk(value))
    return result if len(uses.nests) <= (1 if has_calls else repeats) else None


class _Uses:
    """Puts the value in place of the variable: once in each nest of loops, which then knows it by name."""

    def __init__(self, frame: Frame, variable: str, value: ast.expr, is_single: bool) -> None:
        self._frame, self._variable, self._value, self._is_single = frame, variable, value, is_single
        self._name = nodes.marked(typed(nodes.name(f"{variable}@{id(value)}"), type_of(value)), "element")
        self.nests: list[ast.AST] = []

    def filled(self, node: Any, parent: ast.AST | None, nest: ast.expr | None) -> Any:
        """`nest` is the expression whose loops read `node` element by element."""
        if isinstance(node, ast.Name) and node.id == self._variable and isinstance(node.ctx, ast.Load):
            return self._use(node, parent, nest)
        if not isinstance(node, ast.AST):
            return [self.filled(item, parent, nest) for item in node] if isinstance(node, list) else node
        if isinstance(node, nodes.CONDITIONAL) and self._variable in names.read(node):
            raise _NeededWhole
        inside = self._nest_of(node, nest) if isinstance(node, ast.expr) else None
        return changed(node, **{key: self.filled(x, node, inside) for key, x in ast.iter_fields(node)})

    def _nest_of(self, node: ast.expr, outer: ast.expr | None) -> ast.expr | None:
        if isinstance(node, ast.Call) and mark_of(node, "reduces"):
            return node.args[0]
        for nest in (outer, node):
            whole = nest and array_of(nest)
            if isinstance(whole, Array) and is_fused(node, whole, self._frame) and not is_advanced(node):
                return nest
        return None

    def _use(self, node: ast.Name, parent: ast.AST | None, nest: ast.expr | None) -> ast.expr:
        is_stored = isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Subscript)
        if self._is_single and parent and (is_stored or is_fusible(parent) or nest):
            return self._value
        if nest is None:
            raise _NeededWhole
        if nest in self.nests:
            return self._name
        self.nests.append(nest)
        return typed(ast.NamedExpr(self._name, self._value), type_of(self._value))

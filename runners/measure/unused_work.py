"""Finds work that NumPy does and a compiler may skip, because nothing uses its result.

The search is hopeful rather than sound. What it finds is cut out, and counts only if the kernel then gives
the same answer in much less time.
"""

import ast
import contextlib
import time
from collections.abc import Callable
from typing import Any

from pybench.runners.adapter import Outputs
from pybench.runners.compiler.frontend.closure import collect
from pybench.runners.compiler.frontend.program import MODULES, Program
from pybench.runners.measure.validation import Reference

_NOTABLE_SHARE = 0.25
_ENOUGH_SECONDS, _MOST_CALLS = 0.1, 20
_VIEWS = ("asarray", "ascontiguousarray", "reshape", "ravel", "view", "transpose", "swapaxes", "moveaxis")
_WRITES = ("append", "extend", "pop", "update", "at", "fill", "fill_diagonal", "copyto", "put", "putmask")


def unused_work(reference: Reference) -> list[str]:
    with contextlib.suppress(Exception):  # the front end refuses the kernel, or the cut broke it
        program = collect(reference.function)
        module, cuts = program.module(), list[ast.stmt]()
        for function in (node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)):
            function.body = _Pruner(function, cuts).block(function.body, set())
        if cuts:
            return _confirmed(program, module, max(cuts, key=lambda cut: len(ast.dump(cut))), reference)
    return []


def _confirmed(program: Program, pruned: ast.Module, cut: ast.stmt, reference: Reference) -> list[str]:
    names = {**MODULES, **program.constants}
    exec(compile(ast.fix_missing_locations(pruned), "<kernel>", "exec"), names)
    share = 1 - _seconds(names[program.entry], reference) / _seconds(reference.function, reference)
    if share < _NOTABLE_SHARE:
        return []
    return [
        f"warning: {min(share, 0.99):.0%} of NumPy's time goes to work whose result is unused, as at "
        f"{program.locate(cut.lineno)}, which a compiler may skip. Return that result, or remove the work"
    ]


def _seconds(function: Callable[..., Any], reference: Reference) -> float:
    times: list[float] = []
    while len(times) < _MOST_CALLS and sum(times) < _ENOUGH_SECONDS:
        args, start = reference.inputs.fresh(), time.perf_counter()
        returned = function(*args)
        times.append(time.perf_counter() - start)
        if len(times) == 1:
            reference.check(Outputs(returned, args))
    return min(times)


class _Pruner:
    """Walks backwards with the names whose values still matter, and drops what feeds none of them."""

    def __init__(self, function: ast.FunctionDef, cuts: list[ast.stmt]) -> None:
        self._cuts = cuts
        # A write to an argument, to a view or to a row reaches the caller; one to a new array need not.
        assignments = [node for node in ast.walk(function) if isinstance(node, ast.Assign)]
        made = {name for node in assignments for name in _names(*node.targets, context=ast.Store)}
        shared = [target for node in assignments if not _is_new(node.value) for target in node.targets]
        parameters = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
        self._private = made - parameters - _names(*shared, context=ast.Store)

    def block(self, body: list[ast.stmt], needed: set[str], prunes: bool = True) -> list[ast.stmt]:
        """`needed` goes in as it is after the block, and is left as it is before."""
        kept = [statement for statement in reversed(body) if self._keeps(statement, needed, prunes)]
        return kept[::-1] or [ast.Pass()]

    def _keeps(self, statement: ast.stmt, needed: set[str], prunes: bool) -> bool:
        match statement:
            case ast.Assign(targets, value) if all(self._is_idle(target, needed) for target in targets):
                return self._cut(statement, value, prunes)
            case ast.AugAssign(target, _, value) if _root(target) in self._private - needed:
                return self._cut(statement, value, prunes)
            case ast.Expr(value) if _is_new(value):
                return self._cut(statement, value, prunes)
            case ast.For() | ast.While():
                self._loop(statement, needed, prunes)
            case ast.If(test, body, orelse):
                branches = [set(needed), set(needed)]
                blocks = [self.block(*each, prunes) for each in zip((body, orelse), branches, strict=True)]
                if prunes:
                    statement.body, statement.orelse = blocks
                needed.update(*branches, _names(test))
            case _:
                if isinstance(statement, ast.Assign):
                    needed -= _names(*statement.targets, context=ast.Store)
                needed |= _names(statement)
                if isinstance(statement, ast.AugAssign):
                    needed.add(_root(statement.target))
        return True

    def _loop(self, loop: ast.For | ast.While, needed: set[str], prunes: bool) -> None:
        needed |= _names(loop.iter if isinstance(loop, ast.For) else loop.test, *loop.orelse)
        while True:
            self.block(loop.body, at_start := set(needed), prunes=False)
            if at_start <= needed:
                break
            needed |= at_start
        if not prunes:
            return
        loop.body = self.block(loop.body, set(needed))
        if isinstance(loop, ast.For) and _each_pass_overwrites(loop):
            self._cuts.append(loop)
            loop.iter = ast.Subscript(loop.iter, ast.Slice(ast.Constant(-1)), ast.Load())

    def _is_idle(self, target: ast.expr, needed: set[str]) -> bool:
        if isinstance(target, ast.Tuple):
            return all(self._is_idle(part, needed) for part in target.elts)
        return _root(target) not in needed and (
            isinstance(target, ast.Name) or _root(target) in self._private
        )

    def _cut(self, statement: ast.stmt, value: ast.expr, prunes: bool) -> bool:
        is_work = any(isinstance(node, ast.BinOp | ast.Call | ast.Compare) for node in ast.walk(value))
        if prunes and is_work:
            self._cuts.append(statement)
        return False


def _each_pass_overwrites(loop: ast.For) -> bool:
    """Whether only the last pass counts, as in a loop that was put there to make a timing longer."""
    counters, fresh = _names(loop.target, context=ast.Store), set[str]()
    stores = [node for node in loop.body if isinstance(node, ast.Assign)]
    written = {_root(target) for node in stores for target in node.targets}
    for node in stores:
        if _names(node.value) & (written - fresh) or _names(*node.targets) & counters:
            return False
        fresh |= {_root(target) for target in node.targets}
    return len(stores) == len(loop.body)


def _is_new(value: ast.expr) -> bool:
    """Arithmetic, a number, or a call of NumPy's that is not known to write or to give a view."""
    match value:
        case ast.Call(ast.Attribute(owner, name), _, keywords):
            sorts_in_place = name in ("sort", "partition") and _root(owner) != "np"
            writes = name in _WRITES or sorts_in_place or any(each.arg == "out" for each in keywords)
            return not writes and name not in _VIEWS
    return isinstance(value, ast.BinOp | ast.UnaryOp | ast.Compare | ast.Constant | ast.List)


def _root(target: ast.expr) -> str:
    while isinstance(target, ast.Subscript | ast.Attribute):
        target = target.value
    return target.id if isinstance(target, ast.Name) else ""


def _names(*nodes: ast.AST, context: type[ast.expr_context] = ast.Load) -> set[str]:
    parts = (part for node in nodes for part in ast.walk(node))
    return {part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, context)}

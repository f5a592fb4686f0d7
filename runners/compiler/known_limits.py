"""Tells whether a wrong answer comes from a known limit of compilers: 64-bit integers, or C order."""

import ast
import copy
from typing import Any

import numpy as np

from pybench.runners.compiler.analyses.growth import is_mask
from pybench.runners.compiler.frontend.program import MODULES, Program
from pybench.runners.compiler.passes.integer_checks import OUTGROWS
from pybench.runners.compiler.recursion import room_to_recurse
from pybench.runners.measure.arguments import Arguments, Snapshot

_CHECK = "<check>"


@room_to_recurse()
def refuse_known_limits(program: Program, args: Arguments, copies_to_transpose: bool = False) -> None:
    """Runs the kernel in Python, and raises Unsupported at the first. The check would slow a build.

    `copies_to_transpose` is for a compiler that has no views with three or more axes reordered.
    """
    module = program.module()
    watcher = _Watcher(dict(zip(ast.walk(module), ast.walk(program.module()), strict=True)))
    ast.fix_missing_locations(watcher.visit(module))

    def check(value: Any, place: int) -> Any:
        if type(value) is int and not -(2**63) <= value < 2**64:
            raise program.unsupported(watcher.places[place], OUTGROWS)
        is_transposed = isinstance(value, np.ndarray) and np.isfortran(value)
        if is_transposed and place in watcher.written_through:
            reason = "this array is in Fortran order, so NumPy writes to a copy of it. Write through .flat"
            raise program.unsupported(watcher.places[place], reason)
        if copies_to_transpose and place in watcher.written and _has_reordered_axes(value):
            reason = (
                "this write is lost, since reordering three axes makes a copy here. Index the array itself"
            )
            raise program.unsupported(watcher.places[place], reason)
        return value

    names = {**MODULES, _CHECK: check, **copy.deepcopy(dict(program.constants))}
    exec(compile(module, "<kernel>", "exec"), names)
    with np.errstate(all="ignore"):
        names[program.entry](*Snapshot(args).fresh())


class _Watcher(ast.NodeTransformer):
    def __init__(self, as_written: dict[ast.AST, ast.AST]) -> None:
        self._as_written = as_written
        self.places: list[ast.AST] = []
        self.written_through: set[int] = set()
        self.written: set[int] = set()

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.BinOp(op=op) if isinstance(op, ast.BitAnd) or is_mask(node):
                return node
            case ast.Subscript(ast.Call(ast.Attribute(_, "reshape" | "ravel") as method), _, ast.Store()):
                place = self._place(node)
                self.written_through.add(place)
                method.value = _checked(method.value, place)
                return node
            case ast.Subscript(ctx=ast.Store()):
                place = self._place(node)
                self.written.add(place)
                self.generic_visit(node)
                node.value = _checked(node.value, place)
                return node
            case ast.BinOp() | ast.Call():
                place = self._place(node)
                return _checked(self.generic_visit(node), place)
            case ast.AugAssign(ast.Name(name), ast.Mult() | ast.Add() | ast.Pow() | ast.LShift()):
                check = ast.Expr(_checked(ast.Name(name, ast.Load()), self._place(node)))
                return [self.generic_visit(node), check]
        return self.generic_visit(node)

    def _place(self, node: ast.AST) -> int:
        self.places.append(self._as_written[node])
        return len(self.places) - 1


def _has_reordered_axes(value: Any) -> bool:
    if not isinstance(value, np.ndarray) or value.ndim < 3 or value.base is None:
        return False
    steps = [abs(stride) for stride, length in zip(value.strides, value.shape, strict=True) if length > 1]
    return steps != sorted(steps, reverse=True)


def _checked(value: Any, place: int) -> ast.expr:
    return ast.Call(ast.Name(_CHECK, ast.Load()), [value, ast.Constant(place)], [])

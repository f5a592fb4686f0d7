"""Tells whether a wrong answer comes from a Python integer that needs more than 64 bits."""

import ast
import cmath
import copy
import math
from typing import Any

import numpy as np

from pybench.runners.arguments import Arguments, Snapshot
from pybench.runners.frontend.program import Program

_CHECK = "<fits>"


def refuse_wide_integers(program: Program, args: Arguments) -> None:
    """Runs the kernel in Python, and raises Unsupported at the first. The check would slow a build."""
    watcher = _Watcher()
    module = ast.fix_missing_locations(watcher.visit(program.module()))

    def fits(value: Any, place: int) -> Any:
        if type(value) is int and not -(2**63) <= value < 2**64:
            reason = "this Python integer outgrows 64 bits. Start it as a float, or take it modulo a number"
            raise program.unsupported(watcher.places[place], reason)
        return value

    names = {"np": np, "math": math, "cmath": cmath, _CHECK: fits, **copy.deepcopy(dict(program.constants))}
    exec(compile(module, "<kernel>", "exec"), names)
    with np.errstate(all="ignore"):
        names[program.entry](*Snapshot(args).fresh())


class _Watcher(ast.NodeTransformer):
    def __init__(self) -> None:
        self.places: list[ast.AST] = []

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.BinOp(op=ast.BitAnd() | ast.Mod()):
                return node  # what wraps inside comes out right
            case ast.BinOp() | ast.Call():
                place = self._place(node)
                return _checked(self.generic_visit(node), place)
            case ast.AugAssign(ast.Name(name), ast.Mult() | ast.Add() | ast.Pow() | ast.LShift()):
                check = ast.Expr(_checked(ast.Name(name, ast.Load()), self._place(node)))
                return [self.generic_visit(node), check]
        return self.generic_visit(node)

    def _place(self, node: ast.AST) -> int:
        self.places.append(copy.deepcopy(node))
        return len(self.places) - 1


def _checked(value: Any, place: int) -> ast.expr:
    return ast.Call(ast.Name(_CHECK, ast.Load()), [value, ast.Constant(place)], [])

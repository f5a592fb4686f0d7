"""Marks the operators that could take a Python integer past 64 bits, so that a back end checks them.

Only a back end knows whether the operands are Python integers. The mark is shown here as a call.

Before:
    def kernel(x):
        product, total = 1, 0
        for k in range(1, len(x)):
            product *= k
            total += 2 * k
        return product, total

After:
    def kernel(x):
        product, total = 1, 0
        for k in range(1, len(x)):
            product *= checked(k)
            total += 2 * k
        return product, total
"""

import ast
from dataclasses import replace

from pybench.runners.compiler.analyses.growth import may_outgrow
from pybench.runners.compiler.frontend.program import Program
from pybench.runners.compiler.syntax import changed, mark_of

OUTGROWS = "this Python integer outgrows 64 bits. Start it as a float, or take it modulo a number"


def mark_integer_checks(program: Program) -> Program:
    functions = program.copied_functions()
    remainders = (x for function in functions for x in ast.walk(function) if isinstance(x, ast.BinOp))
    reduced = {part for x in remainders if isinstance(x.op, ast.Mod) for part in ast.walk(x.left)}
    for operation in may_outgrow(functions, program.entry):
        operation.op = changed(operation.op, checked=True, reduced=operation in reduced)
    return replace(program, functions=tuple(functions))


def is_checked(op: ast.operator) -> bool:
    return bool(mark_of(op, "checked"))


def is_reduced(op: ast.operator) -> bool:
    """It is checked, and stands on the left of a `%`."""
    return bool(mark_of(op, "reduced"))

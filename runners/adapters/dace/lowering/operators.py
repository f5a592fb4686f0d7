"""Python's operators, on numbers, arrays and the values that exist only while compiling."""

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.elementwise import elementwise
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.iteration import stored_like
from pybench.runners.adapters.dace.lowering.library.products import matmul
from pybench.runners.adapters.dace.lowering.lists import StoredList, fixed_list
from pybench.runners.adapters.dace.lowering.scalars import apply_operator
from pybench.runners.adapters.dace.lowering.values import Array, Scalar, Value, constant, is_plain
from pybench.runners.compiler.frontend.operators import OPERATORS


def operate(b: Builder, kind: type[ast.AST], *operands: Value) -> Value:
    if kind is ast.MatMult:
        return matmul(b, *operands)
    if kind in (ast.Is, ast.IsNot):
        return _is(*operands) == (kind is ast.Is)
    function, ufunc = OPERATORS[kind]
    has_array = any(isinstance(operand, Array) for operand in operands)
    stored = [operand for operand in operands if isinstance(operand, StoredList)]
    if stored and not has_array:
        if kind is ast.Add and all(isinstance(operand, list | StoredList) for operand in operands):
            return stored_like(b, stored[0], *operands)
        raise Inexpressible("a list that a loop fills takes no operator but +. Make an array of it first")
    if not has_array and any(isinstance(operand, tuple | list) for operand in operands):
        if kind is ast.Mult:
            operands = tuple(x if isinstance(x, tuple | list) else constant(x, "a count") for x in operands)
        return folded(b, function, operands if kind in (ast.Add, ast.Mult) else constant(operands, "a tuple"))
    if all(map(is_plain, operands)):
        return folded(b, function, operands)
    if kind in (ast.Eq, ast.NotEq) and any(
        operand is None or isinstance(operand, str) for operand in operands
    ):
        return kind is ast.NotEq
    if kind is ast.Mod and isinstance(operands[1], int) and operands[1] == 2**64:
        return operate(b, ast.BitAnd, operands[0], 2**64 - 1)
    return elementwise(b, partial(apply_operator, b, ufunc, function), *operands)


def folded(b: Builder, function: Callable[..., Any], operands: Sequence[Value]) -> Value:
    """Worked out now, by Python itself."""
    try:
        with np.errstate(all="ignore"):
            result = function(*operands)
    except (ArithmeticError, TypeError, ValueError) as error:
        raise Inexpressible(f"this raises {type(error).__name__} ({error}). Mend it") from error
    return fixed_list(b, result) if type(result) is list else result


def _is(left: Value, right: Value) -> bool:
    if isinstance(left, Array | Scalar) and isinstance(right, Array | Scalar | bool):
        raise Inexpressible("`is` is lowered only against None. Use == or a flag")
    return left is right

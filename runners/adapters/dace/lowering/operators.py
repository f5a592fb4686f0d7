"""Python's operators, on numbers, arrays and the values that exist only while compiling."""

import ast
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from pybench.runners.adapters.dace.lowering.branches import truth
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.elementwise import as_array, elementwise
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.iteration import items_of, stored_like
from pybench.runners.adapters.dace.lowering.library import reductions
from pybench.runners.adapters.dace.lowering.library.products import matmul
from pybench.runners.adapters.dace.lowering.lists import StoredList, fixed_list
from pybench.runners.adapters.dace.lowering.scalars import apply_operator
from pybench.runners.adapters.dace.lowering.values import Array, Scalar, Value, constant, is_number, is_plain
from pybench.runners.compiler.frontend.operators import OPERATORS


def operate(b: Builder, kind: type[ast.AST], *operands: Value) -> Value:
    if kind is ast.MatMult:
        return matmul(b, *operands)
    if kind in (ast.Is, ast.IsNot):
        return _is(*operands) == (kind is ast.Is)
    if kind in (ast.In, ast.NotIn):
        found = _contains(b, *operands)
        return found if kind is ast.In else operate(b, ast.Eq, found, False)
    function, ufunc = OPERATORS[kind]
    has_array = any(isinstance(operand, Array) for operand in operands)
    stored = [operand for operand in operands if isinstance(operand, StoredList)]
    if stored and not has_array:
        if kind is ast.Add and all(isinstance(operand, list | StoredList) for operand in operands):
            return stored_like(b, stored[0], *operands)
        raise Inexpressible("a list that a loop fills takes no operator but +. Make an array of it first")
    if not has_array and any(isinstance(operand, tuple | list) for operand in operands):
        return _on_sequences(b, kind, function, operands)
    if all(map(is_plain, operands)):
        return _folded(function, operands)
    if kind in (ast.Eq, ast.NotEq) and any(
        operand is None or isinstance(operand, str) for operand in operands
    ):
        return kind is ast.NotEq
    if kind is ast.Mod and isinstance(operands[1], int) and operands[1] == 2**64:
        return operate(b, ast.BitAnd, operands[0], 2**64 - 1)
    return elementwise(b, partial(apply_operator, b, ufunc, function), *operands)


def _folded(function: Callable[..., Any], operands: tuple[Value, ...]) -> Value:
    try:
        with np.errstate(all="ignore"):
            return function(*operands)
    except (ArithmeticError, TypeError, ValueError) as error:
        raise Inexpressible(f"this raises {type(error).__name__} ({error}). Mend it") from error


def _on_sequences(
    b: Builder, kind: type[ast.AST], function: Callable[..., Any], operands: tuple[Value, ...]
) -> Value:
    if kind is ast.Mult:
        operands = tuple(
            x if isinstance(x, tuple | list) else constant(x, "a repeat count") for x in operands
        )
    elif kind is not ast.Add:
        operands = constant(operands, "what is compared with a tuple")
    result = _folded(function, operands)
    return fixed_list(b, result) if type(result) is list else result


def _is(left: Value, right: Value) -> bool:
    if isinstance(left, Array | Scalar) and isinstance(right, Array | Scalar | bool):
        raise Inexpressible("`is` is lowered only against None. Use == or a flag")
    return left is right


def _contains(b: Builder, wanted: Value, container: Value) -> Value:
    if is_number(wanted) and isinstance(container, Array | StoredList):
        return truth(
            b, reductions.reduce(np.logical_or, b, operate(b, ast.Eq, as_array(b, container), wanted), None)
        )
    matches = (operate(b, ast.Eq, wanted, item) for item in items_of(b, container))
    return reduce(partial(operate, b, ast.BitOr), matches, False)

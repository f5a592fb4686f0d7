"""Elementwise operations, whether they are written as operators or as calls."""

import ast
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.inference.stand_ins import result_type
from pybench.runners.adapters.source.nodes import changed, type_of
from pybench.runners.adapters.source.target import Target
from pybench.runners.compiler.analyses.dtypes import common_dtype
from pybench.runners.compiler.analyses.value_types import FLOAT, Array, Scalar, Type, is_known
from pybench.runners.compiler.frontend.operators import OPERATORS


@dataclass(frozen=True)
class Operation:
    node: ast.expr
    name: str
    """That of the ufunc, "where" or "astype"."""
    operands: tuple[ast.expr, ...]
    types: tuple[Scalar | Array, ...]
    result: Scalar | Array

    def with_operands(self, operands: list[ast.expr]) -> ast.expr:
        if isinstance(self.node, ast.BinOp):
            return changed(self.node, left=operands[0], right=operands[1])
        if isinstance(self.node, ast.Compare):
            return changed(self.node, left=operands[0], comparators=operands[1:])
        if isinstance(self.node, ast.UnaryOp):
            return changed(self.node, operand=operands[0])
        return changed(self.node, args=operands)

    @property
    def computed_in(self) -> tuple[np.dtype[Any], ...]:
        """The dtype to which NumPy converts each operand first."""
        if self.name == "where":
            return np.dtype(np.bool_), self.result.dtype, self.result.dtype
        if self.name.startswith("logical_") or self.name == "ldexp":
            return tuple(found.dtype for found in self.types)
        common = common_dtype(*self.types)
        return (
            common if self.result.dtype.kind == "b" else np.result_type(common, self.result.dtype),
        ) * len(self.types)


def operation_of(node: ast.AST) -> Operation | None:
    result = nodes.number_of(node)
    if result is None or nodes.mark_of(node, "settled") or is_known(result):
        return None
    operands: list[ast.expr]
    if isinstance(node, ast.BinOp | ast.UnaryOp) and type(node.op) in OPERATORS:
        name = OPERATORS[type(node.op)][1].__name__
        operands = [node.left, node.right] if isinstance(node, ast.BinOp) else [node.operand]
    elif isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in OPERATORS:
        name, operands = OPERATORS[type(node.ops[0])][1].__name__, [node.left, *node.comparators]
    elif isinstance(node, ast.Call) and (name := nodes.mark_of(node, "elementwise")):
        operands = node.args
    else:
        return None
    types = tuple(found for found in map(nodes.number_of, operands) if found)
    return Operation(node, name, tuple(operands), types, result) if len(types) == len(operands) else None


def is_elementwise(function: Any, count: int) -> bool:
    if isinstance(function, np.ufunc):
        return function.signature is None and function.nout == 1 and function.nin == count
    return function is np.where and count == 3


def elementwise_type(target: Target, function: Callable[..., Any], operands: list[ast.expr]) -> Type:
    types = [type_of(operand) for operand in operands]
    found = result_type(function, types)
    numbers = [each for each in types if isinstance(each, Scalar | Array)]
    if isinstance(found, Scalar) and found.weak and found.dtype.kind in "iu" and found.value is None:
        if function is operator.pow and _is_negated(operands[1]):
            return FLOAT
        # A Python integer too large for int64 makes the arithmetic around it unsigned.
        return replace(found, dtype=common_dtype(found, *numbers))
    if not isinstance(found, Array):
        return found
    arrays = [each for each in types if isinstance(each, Array)]
    long = {axis + found.ndim - a.ndim for a in arrays for axis in range(a.ndim) if axis not in a.unit}
    is_transposed = target.numba and all(x.layout == "transposed" for x in arrays if x.ndim == found.ndim)
    unit, grown = frozenset(range(found.ndim)) - long, all(array.grown for array in arrays)
    return Array(
        found.dtype,
        found.ndim,
        "transposed" if is_transposed else "plain",
        unit,
        grown=grown and bool(arrays),
    )


def _is_negated(node: ast.expr) -> bool:
    """As in `2 ** -k`, which is a float in Python."""
    return isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub) and not is_known(type_of(node))

"""Array expressions stay the compiler's own, except the parts that it would get wrong: those become loops."""

import ast
from collections.abc import Iterator

import numpy as np

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import Frame
from pybench.runners.adapters.source.inference.operations import Operation, operation_of
from pybench.runners.adapters.source.nodes import array_of
from pybench.runners.adapters.source.rules import scalars
from pybench.runners.adapters.source.rules.loop_nest import LoopNest, has_new_axes
from pybench.runners.compiler.analyses.value_types import Array, Scalar, is_narrow

# Pythran has SIMD versions of these for whole arrays, which a loop over elements would lose.
_VECTORISED = {"exp", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan", "tanh", "sinh", "cosh"}
_VECTORISED |= {"arcsin", "arccos", "arctan", "arctan2", "cbrt"}
_IN_DOUBLE_PRECISION = ("divide", "remainder", "floor_divide")
"""Pythran gives float64 for these, even of float32 arrays."""


def array_expression(node: ast.expr, frame: Frame) -> ast.expr | None:
    operation = _array_operation(node)
    if operation is None:
        return None
    if reason := reason_for_loops(node, frame):
        frame.note(reason)
        nest = LoopNest(frame, nodes.rank_of(node))
        return nest.filling("elementwise", element(node, nest, frame), operation.result.dtype)
    if not scalars.changes_precision(operation):
        return None
    operands = scalars.in_numpy_precision(operation)
    if operands != list(operation.operands):
        frame.note(scalars.precision_note(operation))
    return nodes.settled(operation.with_operands(operands))


def reason_for_loops(node: ast.expr, frame: Frame) -> str | None:
    return next(filter(None, (_fault(operation, frame) for operation in _fused(node, frame))), None)


def element(node: ast.expr, nest: LoopNest, frame: Frame, sets_length: bool = True) -> str:
    """The text of the expression for one element."""
    fused = {id(operation.node): operation for operation in _fused(node, frame)}

    def for_one(part: ast.expr) -> ast.expr:
        if operation := fused.get(id(part)):
            return operation.with_operands([for_one(operand) for operand in operation.operands])
        return ast.parse(nest.element(part, sets_length=sets_length), mode="eval").body

    return ast.unparse(for_one(node))


def _array_operation(node: ast.expr) -> Operation | None:
    return operation_of(node) if array_of(node) else None


def _fused(node: ast.expr, frame: Frame) -> Iterator[Operation]:
    """The operations that one loop would cover. Smaller operands are left out, so as not to repeat them."""
    operation = _array_operation(node)
    if operation is None:
        return
    if frame.target.pythran and operation.name in _VECTORISED and not _fault(operation, frame):
        return
    yield operation
    for operand in operation.operands:
        if _outline(operand) == _outline(node):
            yield from _fused(operand, frame)


def _outline(node: ast.expr) -> tuple[int, frozenset[int]] | None:
    array = array_of(node)
    return (array.ndim, array.unit) if array else None


def _fault(operation: Operation, frame: Frame) -> str | None:
    target, arrays = frame.target, [found for found in operation.types if isinstance(found, Array)]
    if target.thorough:
        return "array expressions as loops"
    if scalars.helper_for(operation, frame):
        return f"np.{operation.name} as a loop, for NumPy's meaning"
    if scalars.changes_precision(operation) and not _is_plain_floating(operation, arrays):
        return "loops keep NumPy's dtypes and wraparound"
    widens = operation.name in _IN_DOUBLE_PRECISION and operation.result.dtype == np.float32
    if target.pythran and (widens or _counts_with_booleans(operation)):
        return "loops keep NumPy's dtypes and wraparound"
    is_float_function = operation.name in (*_VECTORISED, "sqrt", "hypot", "fabs", "rint", "copysign")
    if target.pythran and is_float_function and any(array.dtype.kind in "biu" for array in arrays):
        return f"np.{operation.name} of integers as a loop"
    broadcasts = len({(array.ndim, array.unit) for array in arrays}) > 1 or any(
        array.grown for array in arrays
    )
    if broadcasts and (target.pythran or target.parallel):
        return "broadcasting as loops"
    is_reordered = any(array.layout == "transposed" for array in arrays) or any(
        map(has_new_axes, operation.operands)
    )
    return "expressions on transposed or expanded views as loops" if is_reordered and target.pythran else None


def _counts_with_booleans(operation: Operation) -> bool:
    """Pythran gives an integer the dtype of the array beside it, so `mask + 1` would be Boolean."""
    kinds = {(type(found), found.dtype.kind) for found in operation.types[operation.name == "where" :]}
    return kinds == {(Array, "b"), (Scalar, "i")}


def _is_plain_floating(operation: Operation, arrays: list[Array]) -> bool:
    """Whether converting the scalars will do: the arrays are floating, and one has the result's dtype."""
    dtype = operation.computed_in[-1]
    dtypes = {array.dtype for array in arrays[operation.name == "where" :]}
    widens_exactly = not is_narrow(dtype) and all(each.kind == dtype.kind for each in dtypes)
    return dtype.kind in "fc" and dtype in dtypes and (len(dtypes) == 1 or widens_exactly)

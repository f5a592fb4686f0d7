"""Finds the matrix products that have a cheaper form."""

import ast

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import Frame
from pybench.runners.adapters.source.inference.operations import operation_of
from pybench.runners.adapters.source.library import catalogue, linear_algebra
from pybench.runners.adapters.source.nodes import array_of, rank_of
from pybench.runners.adapters.source.rules.loop_nest import untransposed
from pybench.runners.registry import OWN_LIMIT


def cheaper_form(frame: Frame, left: ast.expr, right: ast.expr) -> ast.expr | None:
    if not all((array := array_of(side)) and array.dtype.kind == "f" for side in (left, right)):
        return None
    if rank_of(right) == 1 and (factors := _scaled_matrix(left)):
        frame.note("a factor is moved out of a matrix product")
        return frame.expression("_0 * np.dot(_1, _2)", *factors, right)
    if not _are_transposes(left, right):
        return None
    if frame.target.numba:
        frame.note(f"{OWN_LIMIT}Numba computes both halves of a matrix's product with its transpose")
        return None
    frame.note("one half of a matrix's product with its transpose")
    matrix = untransposed(left)
    return frame.call(catalogue.parsed(linear_algebra.gram), [matrix, nodes.constant(matrix is left)])


def _scaled_matrix(node: ast.expr) -> list[ast.expr] | None:
    """The number and the matrix."""
    operation = operation_of(node)
    if operation is None or operation.name != "multiply":
        return None
    number, matrix = sorted(operation.operands, key=rank_of)
    array = array_of(matrix)
    is_scaled = array and array.ndim == 2 and array.dtype == operation.result.dtype and not array_of(number)
    return [number, matrix] if is_scaled else None


def _are_transposes(left: ast.expr, right: ast.expr) -> bool:
    first, second = untransposed(left), untransposed(right)
    orders = [tuple(nodes.mark_of(side, "transposes") or ()) for side in (left, right)]
    is_same = isinstance(first, ast.Name) and nodes.dotted(second) == first.id
    return is_same and sorted(orders) == [(), (1, 0)]

"""Computes an array expression element by element, in one nest of loops and with no temporary arrays.

Numba runs its own loop for an expression without vectors once it holds a slice or a second array, and then
copies the result into place. Pythran's is wrong for some broadcasts and dtypes, and slow on slices.
"""

import ast
from collections.abc import Iterator

import numpy as np

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import Frame
from pybench.runners.adapters.source.inference.operations import Operation, operation_of
from pybench.runners.adapters.source.nodes import array_of, type_of
from pybench.runners.adapters.source.rules import indexing, scalars
from pybench.runners.adapters.source.rules.loop_nest import LoopNest
from pybench.runners.compiler.analyses.dtypes import COMPARISONS
from pybench.runners.compiler.analyses.value_types import Array
from pybench.runners.registry import OWN_LIMIT

# Pythran has SIMD versions of these for whole arrays, which a loop over elements would lose.
_VECTORISED = {"exp", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan", "tanh", "sinh", "cosh"}
_VECTORISED |= {"arcsin", "arccos", "arctan", "arctan2", "cbrt", "power"}
_CHEAP = {"add", "subtract", "multiply", "negative", "square", "absolute", "astype", *COMPARISONS}
_ARITHMETIC = {"add", "subtract", "multiply", "divide", "negative", "square", "absolute", "sqrt"}
_WITHOUT_A_BRANCH = {"logical_and": "({}) & ({})", "logical_or": "({}) | ({})"}
_LONGEST_LINE = 80


def array_expression(node: ast.expr, frame: Frame) -> ast.expr | None:
    array, node = array_of(node), nodes.marked(node, "whole", False)
    if array is None or not (operation_of(node) or indexing.is_gather(node)):
        return None
    if _is_vectorised(node, frame) or _is_best_left(node, frame):
        own = _as_the_compilers_own(node, frame)
        # Pythran would work the expression out where it is used, perhaps after a write to what it reads.
        return (
            nodes.settled(nodes.typed(nodes.template("np.array(_0)", own), array))
            if frame.target.pythran
            else own
        )
    frame.note("array expressions as loops")
    nest = LoopNest(frame, array.ndim)
    return nest.filling("elementwise", element(node, array, nest), array)


def element(root: ast.expr, whole: Array, nest: LoopNest, copied: frozenset[str] = frozenset()) -> str:
    """The text of the expression for one element of `whole`.

    If the loops run over a mask, `a[mask]` stands for the element of `a`.
    The arrays whose text is in `copied` are copied before the loops start.
    """
    frame, held = nest.frame, dict[str, str]()

    def for_one(node: ast.expr) -> str:
        if nodes.mark_of(node, "element"):
            return held[nodes.dotted(node)]
        if isinstance(node, ast.NamedExpr):
            held[node.target.id] = nest.named(for_one(node.value))
            return held[node.target.id]
        if nest.is_masked and isinstance(node, ast.Subscript) and indexing.is_whole_mask(node):
            node = node.value
            return nest.element(evaluated(node) if ast.unparse(node) in copied else node)
        if copied and array_of(node) and not operation_of(node) and ast.unparse(node) in copied:
            return nest.element(evaluated(node))
        if not is_fused(node, whole, frame):
            return nest.element(node)
        if (operation := operation_of(node)) is None:
            return indexing.picked(nest, node)
        if scalars.helper_for(operation, frame):
            frame.note(f"np.{operation.name} by a helper, for NumPy's meaning")
        _note_lack_of_vectors(operation, frame)
        operands = list(map(for_one, operation.operands))
        if operation.name == "where":  # with both choices at hand, it needs no branch
            operands = list(map(nest.named, operands))
        if operation.name in _WITHOUT_A_BRANCH and all(found.dtype.kind == "b" for found in operation.types):
            return _WITHOUT_A_BRANCH[operation.name].format(*operands)
        text = ast.unparse(operation.with_operands([ast.parse(x, mode="eval").body for x in operands]))
        return nest.named(text) if len(text) > _LONGEST_LINE else text

    return for_one(root)


def _note_lack_of_vectors(operation: Operation, frame: Frame) -> None:
    if frame.target.numba and operation.name in _VECTORISED - {"power"}:
        frame.note(f"{OWN_LIMIT}without Intel's SVML, Numba has no vector form of exp, log and their kin")


def is_fused(node: ast.expr, whole: Array, frame: Frame) -> bool:
    """Whether the loops over `whole` compute it. They would repeat what is smaller, so that must be cheap."""
    array, operation = array_of(node), operation_of(node)
    if array is None or nodes.mark_of(node, "whole") or _is_vectorised(node, frame):
        return False
    if isinstance(node, ast.NamedExpr) or (operation and operation.name in _CHEAP):
        return True
    return _outline(array) == _outline(whole) and bool(operation or indexing.is_gather(node))


def arrays_read(node: ast.expr, whole: Array, frame: Frame) -> Iterator[ast.expr]:
    """The arrays and the gathers from which the loops take elements."""
    if is_fused(node, whole, frame) and not isinstance(node, ast.Subscript):
        for part in ast.iter_child_nodes(node):
            if isinstance(part, ast.expr):
                yield from arrays_read(part, whole, frame)
    elif array_of(node) and not nodes.mark_of(node, "element"):
        yield node


def shared_mask(parts: list[ast.expr]) -> ast.expr | None:
    """The mask, if each of the parts is `something[mask]`."""
    masks = [x.slice if isinstance(x, ast.Subscript) and indexing.is_whole_mask(x) else None for x in parts]
    return masks[0] if len({mask and ast.unparse(mask) for mask in masks}) == 1 else None


def masked_nest(frame: Frame, mask: ast.expr) -> tuple[LoopNest, str]:
    """Loops over all of a mask, and its element."""
    array = array_of(mask)
    assert array is not None
    nest = LoopNest(frame, array.ndim)
    chosen = nest.named(element(mask, array, nest))
    nest.is_masked = True
    return nest, chosen


def evaluated(node: ast.expr) -> ast.expr:
    """A new array, which is complete before any loops around it start."""
    array = array_of(node)
    assert array is not None
    is_new = operation_of(node) or indexing.is_advanced(node)
    return nodes.marked(node if is_new else nodes.converted(node, array.dtype), "whole")


def _outline(array: Array) -> tuple[int, frozenset[int]]:
    return array.ndim, array.unit


def _plain_operation(node: ast.expr, frame: Frame) -> Operation | None:
    """One on floats of one dtype and shape, which the compiler gets right by itself."""
    operation, result = operation_of(node), array_of(node)
    if not (operation and result) or frame.target.thorough or scalars.helper_for(operation, frame):
        return None
    # Pythran divides float32 in float64, and Numba takes any Python number beside it for a float64.
    is_single = result.dtype == np.float32 and frame.target.pythran and operation.name != "divide"
    arrays = [found for found in operation.types if isinstance(found, Array)]
    if frame.program.checked and frame.target.pythran and len(arrays) > 1:
        return None  # it takes their shapes on trust
    are_alike = all(
        (x.dtype, _outline(x), x.grown) == (result.dtype, _outline(result), False) for x in arrays
    )
    is_known = operation.name in _ARITHMETIC | _VECTORISED
    return operation if is_known and are_alike and (result.dtype == np.float64 or is_single) else None


def _is_vectorised(node: ast.expr, frame: Frame) -> bool:
    operation = _plain_operation(node, frame) if frame.target.pythran else None
    if operation and operation.name == "power":
        return operation.types[1].dtype.kind == "f" and getattr(operation.types[1], "value", None) != 2
    return operation is not None and operation.name in _VECTORISED


def _plain_arrays(node: ast.expr, frame: Frame) -> set[str]:
    """The texts of the whole arrays in an expression of plain operations. Anything else gives ""."""
    if operation := _plain_operation(node, frame):
        return {text for x in operation.operands if array_of(x) for text in _plain_arrays(x, frame)}
    is_held = isinstance(node, ast.NamedExpr) or nodes.mark_of(node, "element")
    is_whole = getattr(type_of(node), "layout", "") == "plain" and not indexing.is_advanced(node)
    return {ast.unparse(node) if is_whole and not is_held and not operation_of(node) else ""}


def _is_best_left(node: ast.expr, frame: Frame) -> bool:
    """Where the compiler's own loop is as fast as ours."""
    arrays = _plain_arrays(node, frame)
    if "" in arrays or not operation_of(node):
        return False
    has_vectors = any(_is_vectorised(part, frame) for part in ast.walk(node) if isinstance(part, ast.expr))
    return has_vectors or (len(arrays) == 1 and not frame.target.parallel)


def _as_the_compilers_own(node: ast.expr, frame: Frame) -> ast.expr:
    def operand(part: ast.expr) -> ast.expr:
        if not array_of(part):
            return part
        if "" in _plain_arrays(part, frame):
            return evaluated(part)
        return _as_the_compilers_own(part, frame) if operation_of(part) else part

    operation = operation_of(node)
    assert operation is not None
    _note_lack_of_vectors(operation, frame)
    if is_narrow := scalars.changes_precision(operation):
        frame.note(scalars.precision_note(operation))
    operands = scalars.in_numpy_precision(operation) if is_narrow else operation.operands
    return nodes.settled(operation.with_operands(list(map(operand, operands))))

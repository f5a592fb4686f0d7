"""Writes to arrays, with NumPy's meaning: the right-hand side is complete before anything is written."""

import ast

import numpy as np

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import Frame
from pybench.runners.adapters.source.inference import subscripts
from pybench.runners.adapters.source.inference.coercion import coerced
from pybench.runners.adapters.source.inference.operations import operation_of
from pybench.runners.adapters.source.library import catalogue
from pybench.runners.adapters.source.nodes import array_of, changed, mark_of, settled, type_of
from pybench.runners.adapters.source.rules import elementwise, indexing, scalars
from pybench.runners.adapters.source.rules.elementwise import arrays_read, element, evaluated
from pybench.runners.adapters.source.rules.loop_nest import LoopNest, Plan
from pybench.runners.compiler.analyses.value_types import Array, Scalar, roots_of

_OVERLAP = "a temporary where the two sides of an assignment may overlap"


def store(node: ast.stmt, frame: Frame) -> ast.stmt | None:
    if not (isinstance(node, ast.Assign) and isinstance(place := node.targets[0], ast.Subscript)):
        return None
    found, value = type_of(place), node.value
    if isinstance(found, Scalar):
        return _store_element(node, found, frame)
    if not isinstance(found, Array) or not array_of(place.value) or not nodes.number_of(value):
        return _as_written(node, value)
    if indexing.is_whole_mask(place):
        return ast.Expr(_store_selected(place, found, value, frame))
    if indexing.is_advanced(place):
        return ast.Expr(_scatter(place, value, "{0} = {1}", frame))
    return ast.Expr(
        _store_view(subscripts.indexed(place.value, subscripts.parts_in(place)), found, value, frame)
    )


def _as_written(node: ast.Assign, value: ast.expr) -> ast.stmt:
    if (target := mark_of(node, "augments")) and isinstance(value, ast.BinOp):
        return ast.AugAssign(settled(target), value.op, value.right)
    return ast.Assign([settled(node.targets[0])], value)


def _store_element(node: ast.Assign, found: Scalar, frame: Frame) -> ast.stmt:
    value, operation = node.value, operation_of(node.value)
    given = nodes.number_of(value)
    if isinstance(given, Array):
        value = frame.expression(f"_0[{'0, ' * given.ndim}]", value)
    if given and not np.can_cast(given.dtype, found.dtype):
        return ast.Assign(node.targets, coerced(value, found))
    # Pythran leaves `%=` and its kin to C++, where they mean something else.
    is_cxx = frame.target.pythran and isinstance(getattr(value, "op", None), ast.Mod | ast.FloorDiv | ast.Pow)
    if is_cxx or (
        operation and (scalars.changes_precision(operation) or scalars.helper_for(operation, frame))
    ):
        return ast.Assign(node.targets, value)
    return _as_written(node, value)


def _store_view(view: ast.expr, found: Array, value: ast.expr, frame: Frame) -> ast.expr:
    frame.note("array assignments as loops")
    spoilt = [part for part in arrays_read(value, found, frame) if _is_spoilt(part, view)]
    if spoilt:
        frame.note(_OVERLAP)
    # A row or a column is cheaper to copy than the whole right-hand side.
    if any(_long_axes(part) >= _long_axes(view) for part in spoilt):
        value, spoilt = evaluated(value), []
    nest = LoopNest(frame, found.ndim)
    written, nest.takes_lengths = nest.element(view), False
    return nest.running(
        "store", f"{written} = {element(value, found, nest, frozenset(map(ast.unparse, spoilt)))}"
    )


def _store_selected(place: ast.Subscript, found: Array, value: ast.expr, frame: Frame) -> ast.expr:
    frame.note("array or mask indexing as loops")
    parts, mask, view = list(arrays_read(value, found, frame)), place.slice, place.value
    outline = array_of(mask)
    assert outline is not None
    if any(_is_spoilt(part, view) for part in arrays_read(mask, outline, frame)):
        mask = evaluated(mask)
    if elementwise.shared_mask([place, *parts]) is None:
        values = evaluated(value) if roots_of(type_of(value)) & roots_of(type_of(view)) else value
        return frame.call(catalogue.helper("store_selected"), [view, mask, values])
    nest, chosen = elementwise.masked_nest(frame, mask)
    sources = (part.value for part in parts if isinstance(part, ast.Subscript))
    copied = frozenset(ast.unparse(source) for source in sources if _is_spoilt(source, view))
    nest.only_if(chosen)
    return nest.running("store_where", f"{nest.element(view)} = {element(value, found, nest, copied)}")


def _scatter(place: ast.Subscript, value: ast.expr, statement: str, frame: Frame) -> ast.expr:
    found, written = array_of(place), roots_of(type_of(place.value))
    assert found is not None
    if any(written & _roots_read(part) for part in arrays_read(value, found, frame)):
        value = evaluated(value)
    parts = [evaluated(x) if written & roots_of(type_of(x)) else x for x in subscripts.parts_in(place)]
    nest = LoopNest(frame, found.ndim)
    target = indexing.picked(nest, subscripts.indexed_node(place.value, parts, found))
    nest.takes_lengths = False
    # Of two writes to one place, the last counts.
    in_order = Plan(range(found.ndim), threads=None)
    return nest.running("scatter", statement.format(target, element(value, found, nest)), plan=in_order)


def ufunc_at(frame: Frame, ufunc: np.ufunc, array: ast.expr, index: ast.expr, value: ast.expr) -> ast.expr:
    place = subscripts.subscript(frame, array, index)
    if not (isinstance(place, ast.Subscript) and indexing.is_advanced(place)):
        raise frame.unsupported("`at` is translated only for an array of indices. Use an assignment")
    frame.note(f"np.{ufunc.__name__}.at as a loop")
    return _scatter(place, value, f"{{0}} = np.{ufunc.__name__}({{0}}, {{1}})", frame)


def _roots_read(part: ast.expr) -> frozenset[str]:
    is_gathered = isinstance(part, ast.Subscript) and indexing.is_gather(part) and not mark_of(part, "whole")
    return roots_of(*map(type_of, ast.walk(part) if is_gathered else [part]))


def _is_spoilt(part: ast.expr, view: ast.expr) -> bool:
    """Whether writing `view` element by element could change elements of `part` that are not yet read."""
    return bool(_roots_read(part) & roots_of(type_of(view))) and _pattern(part) != _pattern(view)


def _pattern(node: ast.expr) -> tuple[str, ...]:
    """Equal for `A[i, 1:]` and `A[k, 1:]`, which are either the same elements or quite separate ones."""
    if not (isinstance(node, ast.Subscript) and array_of(node.value)):
        return (ast.unparse(node),)
    parts = ["one" if isinstance(type_of(x), Scalar) else ast.unparse(x) for x in subscripts.parts_in(node)]
    while parts and parts[-1] == ":":
        parts.pop()
    return (ast.unparse(node.value), *parts)


def _long_axes(node: ast.expr) -> int:
    return nodes.rank_of(node) - len(getattr(type_of(node), "unit", ()))


def moving_view(node: ast.stmt, frame: Frame) -> ast.stmt | None:
    """When a variable that holds one view is given another, Pythran writes the second into the first."""
    if not (frame.target.pythran and isinstance(node, ast.Assign)):
        return None
    if (variable := nodes.dotted(node.targets[0])) not in frame.moving_views:
        return None
    if variable in frame.written_views:
        raise frame.unsupported(
            f"Pythran cannot write through {variable}, which is now one view and now another. "
            "Index the array itself"
        )
    frame.note("a variable that is given several views holds copies")
    return changed(node, value=frame.contiguous(node.value))

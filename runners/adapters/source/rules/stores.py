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
from pybench.runners.adapters.source.rules.loop_nest import LoopNest, has_new_axes
from pybench.runners.adapters.source.rules.overlap import may_overlap, views_read
from pybench.runners.compiler.analyses.value_types import Array, Scalar, roots_of


def store(node: ast.stmt, frame: Frame) -> ast.stmt | None:
    if not (isinstance(node, ast.Assign) and isinstance(place := node.targets[0], ast.Subscript)):
        return None
    found, value = type_of(place), node.value
    if isinstance(found, Scalar):
        return _store_element(node, found, frame)
    if not isinstance(found, Array) or not array_of(place.value) or not nodes.number_of(value):
        return _as_written(node, value)
    if not indexing.is_advanced(place):
        return _store_view(node, place, found, frame)
    is_alike = nodes.rank_of(value) in (0, found.ndim) and not roots_of(type_of(value))
    if indexing.is_native(frame, place) and is_alike:
        return ast.Assign([settled(place)], value)
    return ast.Expr(indexing.scatter(frame, place, value))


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
    if _is_cxx_update(node, frame) or (
        operation and (scalars.changes_precision(operation) or scalars.helper_for(operation, frame))
    ):
        return ast.Assign(node.targets, value)
    return _as_written(node, value)


def _store_view(node: ast.Assign, place: ast.Subscript, found: Array, frame: Frame) -> ast.stmt:
    view = subscripts.indexed(place.value, subscripts.parts_in(place))
    value, is_update = node.value, bool(mark_of(node, "augments")) and isinstance(node.value, ast.BinOp)
    reason = _reason_for_loop(node, view, found, frame)
    right = value.right if is_update and isinstance(value, ast.BinOp) else value
    # Numba makes a temporary of any expression, unless parallel = true fuses it with the write.
    is_lazy = reason or frame.target.pythran or frame.target.parallel or roots_of(type_of(right))
    if is_lazy and may_overlap(view, right):
        frame.note("a temporary where the two sides of an assignment may overlap")
        right = _detached(right, frame)
        value = changed(value, right=right) if is_update else right
        reason = _reason_for_loop(changed(node, value=value), view, found, frame)
    if reason:
        frame.note(reason)
        nest = LoopNest(frame, found.ndim)
        written = nest.element(view)
        return ast.Expr(
            nest.running("store", f"{written} = {elementwise.element(value, nest, frame, False)}")
        )
    if is_update and (operation := operation_of(value)) and scalars.changes_precision(operation):
        value = operation.with_operands(scalars.in_numpy_precision(operation))
    if isinstance(given := type_of(value), Scalar) and not np.can_cast(given.dtype, found.dtype, "same_kind"):
        value = coerced(value, Scalar(found.dtype))
    return _as_written(node, value)


def _is_cxx_update(node: ast.Assign, frame: Frame) -> bool:
    """Pythran leaves `%=` and its kin to C++, where they mean something else."""
    operator = getattr(node.value, "op", None) if mark_of(node, "augments") else None
    return frame.target.pythran and isinstance(operator, ast.Mod | ast.FloorDiv | ast.Pow)


def _detached(value: ast.expr, frame: Frame) -> ast.expr:
    if roots_of(type_of(value)) or frame.target.pythran:
        value = frame.expression("np.copy(_0)", value)
    return (
        frame.call(catalogue.helper("finished"), [value])
        if frame.target.parallel and frame.target.numba
        else value
    )


def _reason_for_loop(node: ast.Assign, view: ast.expr, found: Array, frame: Frame) -> str | None:
    target, given = frame.target, nodes.number_of(node.value)
    assert given is not None
    if reason := elementwise.reason_for_loops(node.value, frame):
        return reason
    if target.thorough or (mark_of(node, "fused") and target.numba and operation_of(node.value)):
        return "array assignments as loops"
    if _is_cxx_update(node, frame):
        return "`%=`, `//=` and `**=` as loops, for NumPy's meaning"
    # Pythran would give the whole array the kind of number that is written to a part of it.
    widens = target.pythran and not np.can_cast(given.dtype, found.dtype, "same_kind")
    if (widens and isinstance(given, Array)) or (mark_of(node, "augments") and given.dtype != found.dtype):
        return "loops keep NumPy's dtypes and wraparound"
    if not isinstance(given, Array):
        return "writes to transposed or expanded views as loops" if _is_reordered(view, frame) else None
    broadcasts = (given.ndim, given.unit) != (found.ndim, found.unit) or given.grown
    if given.ndim > found.ndim or (broadcasts and (target.pythran or target.parallel)):
        return "broadcasting as loops"
    if _is_reordered(view, frame) or _is_reordered(node.value, frame):
        return "writes to transposed or expanded views as loops"
    return None


def _is_reordered(node: ast.expr, frame: Frame) -> bool:
    return frame.target.pythran and (
        has_new_axes(node) or getattr(type_of(node), "layout", "") == "transposed"
    )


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


def lazy_variable(node: ast.stmt, frame: Frame) -> ast.stmt | None:
    """Pythran may put off an expression until its variable is used, and misses writes made through views."""
    if not (frame.target.pythran and isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)):
        return None
    involved = roots_of(type_of(node.targets[0]), *(type_of(view) for view, _ in views_read(node.value)))
    if isinstance(node.value, ast.Name) or not involved & frame.written:
        return None
    return changed(node, value=frame.computed(node.value))


def lazy_items(node: ast.expr, frame: Frame) -> ast.expr | None:
    """In a tuple, Pythran keeps an expression unevaluated, with references to temporaries that are gone."""
    if not (isinstance(node, ast.Tuple) and isinstance(node.ctx, ast.Load) and nodes.is_typed(node)):
        return None
    return settled(changed(node, elts=[frame.computed(item) for item in node.elts]))


def needless_evaluation(node: ast.expr, frame: Frame) -> ast.expr | None:
    """A variable that is written to is a whole array already, and Pythran must see it passed."""
    if not (isinstance(node, ast.Call) and nodes.dotted(node.func) == "np.ascontiguousarray"):
        return None
    array = array_of(variable := node.args[0])
    is_whole = array is not None and array.layout == "lazy" and array.roots and array.roots <= frame.written
    return variable if is_whole and isinstance(variable, ast.Name) else None

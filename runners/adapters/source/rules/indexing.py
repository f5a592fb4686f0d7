"""Indexing with arrays, masks and new axes, beyond the little of it that each compiler has."""

import ast

import numpy as np

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import Frame
from pybench.runners.adapters.source.inference import subscripts
from pybench.runners.adapters.source.inference.subscripts import is_mask, is_new_axis, parts_in
from pybench.runners.adapters.source.library import catalogue
from pybench.runners.adapters.source.nodes import array_of, rank_of, type_of
from pybench.runners.adapters.source.rules.loop_nest import LoopNest, has_new_axes
from pybench.runners.compiler.analyses.value_types import roots_of


def is_advanced(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.Subscript) and bool(array_of(node.value)) and any(map(array_of, parts_in(node)))
    )


def is_native(frame: Frame, node: ast.Subscript) -> bool:
    """Both compilers know one 1-D index array on its own. Numba also knows one beside slices."""
    parts = parts_in(node)
    indices = [part for part in parts if not isinstance(part, ast.Slice)]
    if frame.target.thorough or len(indices) > 1 or rank_of(indices[0]) != 1:
        return False
    if frame.target.numba:
        return not frame.target.parallel or isinstance(node.ctx, ast.Load)
    layouts = {getattr(type_of(each), "layout", "") for each in (node.value, indices[0])}
    is_simple = rank_of(node.value) == 1 and not is_mask(indices[0]) and layouts <= {"plain", "rows"}
    is_cheap = isinstance(node.value, ast.Name) and not any(
        isinstance(part, ast.Call) for part in ast.walk(indices[0])
    )
    return is_simple and is_cheap and isinstance(node.ctx, ast.Load)


def gather(node: ast.expr, frame: Frame) -> ast.expr | None:
    if not (isinstance(node, ast.Subscript) and is_advanced(node)):
        return None
    if is_native(frame, node):
        return _counted_from_start(frame, node) if frame.target.pythran else None
    frame.note("array or mask indexing as loops")
    if _is_whole_mask(node):
        return frame.call(catalogue.helper("selected"), [node.value, node.slice])
    array = array_of(node)
    assert array is not None
    nest = LoopNest(frame, array.ndim)
    return nest.filling("gather", _indexed_element(frame, nest, node), array.dtype)


def scatter(frame: Frame, place: ast.Subscript, value: ast.expr, statement: str = "{0} = {1}") -> ast.expr:
    frame.note("array or mask indexing as loops")
    if roots_of(type_of(value)) & roots_of(type_of(place.value)):
        value = frame.expression("np.copy(_0)", value)
    if _is_whole_mask(place) and statement == "{0} = {1}":
        if array_of(value):
            return frame.call(catalogue.helper("store_selected"), [place.value, place.slice, value])
        nest = LoopNest(frame, rank_of(place.value))
        element, chosen = nest.element(place.value), nest.element(place.slice, sets_length=False)
        return nest.running("store_where", f"if {chosen}: {element} = {nest.passed(value)}")
    nest = LoopNest(frame, rank_of(place))
    element = _indexed_element(frame, nest, place)
    return nest.running("scatter", statement.format(element, nest.element(value, sets_length=False)))


def ufunc_at(frame: Frame, ufunc: np.ufunc, array: ast.expr, index: ast.expr, value: ast.expr) -> ast.expr:
    place = subscripts.subscript(frame, array, index)
    if not (isinstance(place, ast.Subscript) and is_advanced(place)):
        raise frame.unsupported("`at` is translated only for an array of indices. Use an assignment")
    frame.note(f"np.{ufunc.__name__}.at as a loop")
    return scatter(frame, place, value, f"{{0}} = np.{ufunc.__name__}({{0}}, {{1}})")


def new_axes(node: ast.expr, frame: Frame) -> ast.expr | None:
    """Pythran mishandles None in an index of anything but a whole array."""
    if not (has_new_axes(node) and (frame.target.pythran or frame.target.thorough)):
        return None
    assert isinstance(node, ast.Subscript)
    parts = parts_in(node)
    inner = frame.hoisted(subscripts.indexed(node.value, [part for part in parts if not is_new_axis(part)]))
    added = [at for at, part in enumerate(p for p in parts if not nodes.number_of(p)) if is_new_axis(part)]
    lengths = iter(range(rank_of(inner)))
    shape = "".join("1, " if at in added else f"_0.shape[{next(lengths)}], " for at in range(rank_of(node)))
    frame.note("a new axis as a reshape")
    return frame.expression(f"np.reshape(_0, ({shape}))", inner)


def _counted_from_start(frame: Frame, node: ast.Subscript) -> ast.expr | None:
    """Pythran reads outside the array at a negative index. This form is still fused with what uses it."""
    (index,) = parts_in(node)
    if getattr(type_of(index), "dtype", np.dtype(int)).kind == "u":
        return None
    frame.note("negative indices count from the end")
    counted = nodes.template("np.where(_0 < 0, _0 + len(_1), _0)", index, node.value)
    return nodes.settled(nodes.changed(node, slice=counted))


def _is_whole_mask(node: ast.Subscript) -> bool:
    return is_mask(node.slice) and rank_of(node.slice) == rank_of(node.value)


def _indexed_element(frame: Frame, nest: LoopNest, node: ast.Subscript) -> str:
    """The element that the nest's loops, one for each axis of the result, pick from the indexed array."""
    parts = parts_in(node)
    parts += [subscripts.whole()] * (rank_of(node.value) - sum(map(subscripts.axes_used, parts)))
    first = subscripts.place_of_gathered_axes(parts)
    parts = [each for part in parts for each in (_positions(frame, part) if is_mask(part) else [part])]
    gathered = range(first, first + max(map(rank_of, parts)))
    others = (loop for loop in range(rank_of(node)) if loop not in gathered)
    slices = [
        part if isinstance(part, ast.Slice) else subscripts.whole() for part in parts if not is_new_axis(part)
    ]
    array, index = nest.passed(subscripts.indexed(node.value, slices)), list[str]()
    for part in parts:
        if nodes.number_of(part):
            index.append(nest.element(part, gathered[len(gathered) - rank_of(part) :]))
            continue
        loop = next(others)
        if not is_new_axis(part):
            nest.runs_along(loop, array, len(index))
            index.append(f"i{loop}")
    return f"{array}[{', '.join(index)}]"


def _positions(frame: Frame, mask: ast.expr) -> list[ast.expr]:
    return frame.items_of(frame.expression("np.nonzero(_0)", mask))

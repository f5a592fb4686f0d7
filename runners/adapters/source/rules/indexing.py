"""Indexing with arrays, masks and new axes."""

import ast

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import Frame
from pybench.runners.adapters.source.inference import subscripts
from pybench.runners.adapters.source.inference.subscripts import is_mask, is_new_axis, parts_in
from pybench.runners.adapters.source.library import catalogue
from pybench.runners.adapters.source.nodes import array_of, rank_of
from pybench.runners.adapters.source.rules.loop_nest import LoopNest, has_new_axes


def is_advanced(node: ast.AST) -> bool:
    is_indexed = isinstance(node, ast.Subscript) and array_of(node.value) and array_of(node)
    return isinstance(node, ast.Subscript) and bool(is_indexed) and any(map(array_of, parts_in(node)))


def is_whole_mask(node: ast.Subscript) -> bool:
    return is_mask(node.slice) and rank_of(node.slice) == rank_of(node.value)


def is_gather(node: ast.AST) -> bool:
    return isinstance(node, ast.Subscript) and is_advanced(node) and not is_whole_mask(node)


def selection(node: ast.expr, frame: Frame) -> ast.expr | None:
    if not (isinstance(node, ast.Subscript) and is_whole_mask(node)):
        return None
    frame.note("array or mask indexing as loops")
    return frame.call(catalogue.helper("selected"), [node.value, node.slice])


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


def picked(nest: LoopNest, node: ast.expr) -> str:
    """The element that the nest's loops, one for each axis of the result, pick from the indexed array."""
    assert isinstance(node, ast.Subscript)
    frame, parts = nest.frame, parts_in(node)
    frame.note("array or mask indexing as loops")
    parts += [subscripts.whole()] * (rank_of(node.value) - sum(map(subscripts.axes_used, parts)))
    first = subscripts.place_of_gathered_axes(parts)
    parts = [each for part in parts for each in (_positions(frame, part) if is_mask(part) else [part])]
    gathered = range(first, first + max(map(rank_of, parts)))
    others = (loop for loop in range(rank_of(node)) if loop not in gathered)
    slices = [x if isinstance(x, ast.Slice) else subscripts.whole() for x in parts if not is_new_axis(x)]
    index: list[int | str] = []
    for part in parts:
        if nodes.number_of(part):
            index.append(nest.element(part, gathered[len(gathered) - rank_of(part) :]))
        else:
            index += [next(others)] * (not is_new_axis(part))
    return nest.picked(subscripts.indexed(node.value, slices), index)


def _positions(frame: Frame, mask: ast.expr) -> list[ast.expr]:
    return frame.items_of(frame.expression("np.nonzero(_0)", mask))

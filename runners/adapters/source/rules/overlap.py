"""Finds the writes that could change their own right-hand side before all of it is read."""

import ast
from collections.abc import Iterator

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.inference import subscripts
from pybench.runners.adapters.source.inference.operations import operation_of
from pybench.runners.adapters.source.nodes import array_of, type_of
from pybench.runners.adapters.source.rules.indexing import is_advanced
from pybench.runners.compiler.analyses.value_types import roots_of


def may_overlap(place: ast.expr, value: ast.expr) -> bool:
    """Whether writing `place` element by element could spoil elements of `value` not yet read."""
    written = roots_of(type_of(place))
    return any(
        written & roots_of(type_of(view)) and not (in_step and _same_or_apart(place, view))
        for view, in_step in views_read(value)
    )


def views_read(node: ast.expr, in_step: bool = True) -> Iterator[tuple[ast.expr, bool]]:
    """The arrays that are read if `node` is worked out lazily, and whether each is read at the same index."""
    array = array_of(node)
    if array is None:
        return
    if array.roots:
        yield node, in_step
    elif operation := operation_of(nodes.changed(node, settled=False)):
        for operand in operation.operands:
            yield from views_read(operand, in_step)
    elif isinstance(node, ast.Subscript) or array.layout != "plain":
        parts = [node.value, *subscripts.parts_in(node)] if is_advanced(node) else ast.iter_child_nodes(node)  # type: ignore[attr-defined,arg-type]
        for part in parts:
            if isinstance(part, ast.expr) and not (isinstance(node, ast.Call) and _is_eager(node)):
                yield from views_read(part.value if isinstance(part, ast.Attribute) else part, in_step=False)


def _is_eager(call: ast.Call) -> bool:
    return nodes.dotted(call.func) == "np.dot"


def _same_or_apart(place: ast.expr, view: ast.expr) -> bool:
    """`A[i, 1:]` and `A[k, 1:]` are either the same elements or quite separate ones."""
    return _pattern(place) == _pattern(view)


def _pattern(node: ast.expr) -> tuple[str, ...]:
    if not (isinstance(node, ast.Subscript) and array_of(node.value)):
        return (ast.unparse(node),)
    parts = ["one" if nodes.number_of(part) else ast.unparse(part) for part in subscripts.parts_in(node)]
    while parts and parts[-1] == ":":
        parts.pop()
    return (ast.unparse(node.value), *parts)

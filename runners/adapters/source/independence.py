"""Proves that the iterations of a typed `for` loop may run in any order."""

import ast
from collections.abc import Iterator

from pybench.runners.adapters.source import effects, nodes
from pybench.runners.adapters.source.inference import subscripts
from pybench.runners.adapters.source.nodes import array_of, type_of
from pybench.runners.compiler.analyses import liveness, names
from pybench.runners.compiler.analyses.exits import leaves_loop
from pybench.runners.compiler.analyses.value_types import (
    Scalar,
    is_narrow,
    roots_of,
)

_ENDS_EARLY = ast.Return | ast.Raise | ast.Assert
_COMBINERS = {ast.Add: "+", ast.Sub: "+", ast.Mult: "*"}


def reductions_if_independent(loop: ast.For, counters: frozenset[str]) -> dict[str, str] | None:
    """None unless it is proved. Otherwise the operator of each scalar that the iterations only add up.

    The function must have been through `liveness.annotate`. `counters` are variables never below 0.
    """
    if not counts_upwards(loop, counters) or loop.orelse or leaves_loop(loop.body):
        return None
    inside = [node for statement in loop.body for node in ast.walk(statement)]
    if any(isinstance(node, _ENDS_EARLY) or effects.is_opaque(node) for node in inside):
        return None
    counter, assigned = nodes.dotted(loop.target), names.assigned(*loop.body)
    if counter in assigned or counter in liveness.live_at_head(loop):
        return None
    reductions = {name: _combiner(name, inside) for name in sorted(assigned & liveness.live_at_head(loop))}
    if not all(reductions.values()) or not _touches_own_part(counter, assigned, inside):
        return None
    return reductions


def counts_upwards(loop: ast.For, counters: frozenset[str]) -> bool:
    """From 0 or more, since an index of -1 and one of n - 1 are the same element."""
    call = loop.iter
    if not (isinstance(call, ast.Call) and nodes.dotted(call.func) == "range" and len(call.args) <= 2):
        return False
    return len(call.args) == 1 or _is_never_negative(call.args[0], counters)


def _is_never_negative(node: ast.expr, counters: frozenset[str]) -> bool:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Mult):
        return _is_never_negative(node.left, counters) and _is_never_negative(node.right, counters)
    return isinstance(node, ast.Constant) or nodes.dotted(node) in counters


def _accumulation(node: ast.AST) -> ast.BinOp | None:
    """The right-hand side of `total = total + term`."""
    if not (isinstance(node, ast.Assign) and isinstance(value := node.value, ast.BinOp)):
        return None
    is_own = isinstance(value.left, ast.Name) and nodes.dotted(node.targets[0]) == value.left.id
    return value if is_own and type(value.op) in _COMBINERS else None


def _combiner(name: str, inside: list[ast.AST]) -> str:
    sums = [value for node in inside if (value := _accumulation(node)) and nodes.dotted(value.left) == name]
    mentions = sum(isinstance(node, ast.Name) and node.id == name for node in inside)
    operators = {_COMBINERS[type(value.op)] for value in sums}
    if mentions != 2 * len(sums) or len(operators) != 1:
        return ""
    found = type_of(sums[0])
    # Reordering a float32 sum would change it by more than the tolerance.
    is_plain = isinstance(found, Scalar) and found.dtype.kind in "if" and not is_narrow(found.dtype)
    return operators.pop() if is_plain else ""


def _touches_own_part(counter: str, private: frozenset[str], inside: list[ast.AST]) -> bool:
    """Every use of a shared array that is written has the counter as its index on one and the same axis."""
    written = frozenset(root for node in inside for root in effects.roots_written(node))
    parents = {id(child): node for node in inside for child in ast.iter_child_nodes(node)}
    patterns: dict[str, set[tuple[str, int, str]]] = {}
    for node in inside:
        if not isinstance(node, ast.Name) or node.id in private:
            continue
        parent = parents.get(id(node))
        if isinstance(parent, ast.Attribute) and parent.attr in ("shape", "size"):
            continue
        if isinstance(parent, ast.Call) and nodes.dotted(parent.func) == "len":
            continue
        for root in roots_of(type_of(node)) & written:
            own = set(_counter_positions(node, parent, counter))
            patterns[root] = patterns.get(root, own) & own
    return all(patterns.values())


def _counter_positions(
    array: ast.Name, parent: ast.AST | None, counter: str
) -> Iterator[tuple[str, int, str]]:
    if not (isinstance(parent, ast.Subscript) and parent.value is array and array_of(array)):
        return
    axis = 0
    for part in subscripts.parts_in(parent):
        is_shifted = (
            isinstance(part, ast.BinOp)
            and isinstance(part.op, ast.Add)
            and isinstance(part.right, ast.Constant)
        )
        if nodes.dotted(part.left if is_shifted else part) == counter:  # type: ignore[attr-defined]
            yield array.id, axis, ast.unparse(part)
        axis += subscripts.axes_used(part)

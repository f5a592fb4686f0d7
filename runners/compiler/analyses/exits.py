"""The ways in which a block can be left before its end."""

import ast
from collections.abc import Sequence
from types import UnionType


def leaves_loop(body: Sequence[ast.AST], by: type | UnionType = ast.Break) -> bool:
    """Whether such a jump belongs to the loop that has this body, and not to one inside it."""
    return any(isinstance(node, by) or leaves_loop(_in_same_loop(node), by) for node in body)


def _in_same_loop(node: ast.AST) -> Sequence[ast.AST]:
    if isinstance(node, ast.For | ast.While):
        return node.orelse
    return [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]


def never_ends(block: Sequence[ast.stmt]) -> bool:
    """Whether every path through it jumps or raises."""
    return any(
        isinstance(node, ast.Return | ast.Break | ast.Continue | ast.Raise)
        or (isinstance(node, ast.If) and never_ends(node.body) and never_ends(node.orelse))
        or (
            isinstance(node, ast.While)
            and getattr(node.test, "value", 0) is True
            and not leaves_loop(node.body)
        )
        or (isinstance(node, ast.For | ast.While) and never_ends(node.orelse) and not leaves_loop(node.body))
        for node in block
    )

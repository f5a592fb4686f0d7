"""What a piece of a typed function may change."""

import ast

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.nodes import type_of
from pybench.runners.compiler.analyses import names
from pybench.runners.compiler.analyses.effects import CHANGING_METHODS
from pybench.runners.compiler.analyses.value_types import Array, Fixed, Scalar, Series, parts_of, roots_of


def is_opaque(node: ast.AST) -> bool:
    """Whether it may have an effect that roots do not describe: on a list, on output, on a random stream."""
    if isinstance(node, ast.Name) and nodes.is_typed(node):
        found = type_of(node)
        is_plain = all(isinstance(part, Scalar | Array | Fixed) for part in parts_of(found))
        return isinstance(found, Series) or not is_plain
    if isinstance(node, ast.Expr):
        return nodes.mark_of(node.value, "writes") is None
    if isinstance(node, ast.Attribute):
        return node.attr == "random" or (node.attr in CHANGING_METHODS and nodes.dotted(node.value) != "np")
    return isinstance(node, ast.Yield | ast.YieldFrom) or bool(nodes.mark_of(node, "opaque"))


def roots_written(node: ast.AST) -> frozenset[str]:
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
        return roots_of(type_of(node.value))
    return frozenset(nodes.mark_of(node, "writes") or ())


def has_effects(tree: ast.AST) -> bool:
    """Other than those of a statement's own assignment."""
    parts = (node for node in ast.walk(tree) if not isinstance(node, ast.Name))
    return any(is_opaque(node) or nodes.mark_of(node, "writes") for node in parts)


def may_change(statement: ast.stmt, value: ast.expr) -> bool:
    """Whether the expression could have another value after the statement."""
    roots = roots_of(*map(type_of, ast.walk(value)))
    stores = (x for x in ast.walk(statement) if isinstance(x, ast.Subscript) and isinstance(x.ctx, ast.Store))
    return (
        not isinstance(statement, ast.Assign | ast.Assert)
        or has_effects(statement)
        or bool(names.assigned(statement) & names.read(value))
        or any(not nodes.array_of(store.value) or roots & roots_written(store) for store in stores)
    )

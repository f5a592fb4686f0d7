"""Applies the rules to a typed function, from the outside of each expression inwards."""

import ast
from collections.abc import Callable
from typing import Any

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import Frame
from pybench.runners.adapters.source.rules import elementwise, indexing, reductions, scalars, stores

_STATEMENT_RULES: tuple[Callable[[ast.stmt, Frame], ast.stmt | None], ...] = (
    stores.store,
    stores.moving_view,
)
_EXPRESSION_RULES: tuple[Callable[[ast.expr, Frame], ast.expr | None], ...] = (
    elementwise.array_expression,
    reductions.reduction,
    scalars.scalar_operation,
    scalars.large_integer,
    scalars.math_in_double_precision,
    indexing.selection,
    indexing.new_axes,
)


def lower(frame: Frame, statements: list[ast.stmt]) -> list[ast.stmt]:
    result: list[ast.stmt] = []
    for statement in statements:
        if nodes.mark_of(statement, "jump"):
            result += [ast.copy_location(new, statement) for new in lower(frame, statement.__dict__["body"])]
            continue
        if not hasattr(statement, "lineno"):
            ast.copy_location(statement, frame.place)
        frame.place = statement if frame.is_users else frame.place
        prelude = frame.prelude = []
        rewritten = next(filter(None, (rule(statement, frame) for rule in _STATEMENT_RULES)), statement)
        rewritten = ast.copy_location(_with_lowered_children(rewritten, frame), statement)
        result += [*lower(frame, [ast.copy_location(new, statement) for new in prelude]), rewritten]
    return result


def _expression(node: ast.expr, frame: Frame) -> ast.expr:
    if not nodes.mark_of(node, "settled"):
        for rule in _EXPRESSION_RULES:
            if rewritten := rule(node, frame):
                return _expression(rewritten, frame)
    return _with_lowered_children(node, frame)


def _with_lowered_children(node: nodes.Node, frame: Frame) -> nodes.Node:
    if isinstance(node, nodes.CONDITIONAL):
        frame.prelude, prelude = None, frame.prelude
    fields: dict[str, Any] = {}
    for field, value in ast.iter_fields(node):
        if isinstance(value, list) and value and isinstance(value[0], ast.stmt):
            fields[field] = lower(frame, value)
        elif isinstance(value, list):
            fields[field] = [_child(item, frame) for item in value]
        else:
            fields[field] = _child(value, frame)
    if isinstance(node, nodes.CONDITIONAL):
        frame.prelude = prelude
    return nodes.changed(node, **fields)


def _child(value: Any, frame: Frame) -> Any:
    if isinstance(value, ast.expr):
        return _expression(value, frame)
    return (
        _with_lowered_children(value, frame) if isinstance(value, ast.keyword | ast.comprehension) else value
    )

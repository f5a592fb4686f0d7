"""Puts a helper that is one array expression in place of its call, for the caller's loops to compute."""

import ast
from collections import Counter
from collections.abc import Mapping

from pybench.runners.adapters.source import effects, nodes
from pybench.runners.adapters.source.rules.temporaries import is_fusible
from pybench.runners.compiler.analyses.value_types import map_roots


def formula_of(statements: list[ast.stmt]) -> ast.expr | None:
    """What a typed function returns, in terms of its parameters alone."""
    value = statements[-1].value if statements and isinstance(statements[-1], ast.Return) else None
    for node in reversed(statements[:-1]):
        if not (value and isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)):
            return None
        value = _with_values(value, {node.targets[0].id: node.value})
    if not (value and nodes.number_of(value)) or effects.has_effects(value):
        return None
    parts = list(ast.walk(value))
    binds_names = any(isinstance(part, ast.NamedExpr | ast.comprehension) for part in parts)
    return value if any(map(is_fusible, parts)) and not binds_names else None


def inlined(formula: ast.expr, args: Mapping[str, ast.expr], roots: Mapping[str, str]) -> ast.expr | None:
    """`roots` has the caller's name for each of the helper's."""
    formula = nodes.substitute(formula, {})
    for node in filter(nodes.is_typed, ast.walk(formula)):
        nodes.typed(node, map_roots(nodes.type_of(node), lambda own: {roots[x] for x in own if x in roots}))
    return _with_values(formula, args)


def _with_values(node: ast.expr, values: Mapping[str, ast.expr]) -> ast.expr | None:
    """None if that would repeat some work, or move an effect."""
    parts = list(ast.walk(node))
    counts = Counter(part.id for part in parts if isinstance(part, ast.Name))
    if any(isinstance(part, ast.comprehension) for part in parts) or any(
        effects.has_effects(value) or (counts[name] > 1 and not nodes.is_cheap(value))
        for name, value in values.items()
    ):
        return None
    result: ast.expr = nodes.substitute(node, values)
    return result

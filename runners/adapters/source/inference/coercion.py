"""Converts values to the one type that a variable, or a result, has where paths meet."""

import ast
from collections.abc import Iterable

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import Frame, Variables, item_of
from pybench.runners.adapters.source.nodes import template, type_of, typed
from pybench.runners.compiler.analyses.value_types import (
    NONE,
    Array,
    Conflict,
    Group,
    Scalar,
    Series,
    Type,
    is_optional,
    is_static,
    join_all,
    storage,
    without_values,
)


def coerced(node: ast.expr, wanted: Type) -> ast.expr:
    found = type_of(node)
    if storage(found) == storage(wanted):
        return node
    if isinstance(wanted, Scalar):
        return nodes.converted(node, wanted.dtype)
    if isinstance(wanted, Array):
        if isinstance(found, Array):
            return nodes.converted(node, wanted.dtype)
        text = f"np.full({(1,) * wanted.ndim}, _0, {nodes.dtype_name(wanted.dtype)})"
        return nodes.settled(typed(template(text, node), wanted))
    if isinstance(wanted, Group) and is_optional(wanted) and not is_optional(found):
        inner = wanted.items[1]
        filler = nodes.constant((0,) * len(inner.items) if isinstance(inner, Group) else 0)
        held = filler if found == NONE else node
        return nodes.group([nodes.constant(found != NONE), coerced(held, inner)], wanted)
    if isinstance(wanted, Group):
        return nodes.group([coerced(item_of(node, at), item) for at, item in enumerate(wanted.items)], wanted)
    return node


def joined(paths: Iterable[Variables], live: frozenset[str]) -> Variables:
    seen: dict[str, list[Type]] = {}
    for variables in paths:
        for variable in sorted(live & variables.keys()):
            seen.setdefault(variable, []).append(variables[variable])
    return {variable: join_all(types) for variable, types in seen.items()}


def conversions(frame: Frame, here: Variables, there: Variables) -> list[ast.stmt]:
    """The assignments that take the variables from their types on one path to those where paths meet."""
    statements: list[ast.stmt] = []
    for variable, wanted in there.items():
        found = here.get(variable)
        if found is None or isinstance(wanted, Conflict) or storage(found) == storage(wanted):
            continue
        source = nodes.literal(found) if is_static(found) else nodes.name(frame.spelling(variable, found))
        target = typed(ast.Name(frame.spelling(variable, wanted), ast.Store()), wanted)
        assignment = ast.Assign([target], coerced(typed(source, found), wanted))
        statements.append(ast.copy_location(assignment, frame.place))
        frame.note("a variable that changes type is split")
    return statements


def as_list(frame: Frame, node: ast.expr) -> ast.expr:
    """A real list, for a list of fixed length that is going to be changed."""
    found = type_of(node)
    if not (isinstance(found, Group) and found.kind == "list"):
        return node
    item = without_values(join_all(found.items)) if found.items else None
    items = [coerced(frame.contiguous(part), item) for part in frame.items_of(node) if item]
    return typed(ast.List(items, ast.Load()), Series(item))

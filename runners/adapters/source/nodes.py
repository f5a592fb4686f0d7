"""Syntax trees whose expressions carry their types."""

import ast
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from pybench.runners.compiler.analyses.value_types import (
    UNKNOWN,
    Array,
    Fixed,
    Group,
    Scalar,
    Type,
    is_known,
    type_of_value,
)
from pybench.runners.compiler.frontend.program import MODULES
from pybench.runners.compiler.syntax import Node, changed, dotted, mark_of, marked, name, substitute, template

__all__ = ["MODULES", "Node", "changed", "dotted", "mark_of", "marked", "name", "substitute", "template"]
"""Taken over from the core. The rules find these here, with all that this module defines."""


CONDITIONAL = ast.While | ast.IfExp | ast.BoolOp | ast.ListComp
"""Their parts may be evaluated never, or many times."""


def typed(node: Node, found: Type) -> Node:
    node.__dict__["type"] = found
    return node


def type_of(node: ast.AST) -> Type:
    found: Type = node.__dict__.get("type", UNKNOWN)
    return found


def is_typed(node: ast.AST) -> bool:
    return "type" in node.__dict__


def array_of(node: ast.AST) -> Array | None:
    found = type_of(node)
    return found if isinstance(found, Array) else None


def number_of(node: ast.AST) -> Scalar | Array | None:
    found = type_of(node)
    return found if isinstance(found, Scalar | Array) else None


def rank_of(node: ast.AST) -> int:
    return getattr(type_of(node), "ndim", 0)


def is_cheap(node: ast.expr) -> bool:
    """A number or a view, which costs next to nothing to evaluate again."""
    for part in ast.walk(node):
        is_view = isinstance(part, ast.Name | ast.Attribute | ast.Subscript)
        is_costly = isinstance(part, ast.Call) and dotted(part.func) != "len" and not is_known(type_of(part))
        if is_costly or ((array := array_of(part)) and not (is_view and array.roots)):
            return False
    return True


def group(items: Iterable[ast.expr], like: Group | None = None) -> ast.expr:
    """A typed tuple of typed items, standing for the same kind of thing as `like`."""
    parts = list(items)
    found = Group(tuple(map(type_of, parts)), like.kind if like else "tuple", like.keys if like else ())
    return typed(ast.Tuple(parts, ast.Load()), found)


def dtype_name(dtype: np.dtype[Any]) -> str:
    return "np.bool_" if dtype.kind == "b" else f"np.{dtype}"


def constant(value: Any) -> ast.expr:
    return literal(type_of_value(value, exact=True))


def literal(found: Type) -> ast.expr:
    """The typed expression for a value that is known or static."""
    if isinstance(found, Group):
        return group(map(literal, found.items), found)
    if isinstance(found, Scalar):
        node = _number(found.value)
        return typed(node if found.weak else template(f"{dtype_name(found.dtype)}(_0)", node), found)
    assert isinstance(found, Fixed)
    return typed(_fixed(found.value), found)


def _number(value: Any) -> ast.expr:
    if isinstance(value, complex) and (value.real or str(value).startswith(("-", "("))):
        return template("complex(_0, _1)", _number(value.real), _number(value.imag))
    if isinstance(value, float) and not math.isfinite(value):
        return template("np.nan" if math.isnan(value) else "np.inf" if value > 0 else "-np.inf")
    # A negative Constant is printed without brackets, so `(-1) ** k` would change its meaning.
    return (
        ast.UnaryOp(ast.USub(), ast.Constant(-value)) if str(value).startswith("-") else ast.Constant(value)
    )


def _fixed(value: Any) -> ast.expr:
    if isinstance(value, np.dtype) or value in (bool, int, float, complex):
        return template(dtype_name(np.dtype(value)))
    if isinstance(value, type) and issubclass(value, np.generic) and value in np.sctypeDict.values():
        return template(dtype_name(np.dtype(value)))
    if callable(value) and (spelling := function_name(value)):
        return template(spelling)
    return ast.Constant(value if isinstance(value, str) else None)


def function_name(function: Any) -> str:
    """The one name under which the rules know a function: `np.absolute` for `np.abs`."""
    own = getattr(function, "__name__", "")
    if isinstance(owner := getattr(function, "__self__", None), np.ufunc):
        return f"np.{owner.__name__}.{own}"
    homes = {
        **MODULES,
        "np.linalg": np.linalg,
        "np.fft": np.fft,
        "np.lib.stride_tricks": np.lib.stride_tricks,
    }
    for prefix, module in homes.items():
        if own and getattr(module, own, None) is function:
            return f"{prefix}.{own}"
    return own if getattr(function, "__module__", "") == "builtins" else ""


def converted(node: ast.expr, dtype: np.dtype[Any]) -> ast.expr:
    """A number or a new array in this dtype."""
    if array := array_of(node):
        call = typed(template(f"{dtype_name(dtype)}(_0)", node), Array(dtype, array.ndim, unit=array.unit))
        return marked(call, "elementwise", "astype")
    spelling = "bool" if dtype.kind == "b" else dtype_name(dtype)
    return settled(typed(template(f"{spelling}(_0)", node), Scalar(dtype)))


def settled(node: Node) -> Node:
    """Marks a node that no rule is to rewrite, though its children may be."""
    return marked(node, "settled")

"""Makes, copies and reads pieces of syntax trees."""

import ast
import copy
import itertools
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

Node = TypeVar("Node", bound=ast.AST)

Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def name(identifier: str) -> ast.Name:
    return ast.Name(identifier, ast.Load())


def assignment(identifier: str, value: ast.expr) -> ast.Assign:
    return ast.Assign([ast.Name(identifier, ast.Store())], value)


def negation(test: ast.expr) -> ast.expr:
    return ast.UnaryOp(ast.Not(), test)


def is_none(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def dotted(node: ast.AST) -> str:
    """`np.linalg.norm` for that expression; empty for anything but a chain of names."""
    if isinstance(node, ast.Attribute) and (owner := dotted(node.value)):
        return f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def outermost(node: ast.AST) -> str:
    """`table` for `table[i][j]` and for `table[i].append`."""
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return dotted(node)


def placed(node: Node, like: ast.AST) -> Node:
    """Gives `node`, and those of its parts that have none, the line of `like`."""
    return ast.fix_missing_locations(ast.copy_location(node, like))


def changed(node: Node, **fields: Any) -> Node:
    node = copy.copy(node)
    node.__dict__.update(fields)
    return node


def marked(node: Node, mark: str, value: Any = True) -> Node:
    """A copy that carries a fact for a later step. Nodes are shared, so they are never changed."""
    return changed(node, **{mark: value})


def mark_of(node: ast.AST, mark: str) -> Any:
    return node.__dict__.get(mark)


def as_written(node: ast.AST) -> ast.AST:
    """What a message should quote: the user's own code, where `node` was made to stand for it."""
    return mark_of(node, "written_as") or node


def template(text: str, *parts: ast.expr) -> ast.expr:
    """The expression `text`, with `parts` in the places `_0`, `_1` and so on."""
    filled: ast.expr = substitute(_parsed(text), {f"_{place}": part for place, part in enumerate(parts)})
    return filled


@cache
def _parsed(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def substitute(node: Node, replacements: Mapping[str, ast.expr]) -> Any:
    """A copy of the tree with names replaced."""
    if isinstance(node, ast.Name) and node.id in replacements:
        return replacements[node.id]
    fields: dict[str, Any] = {}
    for field, value in ast.iter_fields(node):
        if isinstance(value, list):
            fields[field] = [substitute(x, replacements) if isinstance(x, ast.AST) else x for x in value]
        elif isinstance(value, ast.AST):
            fields[field] = substitute(value, replacements)
    return changed(node, **fields)


def definition(identifier: str, body: list[ast.stmt], like: ast.AST) -> ast.FunctionDef:
    """A function without parameters."""
    (empty,) = ast.parse("def _(): pass").body  # the fields of a def differ between versions of Python
    assert isinstance(empty, ast.FunctionDef)
    return placed(changed(empty, name=identifier, body=body), like)


def definition_of_lambda(node: ast.Lambda, identifier: str = "anonymous") -> ast.FunctionDef:
    return marked(changed(definition(identifier, [ast.Return(node.body)], node), args=node.args), "lambda")


def as_loops(clauses: Sequence[ast.comprehension], innermost: ast.stmt) -> ast.stmt:
    """The `for` and `if` statements that a comprehension's clauses stand for."""
    for clause in reversed(clauses):
        for test in reversed(clause.ifs):
            innermost = ast.If(test, [innermost], [])
        innermost = ast.For(clause.target, clause.iter, [innermost], [])
    return innermost


def filling(node: Comprehension, container: str) -> list[ast.stmt]:
    """A comprehension as the statements that make `container`, and fill it."""
    step: ast.stmt
    if isinstance(node, ast.DictComp):
        step = ast.Assign([ast.Subscript(name(container), node.key, ast.Store())], node.value)
    else:
        add = ast.Call(ast.Attribute(name(container), "append", ast.Load()), [node.elt], [])
        step = ast.Expr(marked(add, "written_as", node))
    empty = ast.Dict([], []) if isinstance(node, ast.DictComp) else ast.List([], ast.Load())
    return [placed(each, node) for each in (assignment(container, empty), as_loops(node.generators, step))]


class FreshNames:
    """Hands out names that the trees do not use."""

    def __init__(self, *trees: ast.AST, taken: Iterable[str] = ()) -> None:
        nodes = (node for tree in trees for node in ast.walk(tree))
        self._taken = {getattr(node, field, "") for node in nodes for field in ("id", "arg", "name")} | {
            *taken
        }

    def __call__(self, wish: str) -> str:
        options = itertools.chain([wish], (f"{wish}_{number}" for number in itertools.count(2)))
        self._taken.add(found := next(option for option in options if option not in self._taken))
        return found

"""Finds the variables whose values may still be read, at each branch and loop."""

import ast
from collections.abc import Iterable, Sequence

Names = frozenset[str]


def annotate(function: ast.FunctionDef) -> None:
    """Afterwards `live_after` and `live_at_head` answer for the function's statements."""
    closures = [node for node in ast.walk(function) if isinstance(node, ast.FunctionDef)][1:]
    _block(function.body, frozenset(), (frozenset(), frozenset()), names_read(closures))


def live_after(statement: ast.stmt) -> Names:
    return frozenset(statement.__dict__["live_after"])


def live_at_head(loop: ast.For | ast.While) -> Names:
    """What an iteration, or the code after the loop, may read before it assigns to it."""
    return frozenset(loop.__dict__["live_at_head"])


def names_read(trees: Iterable[ast.AST]) -> Names:
    return _names(trees, ast.Load)


def names_assigned(trees: Iterable[ast.AST]) -> Names:
    return _names(trees, ast.Store)


def _names(trees: Iterable[ast.AST], context: type) -> Names:
    found = (node for tree in trees for node in ast.walk(tree))
    return frozenset(
        node.id for node in found if isinstance(node, ast.Name) and isinstance(node.ctx, context)
    )


def _block(body: Sequence[ast.stmt], live: Names, jumps: tuple[Names, Names], always: Names) -> Names:
    """`jumps` is what is live where a break and a continue lead; `always` is what closures read."""
    for statement in reversed(body):
        statement.__dict__["live_after"] = live | always
        live = _statement(statement, live, jumps, always)
    return live | always


def _statement(node: ast.stmt, live: Names, jumps: tuple[Names, Names], always: Names) -> Names:
    if isinstance(node, ast.If):
        branches = [_block(branch, live, jumps, always) for branch in (node.body, node.orelse)]
        return names_read([node.test]).union(*branches)
    if isinstance(node, ast.For | ast.While):
        return _loop(node, live, jumps, always)
    if isinstance(node, ast.With):
        return _block(node.body, live, jumps, always)
    if isinstance(node, ast.Break | ast.Continue):
        return jumps[isinstance(node, ast.Continue)]
    if isinstance(node, ast.Return | ast.Raise):
        return names_read([node])
    if isinstance(node, ast.Assign):
        return (live - names_assigned(node.targets)) | names_read([node])
    return live | names_read([node]) | names_assigned([node])


def _loop(node: ast.For | ast.While, live: Names, jumps: tuple[Names, Names], always: Names) -> Names:
    header = node.iter if isinstance(node, ast.For) else node.test
    targets = names_assigned([node.target]) if isinstance(node, ast.For) else frozenset()
    head = live | _block(node.orelse, live, jumps, always)
    if isinstance(node, ast.While):
        head |= names_read([header])
    while (wider := head | (_block(node.body, head, (live, head), always) - targets)) != head:
        head = wider
    node.__dict__["live_at_head"] = head
    return head | names_read([header])

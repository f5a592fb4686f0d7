"""The variables that a piece of code reads and assigns, by Python's rules of scope."""

import ast
from collections.abc import Iterator

from pybench.runners.compiler.syntax import Comprehension

Names = frozenset[str]

Closure = ast.FunctionDef | ast.Lambda


def in_scope(*trees: ast.AST) -> Iterator[ast.AST]:
    """Their nodes, down to each nested function or comprehension and no further."""
    pending = list(trees)
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, Closure | Comprehension):
            pending += ast.iter_child_nodes(node)


def assigned(*trees: ast.AST) -> Names:
    nodes = in_scope(*trees)
    return frozenset(x.id for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store))


def rebound(*trees: ast.AST) -> Names:
    """Assigned other than by `+=` and its like, which leave an array the same array."""
    updates = {node.target for node in in_scope(*trees) if isinstance(node, ast.AugAssign)}
    return assigned(*(x for x in in_scope(*trees) if isinstance(x, ast.Name) and x not in updates))


def read(*trees: ast.AST) -> Names:
    """Of a function or a comprehension, what it takes from outside itself."""
    names: set[str] = set()
    for node in in_scope(*trees):
        match node:
            case ast.Name(name, ast.Load()) | ast.AugAssign(ast.Name(name)):
                names.add(name)
            case _ if isinstance(node, Closure | Comprehension):
                # These are evaluated outside, where a name may mean something else.
                outside = node.args.defaults if isinstance(node, Closure) else [node.generators[0].iter]
                names |= read(*ast.iter_child_nodes(node)) - local(node) | read(*outside)
    return frozenset(names)


def local(scope: ast.AST) -> Names:
    """The parameters, variables and nested functions that a function or a comprehension has to itself."""
    inside = list(ast.iter_child_nodes(scope))
    parameters = {node.arg for node in in_scope(*inside) if isinstance(node, ast.arg)}
    return assigned(*inside) | parameters | defined(*inside)


def defined(*trees: ast.AST) -> Names:
    return frozenset(node.name for node in in_scope(*trees) if isinstance(node, ast.FunctionDef))


def captured(*trees: ast.AST) -> Names:
    """What their nested functions read, and so may read at any later time."""
    calls = [node for node in in_scope(*trees) if isinstance(node, ast.Call)]
    used_at_once = {keyword.value for call in calls for keyword in call.keywords if keyword.arg == "key"}
    return read(*(x for x in in_scope(*trees) if isinstance(x, Closure) and x not in used_at_once))

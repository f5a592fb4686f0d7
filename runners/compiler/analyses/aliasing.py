"""The lists and dicts whose items are replaced, and whether a second name could see that."""

import ast

from pybench.runners.compiler.analyses import names
from pybench.runners.compiler.syntax import dotted, mark_of

_MADE_ANEW = ast.List | ast.ListComp | ast.Dict | ast.DictComp
_ONLY_READ_BY = ("len", "sum", "zip", "enumerate", "tuple", "np.array", "np.stack", "np.concatenate")


def changed_containers(tree: ast.AST) -> set[str]:
    """The names of which it replaces an item."""
    subscripts = (node for node in names.in_scope(tree) if isinstance(node, ast.Subscript))
    return {x.value.id for x in subscripts if isinstance(x.ctx, ast.Store) and isinstance(x.value, ast.Name)}


def unshared_containers(function: ast.FunctionDef, closures_share: bool = True) -> set[str]:
    """The variables that only ever name a new list or dict, and hand it to nothing that could keep it."""
    made: set[str] = set()
    harmless: list[ast.AST | None] = []
    for node in ast.walk(function):
        match node:
            case ast.Assign([target], value):
                new = _given_new_containers(target, value)
                made.update(name.id for name in new)
                harmless += new
            case ast.Subscript(value) | ast.Attribute(value, "items" | "keys" | "values" | "get"):
                harmless.append(value)
            case ast.For(_, iterable) | ast.comprehension(_, iterable):
                harmless.append(iterable)
            case ast.Return(returned):
                harmless += returned.elts if isinstance(returned, ast.Tuple) else [returned]
            case ast.Call(callee, args) if dotted(callee) in _ONLY_READ_BY or mark_of(node, "condition"):
                harmless += args
    closures = (x for x in names.in_scope(*function.body) if closures_share and isinstance(x, names.Closure))
    safe = set(harmless) - {node for closure in closures for node in ast.walk(closure)}
    shared = {node.id for node in ast.walk(function) if isinstance(node, ast.Name) and node not in safe}
    return made - shared - {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}


def _given_new_containers(target: ast.expr, value: ast.expr) -> list[ast.Name]:
    match target, value:
        case ast.Tuple(parts), ast.Tuple(values) if len(parts) == len(values):
            return [name for pair in zip(parts, values, strict=True) for name in _given_new_containers(*pair)]
    return [target] if isinstance(target, ast.Name) and isinstance(value, _MADE_ANEW) else []

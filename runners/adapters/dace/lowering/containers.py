"""Lists and dicts whose items are replaced in a loop or branch, as in `moments[k] = 0.9 * moments[k] + g`.

If one name alone reaches such a container, replacing an item is the same as giving the name a changed copy.
The items then pass from one iteration to the next as a tuple's do.
"""

import ast
import copy
from collections.abc import Set

_MADE_ANEW = ast.List | ast.ListComp | ast.Dict | ast.DictComp
_ONLY_READ_BY = ("len", "sum", "zip", "enumerate", "tuple", "np.array", "np.stack", "np.concatenate")


def changed_containers(statement: ast.AST | None) -> set[str]:
    """The names of which an assignment replaces an item."""
    if not isinstance(statement, ast.Assign | ast.AugAssign):
        return set()
    subscripts = (node for node in ast.walk(statement) if isinstance(node, ast.Subscript))
    return {x.value.id for x in subscripts if isinstance(x.ctx, ast.Store) and isinstance(x.value, ast.Name)}


def unshared_containers(function: ast.FunctionDef) -> set[str]:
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
            case ast.Call(callee, args) if ast.unparse(callee) in _ONLY_READ_BY:
                harmless += args
    closures = (x for x in ast.walk(function) if isinstance(x, ast.FunctionDef | ast.Lambda))
    captured = {node for closure in closures if closure is not function for node in ast.walk(closure)}
    safe = set(harmless) - captured
    shared = {node.id for node in ast.walk(function) if isinstance(node, ast.Name) and node not in safe}
    return made - shared - {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}


def _given_new_containers(target: ast.expr, value: ast.expr) -> list[ast.Name]:
    match target, value:
        case ast.Tuple(names), ast.Tuple(values) if len(names) == len(values):
            return [name for pair in zip(names, values, strict=True) for name in _given_new_containers(*pair)]
    return [target] if isinstance(target, ast.Name) and isinstance(value, _MADE_ANEW) else []


def copying_before_changes(function: ast.FunctionDef, names: Set[str]) -> ast.FunctionDef:
    class Copier(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST | list[ast.AST]:
            changed = sorted(names & changed_containers(node))
            copies = ast.parse("\n".join(f"{name} = {name}.copy()" for name in changed))
            for part in ast.walk(copies):
                ast.copy_location(part, node)
            return [*copies.body, node] if changed else self.generic_visit(node)

    if names:
        function = copy.deepcopy(function)
        Copier().generic_visit(function)
    return function

"""A fingerprint of a kernel's code that an edit elsewhere in its file leaves as it is."""

import ast
import hashlib
import sys
from collections.abc import Iterator

from pybench.runners.compiler.recursion import room_to_recurse

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_IMPORTS = (ast.Import, ast.ImportFrom)
_REFLECTION = {"globals", "vars", "eval", "exec", "__name__"}


@room_to_recurse()
def reached_code(name: str, file: str, sources: dict[str, str]) -> str:
    """Of the statements that it can reach; and of the user's other files, if it imports any of them."""
    if file not in sources:
        return ""
    statements = _reached(ast.parse(sources[file]).body, name.partition(".")[0])
    imports = [node for each in statements for node in ast.walk(each) if isinstance(node, _IMPORTS)]
    is_alone = all(_is_library(module, sources) for node in imports for module in _modules(node))
    is_alone &= not any("Captured" in ast.unparse(each) for each in statements)  # which imports by name
    others = [] if is_alone else sorted(text for other, text in sources.items() if other != file)
    texts = [*map(ast.unparse, statements), *others]
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:16]


def _reached(body: list[ast.stmt], name: str) -> list[ast.stmt]:
    """A statement that does more than bind names may change anything, so it always counts."""
    body = [statement for statement in body if not _is_idle(statement)]
    imported = {name for statement in body if isinstance(statement, _IMPORTS) for name in _bound(statement)}
    binders: dict[str, list[ast.stmt]] = {}
    for statement in body:
        for bound in [*_bound(statement), *(_decorators(statement) - imported)] or ["*"]:
            binders.setdefault(bound, []).append(statement)
    wanted, seen, reached = [name, "*"], set[str](), set[ast.stmt]()
    while wanted:
        if (each := wanted.pop()) in _REFLECTION:
            return body
        if each not in seen:
            seen.add(each)
            reached.update(binders.get(each, ()))
            nodes = (node for statement in binders.get(each, ()) for node in ast.walk(statement))
            wanted += [node.id for node in nodes if isinstance(node, ast.Name)]
    return [statement for statement in body if statement in reached]


def _is_idle(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If):
        return ast.unparse(statement.test) == "__name__ == '__main__'" and not statement.orelse
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _bound(statement: ast.stmt) -> list[str]:
    if isinstance(statement, _DEFINITIONS):
        return [statement.name]
    if isinstance(statement, _IMPORTS):
        return [alias.asname or alias.name.partition(".")[0] for alias in statement.names]
    targets = (
        [statement.target] if isinstance(statement, ast.AnnAssign) else getattr(statement, "targets", [])
    )
    names = [target.id for target in targets if isinstance(target, ast.Name)]
    return names if len(names) == len(targets) else []


def _decorators(statement: ast.stmt) -> set[str]:
    """`@solve.register` changes what `solve` does."""
    found = set()
    for node in getattr(statement, "decorator_list", ()):
        while isinstance(node, ast.Call | ast.Attribute):
            node = node.func if isinstance(node, ast.Call) else node.value
        found.add(getattr(node, "id", "*"))
    return found


def _modules(node: ast.Import | ast.ImportFrom) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    else:
        yield "." * node.level + (node.module or "")


def _is_library(module: str, sources: dict[str, str]) -> bool:
    file = getattr(sys.modules.get(module), "__file__", None)
    return module in sys.builtin_module_names or (file is not None and file not in sources)

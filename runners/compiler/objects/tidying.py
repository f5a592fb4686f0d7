"""Finishes the written code: drops the copies that nothing reads, and gives every node a line."""

import ast

from pybench.runners.compiler.analyses import names
from pybench.runners.compiler.objects.evaluation import Block, Jump
from pybench.runners.compiler.syntax import changed, dotted, mark_of, negation, substitute


def tidied(body: Block, place: ast.AST) -> Block:
    module = ast.Module(_without(body, _unread(body), place), [])
    return ast.fix_missing_locations(substitute(module, {})).body  # type: ignore[no-any-return]


def _copies(node: ast.AST) -> list[tuple[str, ast.expr]]:
    """What it assigns, if all that it does is to copy names and numbers."""
    if not isinstance(node, ast.Assign):
        return []
    target, value = node.targets[0], node.value
    pairs = [(target, value)]
    if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple) and len(target.elts) == len(value.elts):
        pairs = list(zip(target.elts, value.elts, strict=True))
    are_plain = all(isinstance(left, ast.Name) and _is_idle(right) for left, right in pairs)
    return [(dotted(left), right) for left, right in pairs] if are_plain else []


def _is_idle(node: ast.expr) -> bool:
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.operand, ast.Constant)
    if isinstance(node, ast.Call):
        return dotted(node.func) == "len" and isinstance(node.args[0], ast.Name)
    return isinstance(node, ast.Name | ast.Constant)


def _unread(body: Block) -> set[str]:
    sources: dict[str, set[str]] = {}
    needed, pending = list[str](), list[ast.AST](body)
    while pending:
        if copies := _copies(node := pending.pop()):
            for variable, value in copies:
                sources.setdefault(variable, set()).update(names.read(value))
            continue
        pending += ast.iter_child_nodes(node)
        if isinstance(node, ast.AugAssign) or isinstance(getattr(node, "ctx", None), ast.Load):
            needed.append(dotted(getattr(node, "target", node)))
    for variable in needed:
        needed += sources.pop(variable, ())
    return set(sources)


def _without(block: Block, unread: set[str], place: ast.AST) -> Block:
    kept: Block = []
    for statement in block:
        place = statement if hasattr(statement, "lineno") else place
        statement = ast.copy_location(changed(statement), place)
        if isinstance(statement, Jump):
            kept += _without(statement.body, unread, place)
        elif copies := _copies(statement):
            kept += _assigning(statement, [pair for pair in copies if pair[0] not in unread])
        elif isinstance(statement, ast.If | ast.For | ast.While | ast.FunctionDef):
            body = _without(statement.body, unread, place)
            if isinstance(statement, ast.If):
                statement.orelse = _without(statement.orelse, unread, place)
                if not body:
                    statement.test, body, statement.orelse = negation(statement.test), statement.orelse, []
                if not body and not any(isinstance(node, ast.Call) for node in ast.walk(statement.test)):
                    continue
            statement.body = body or [ast.Pass()]
            if kept and (whole := _as_comprehension(kept[-1], statement)):
                kept[-1] = changed(kept[-1], value=whole)
            else:
                kept.append(statement)
        else:
            kept.append(statement)
    return kept


def _as_comprehension(first: ast.stmt, loop: ast.stmt) -> ast.expr | None:
    """What was one becomes one again if it can, since a back end may then know its length."""
    if not (isinstance(first, ast.Assign) and mark_of(first.value, "comprehension")):
        return None
    clauses: list[ast.comprehension] = []
    while True:
        match loop:
            case ast.For(target, iterable, [inner], []):
                clauses.append(ast.comprehension(target, iterable, [], 0))
            case ast.If(test, [inner], []) if clauses:
                clauses[-1].ifs.append(test)
            case ast.Expr(ast.Call(method, [item])) if dotted(method) == f"{dotted(first.targets[0])}.append":
                return ast.ListComp(item, clauses) if clauses else None
            case _:
                return None
        loop = inner


def _assigning(like: ast.stmt, pairs: list[tuple[str, ast.expr]]) -> Block:
    targets: list[ast.expr] = [ast.Name(variable, ast.Store()) for variable, _ in pairs]
    values = [value for _, value in pairs]
    if len(pairs) > 1:
        targets, values = [ast.Tuple(targets, ast.Store())], [ast.Tuple(values, ast.Load())]
    return [changed(like, targets=targets, value=values[0])] if pairs else []

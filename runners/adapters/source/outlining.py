"""Moves a loop into a function of its own: for threads to share, or to make a deep nest shallower."""

import ast

from pybench.runners.compiler.analyses import liveness, names
from pybench.runners.compiler.analyses.binding import positional_names

_DEEPEST = 4
_MOVED_LEVELS = 3


def with_shallow_loops(functions: list[ast.FunctionDef]) -> list[ast.FunctionDef]:
    """The same functions, each after the new ones that it calls.

    Pythran's analyses go through a loop's body up to three times, at every level: eight levels took 159 s.
    """
    result: list[ast.FunctionDef] = []
    for function in functions:
        while loop := _movable_loop(function):
            result.append(_moved(loop, function, f"{function.name}_loops{len(result)}"))
        result.append(function)
    return result


def _movable_loop(function: ast.FunctionDef) -> ast.For | None:
    liveness.annotate(function.body)
    for nest in (node for node in ast.walk(function) if _levels(node) > _DEEPEST and _is_loop(node)):
        for loop in (node for node in ast.walk(nest) if isinstance(node, ast.For)):
            if _levels(loop) == _MOVED_LEVELS and can_move(loop, function):
                return loop
    return None


def _is_loop(node: ast.AST) -> bool:
    return isinstance(node, ast.For | ast.While)


def _levels(node: ast.AST) -> int:
    inside = (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.stmt))
    return _is_loop(node) + max(map(_levels, inside), default=0)


def can_move(loop: ast.For, function: ast.FunctionDef) -> bool:
    if loop.orelse:
        return False
    if any(isinstance(node, ast.Return | ast.Yield | ast.YieldFrom) for node in ast.walk(loop)):
        return False
    inside = set(ast.walk(loop))
    set_outside = {
        node.id
        for node in ast.walk(function)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node not in inside
    }
    return set(inputs_of(loop, function)) <= set_outside | set(positional_names(function.args))


def inputs_of(loop: ast.For, function: ast.FunctionDef) -> list[str]:
    live = liveness.live_at_head(loop) | names.read(loop.iter)
    mentioned = names.read(loop) | names.assigned(loop)
    return sorted(live & mentioned & names.local(function))


def parsed(text: str, like: ast.AST) -> list[ast.stmt]:
    module = ast.parse(text)
    for node in ast.walk(module):
        ast.copy_location(node, like)
    return module.body


def _moved(loop: ast.For, function: ast.FunctionDef, name: str) -> ast.FunctionDef:
    inputs = ", ".join(inputs_of(loop, function))
    outputs = ", ".join(sorted(names.assigned(loop) & liveness.live_after(loop)))
    call = f"{outputs} = {name}({inputs})" if outputs else f"{name}({inputs})"
    definition, statement = parsed(f"def {name}({inputs}): return {outputs}\n{call}", loop)
    assert isinstance(definition, ast.FunctionDef)
    for parent in ast.walk(function):
        for block in (getattr(parent, field, None) for field in ("body", "orelse")):
            if isinstance(block, list) and loop in block:
                block[block.index(loop)] = statement
    definition.body.insert(0, loop)
    return definition

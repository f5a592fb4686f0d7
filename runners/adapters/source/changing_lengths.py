"""Makes Numba's parallel pass look again at an array that a loop may have given another length.

It works out lengths in one sweep, and so keeps those from before the loop: it then reads out of bounds. It
knows nothing of what a function returns, so each such array is put through one that hands it back.
"""

import ast

from pybench.runners.adapters.source.inference.operations import operation_of
from pybench.runners.adapters.source.nodes import array_of
from pybench.runners.compiler.analyses import liveness, names
from pybench.runners.compiler.syntax import assignment, dotted, name, negation, placed

SAME_ARRAY = "np_same_array"


def same_array(like: ast.AST) -> ast.FunctionDef:
    (definition,) = ast.parse(f"def {SAME_ARRAY}(array): return array").body
    assert isinstance(definition, ast.FunctionDef)
    for node in ast.walk(definition):
        ast.copy_location(node, like)
    return definition


def with_lengths_read_again(block: list[ast.stmt], defined: names.Names) -> list[ast.stmt]:
    """`defined` are the variables that have been given a value before the block."""
    result: list[ast.stmt] = []
    for node in block:
        result.append(node)
        if isinstance(node, ast.If | ast.For | ast.While):
            arrays = [] if isinstance(node, ast.If) else sorted(_resized(node) & defined)
            node.body, node.orelse = (with_lengths_read_again(x, defined) for x in (node.body, node.orelse))
            if isinstance(node, ast.While) and names.read(node.test).intersection(arrays):
                leave = ast.If(negation(node.test), [*node.orelse, ast.Break()], [])
                node.test, node.body, node.orelse = ast.Constant(True), [placed(leave, node), *node.body], []
            for place in (node.body, node.orelse) if node.orelse else (node.body,):
                place[:0] = _read_again(arrays, node)
            result += _read_again([x for x in arrays if x in liveness.live_after(node)], node)
        defined |= names.assigned(node)
    return result


def _read_again(arrays: list[str], like: ast.stmt) -> list[ast.stmt]:
    return [placed(assignment(x, ast.Call(name(SAME_ARRAY), [name(x)], [])), like) for x in arrays]


def _resized(loop: ast.stmt) -> set[str]:
    """The arrays that it carries round, but for those that are only ever computed from themselves."""
    assignments = (node for node in ast.walk(loop) if isinstance(node, ast.Assign))
    return {
        target.id
        for node in assignments
        for target in names.in_scope(*node.targets)
        if isinstance(target, ast.Name) and isinstance(target.ctx, ast.Store) and array_of(target)
        if target.id in liveness.live_at_head(loop) and not _is_elementwise_in(node.value, target.id)
    }


def _is_elementwise_in(node: ast.expr, variable: str) -> bool:
    operands = operation.operands if (operation := operation_of(node)) else ()
    return dotted(node) == variable or any(_is_elementwise_in(operand, variable) for operand in operands)

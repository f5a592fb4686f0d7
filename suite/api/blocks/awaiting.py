"""Rewrites a block to hand over each value that it computes, so that none is dropped or left running."""

import ast
import copy
from typing import Any

from pybench.suite.api.blocks.functions import OwnStatements
from pybench.suite.api.blocks.source import Block

KEEP = "_keep"
"""The function that the rewritten block calls on each value. It returns its argument."""


def keeping_values(block: Block) -> Block:
    module = _Keep().visit(ast.Module(copy.deepcopy(list(block.statements)), []))
    return Block(tuple(ast.fix_missing_locations(module).body), block.around)


def sole_call(block: Block) -> Block | None:
    """For a block that is one call on ready values: a block that returns (function, args, kwargs)."""
    statement, *others = block.statements
    if others or not isinstance(statement, ast.Expr | ast.Assign | ast.Return) or statement.value is None:
        return None
    call = _awaited(statement.value) or statement.value
    if not isinstance(call, ast.Call) or any(map(_computes, ast.iter_child_nodes(call))):
        return None
    names = [None if keyword.arg is None else ast.Constant(keyword.arg) for keyword in call.keywords]
    kwargs = ast.Dict(list(names), [keyword.value for keyword in call.keywords])
    result = ast.Return(ast.Tuple([call.func, ast.Tuple(call.args, ast.Load()), kwargs], ast.Load()))
    return Block((ast.copy_location(result, statement),), block.around)


def _computes(node: ast.AST) -> bool:
    """`params["w"]` and `-1` are ready values. `x[1:]` and `x + 1` are work, and belong under the jit."""
    if isinstance(node, ast.UnaryOp):
        return not isinstance(node.operand, ast.Constant)
    is_work = isinstance(node, ast.Call | ast.BinOp | ast.Compare | ast.Slice | ast.comprehension)
    return is_work or any(map(_computes, ast.iter_child_nodes(node)))


def _awaited(node: ast.expr) -> ast.expr | None:
    """The `y` of `y.block_until_ready()` or `jax.block_until_ready(y)`."""
    match node:
        case ast.Call(ast.Attribute(value, "block_until_ready"), []):
            return value
        case ast.Call(ast.Attribute(_, "block_until_ready") | ast.Name("block_until_ready"), [value]):
            return value
    return None


def _kept(value: ast.expr) -> ast.expr:
    if isinstance(value, ast.Call) and getattr(value.func, "id", "") in (KEEP, "print"):
        return value
    return ast.copy_location(ast.Call(ast.Name(KEEP, ast.Load()), [value], []), value)


class _Keep(OwnStatements):
    def _with_value(self, node: ast.Expr | ast.Assign | ast.Return | ast.NamedExpr) -> ast.AST:
        self.generic_visit(node)
        if node.value is not None:
            node.value = _kept(node.value)
        return node

    visit_Expr = visit_Assign = visit_Return = visit_NamedExpr = _with_value

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        self.generic_visit(node)
        if not isinstance(node.target, ast.Name):
            return node  # the object that it is stored in has changed, and is searched afterwards
        return [node, ast.copy_location(ast.Expr(_kept(ast.Name(node.target.id, ast.Load()))), node)]

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        awaited = _awaited(node)  # a traced value has no such method
        return node if awaited is None else _kept(awaited)

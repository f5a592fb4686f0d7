"""Moves each `:=` into a statement of its own, which runs when and only when the expression would have.

Before:
    def kernel(x):
        k = 0
        while k < 4 and (v := x[k]) < 3:
            k = k + (k := 1)
        return k, v

After:
    def kernel(x):
        k = 0
        while True:
            holds = k < 4
            if holds:
                v = x[k]
                holds = v < 3
            if not holds:
                break
            earlier = k
            k = 1
            k = earlier + k
        return k, v

So an earlier pass that needs a variable in the middle of an expression only has to write `:=`.
"""

import ast
import copy
from collections.abc import Iterator
from typing import Any

from pybench.runners.compiler.analyses import names
from pybench.runners.compiler.analyses.effects import writes
from pybench.runners.compiler.passes.rewriting import Rewriter
from pybench.runners.compiler.syntax import (
    Comprehension,
    assignment,
    changed,
    definition_of_lambda,
    dotted,
    filling,
    name,
    negation,
    placed,
)

Block = list[ast.stmt]


class NamedExpressions(Rewriter):
    @staticmethod
    def concerns(node: ast.AST) -> bool:
        return isinstance(node, ast.NamedExpr)

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.expr):
            return node
        self.generic_visit(node)
        before: Block = []
        match node:
            case ast.While(test) if _assigns(test):
                return [placed(each, node) for each in self._loop(node)]
            case ast.AugAssign() if _assigns(node):
                return [placed(each, node) for each in self._update(node)]
            case ast.Assign(targets, value):
                node.value, *node.targets = self._in_order([value, *targets], before)
            case ast.If(test) | ast.Assert(test):
                node.test = self._lifted(test, before)
            case ast.For(_, iterable):
                node.iter = self._lifted(iterable, before)
            case ast.Expr(value) | ast.Return(ast.expr() as value):
                node.value = self._lifted(value, before)
        return [*(placed(each, node) for each in before), node] if before else node

    def _loop(self, node: ast.While) -> Block:
        before: Block = []
        test = self._lifted(node.test, before)
        if not node.orelse:
            body = [*before, ast.If(negation(test), [ast.Break()], []), *node.body]
            return [ast.While(ast.Constant(True), body, [])]
        ended = self.fresh("ended")
        leave = ast.If(negation(test), [assignment(ended, ast.Constant(True)), ast.Break()], [])
        loop = ast.While(ast.Constant(True), [*before, leave, *node.body], [])
        return [assignment(ended, ast.Constant(False)), loop, ast.If(name(ended), node.orelse, [])]

    def _update(self, node: ast.AugAssign) -> Block:
        before: Block = []
        later: Block = []
        target, value = self._lifted(node.target, before), self._lifted(node.value, later)
        is_named = isinstance(target, ast.Name)
        if not (dotted(target) in names.assigned(*later) if is_named else self._disturbs(later, target)):
            return [*before, *later, changed(node, target=target, value=value)]
        # Python reads the target before it evaluates the value.
        target = target if is_named else self._kept(target, before, later)
        old = self.fresh("earlier")
        before.append(assignment(old, changed(copy.deepcopy(target), ctx=ast.Load())))
        update = ast.AugAssign(ast.Name(old, ast.Store()), node.op, value)
        return [*before, *later, update, ast.Assign([target], name(old))]

    def _lifted(self, node: ast.expr, before: Block) -> ast.expr:
        """What is left of `node`, after the statements that this adds to `before`."""
        if not _assigns(node):
            return node
        match node:
            case ast.NamedExpr(ast.Name(variable), value):
                before.append(assignment(variable, self._lifted(value, before)))
                return name(variable)
            case ast.BoolOp(op, values):
                return self._short_circuit(isinstance(op, ast.And), values, before)
            case ast.IfExp(test, body, orelse) if _assigns(body) or _assigns(orelse):
                test, chosen = self._lifted(test, before), self.fresh("chosen")
                before.append(ast.If(test, self._assigning(chosen, body), self._assigning(chosen, orelse)))
                return name(chosen)
            case ast.IfExp(test):
                return changed(node, test=self._lifted(test, before))
            case ast.Lambda():
                before.append(self.visit(definition := definition_of_lambda(node, self.fresh("anonymous"))))
                return name(definition.name)
            case _ if isinstance(node, Comprehension):
                return self._comprehension(node, before)
        _set_operands(node, self._in_order(list(_operands(node)), before))
        return node

    def _assigning(self, variable: str, value: ast.expr) -> Block:
        block: Block = []
        block.append(assignment(variable, self._lifted(value, block)))
        return block

    def _short_circuit(self, is_and: bool, values: list[ast.expr], before: Block) -> ast.expr:
        """Only its truth matters, since this pass comes after the one for `and` and `or` as values."""
        if not any(map(_assigns, values[1:])):
            return ast.BoolOp(
                ast.And() if is_and else ast.Or(), [self._lifted(values[0], before), *values[1:]]
            )
        holds, block = self.fresh("holds"), before
        for position, value in enumerate(values):
            if position:
                block.append(inner := ast.If(name(holds) if is_and else negation(name(holds)), [], []))
                block = inner.body
            block += self._assigning(
                holds, value if isinstance(value, ast.Compare) else negation(negation(value))
            )
        return name(holds)

    def _comprehension(self, node: Comprehension, before: Block) -> ast.expr:
        first = node.generators[0]
        iterable, first.iter = first.iter, ast.Constant(None)
        own = {x: self.fresh(x) for x in sorted(names.assigned(*(each.target for each in node.generators)))}
        for part in ast.walk(node):
            if isinstance(part, ast.Name):
                part.id = own.get(part.id, part.id)
            elif isinstance(part, ast.arg):
                part.arg = own.get(part.arg, part.arg)
        first.iter, items = iterable, self.fresh("items")
        module = ast.Module(filling(node, items), [])
        before += self.visit(module).body
        return ast.Call(name("set"), [name(items)], []) if isinstance(node, ast.SetComp) else name(items)

    def _in_order(self, operands: list[ast.expr], before: Block) -> list[ast.expr]:
        done: list[ast.expr] = []
        for operand in operands:
            later: Block = []
            lifted = self._lifted(operand, later)
            done = [*(self._kept(each, before, later) for each in done), lifted]
            before += later
        return done

    def _kept(self, node: ast.expr, before: Block, later: Block) -> ast.expr:
        """`node` was to be evaluated first. It goes into a variable if that could make a difference."""
        if not self._disturbs(later, node):
            return node
        is_target = isinstance(getattr(node, "ctx", None), ast.Store)
        if is_target or isinstance(node, ast.Slice | ast.Starred | ast.Tuple | ast.Attribute):
            _set_operands(node, [self._kept(part, before, later) for part in _operands(node)])
            return node
        before.append(assignment(variable := self.fresh("earlier"), node))
        return name(variable)

    def _disturbs(self, later: Block, node: ast.expr) -> bool:
        if not later or isinstance(node, ast.Constant):
            return False
        if names.read(node) & names.assigned(*later):
            return True
        return not dotted(node) and any(writes(each, self.program.functions) for each in (node, *later))


def _assigns(node: ast.AST) -> bool:
    return any(isinstance(part, ast.NamedExpr) for part in ast.walk(node))


def _operands(node: ast.expr) -> Iterator[ast.expr]:
    """In the order in which Python evaluates them."""
    parts: Any = ast.iter_child_nodes(node)
    if isinstance(node, ast.Dict):
        parts = (part for pair in zip(node.keys, node.values, strict=True) for part in pair)
    for part in parts:
        if isinstance(part, ast.expr | ast.keyword):
            yield part.value if isinstance(part, ast.keyword) else part


def _set_operands(node: ast.expr, operands: list[ast.expr]) -> None:
    new = dict(zip(_operands(node), operands, strict=True))
    for holder in (node, *getattr(node, "keywords", ())):
        for field, value in ast.iter_fields(holder):
            setattr(
                holder,
                field,
                [new.get(x, x) for x in value] if isinstance(value, list) else new.get(value, value),
            )

"""Evaluates expressions. The method for a kind of node is `visit_` and its name."""

import ast
import builtins
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pybench.runners.compiler.analyses.binding import defaults_of
from pybench.runners.compiler.interpreter.frames import Frame, Function, Refusal, Value
from pybench.runners.compiler.interpreter.operations import Operations
from pybench.runners.compiler.passes.integer_checks import is_checked
from pybench.runners.compiler.syntax import as_written

UNPRINTED = "this print is reached, and compiled code cannot do it. Move it out of the kernel"


class Evaluator(Operations):
    def __init__(self, top: Frame) -> None:
        self.frames = [top]

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    @contextmanager
    def inside(self, frame: Frame) -> Iterator[None]:
        self.frames.append(frame)
        try:
            yield
        finally:
            self.frames.pop()

    @contextmanager
    def blamed_on(self, node: ast.AST) -> Iterator[None]:
        """Names `node` in a refusal that names none of the user's code yet."""
        is_users = not self.frame.is_library
        try:
            yield
        except Refusal as refusal:
            if is_users and refusal.node is None:
                refusal.node = as_written(node)
            raise

    def visit(self, node: ast.expr | ast.stmt) -> Value:
        with self.blamed_on(node):
            rule = getattr(self, f"visit_{type(node).__name__}", None)
            if rule is None:
                kind = "statement" if isinstance(node, ast.stmt) else "expression"
                raise self.refusal(f"this kind of {kind} cannot be compiled. Use arrays, if, for and while")
            return rule(node)

    def visit_all(self, nodes: Sequence[ast.expr]) -> list[Value]:
        values: list[Value] = []
        for node in nodes:
            values = self.before_evaluating(node, values)
            values += (
                self.items_of(self.visit(node.value)) if isinstance(node, ast.Starred) else [self.visit(node)]
            )
        return values

    def before_evaluating(self, node: ast.expr, earlier: list[Value]) -> list[Value]:
        """The operands before `node`, in a form that evaluating it cannot change."""
        return earlier

    def decide(self, test: ast.expr) -> Value:
        """`bool(test)`"""
        with self.blamed_on(test):
            if isinstance(test, ast.Name) and (is_none := self._is_none(test.id)) is not None:
                return self.choose(is_none, lambda: False, lambda: self.truth(self.visit(test)))
            return self.truth(self.visit(test))

    def combine(self, op: ast.operator, left: Value, right: Value) -> Value:
        if is_checked(op):
            self.check_integers(type(op), left, right)
        return self.operate(type(op), left, right)

    def function_of(self, definition: ast.FunctionDef) -> Function:
        defaults = {name: self.held(self.visit(x)) for name, x in defaults_of(definition.args).items()}
        return Function(definition, self.frame, defaults)

    def _is_none(self, name: str) -> Value | None:
        holder = self.frame.holder_of(name)
        return self.is_none(name, holder) if holder else None

    def visit_Constant(self, node: ast.Constant) -> Value:
        return node.value

    def visit_Name(self, node: ast.Name) -> Value:
        holder = self.frame.holder_of(node.id)
        if holder is None and hasattr(builtins, node.id):
            return getattr(builtins, node.id)
        return self.read(node.id, holder)

    def visit_Tuple(self, node: ast.Tuple) -> Value:
        return tuple(self.visit_all(node.elts))

    def visit_List(self, node: ast.List) -> Value:
        return self.new_list(list(map(self.held, self.visit_all(node.elts))), node)

    def visit_Set(self, node: ast.Set) -> Value:
        return frozenset(self.constant(item, "a member of a set") for item in self.visit_all(node.elts))

    def visit_Dict(self, node: ast.Dict) -> Value:
        items: dict[Value, Value] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                items |= self.visit(value)
            else:
                items |= {self.constant(self.visit(key), "a key"): self.held(self.visit(value))}
        return self.new_dict(items)

    def visit_Slice(self, node: ast.Slice) -> Value:
        return slice(*(end and self.visit(end) for end in (node.lower, node.upper, node.step)))

    def visit_Attribute(self, node: ast.Attribute) -> Value:
        return self.attribute(self.visit(node.value), node.attr)

    def visit_Subscript(self, node: ast.Subscript) -> Value:
        return self.item(*self.visit_all([node.value, node.slice]))

    def visit_BinOp(self, node: ast.BinOp) -> Value:
        return self.combine(node.op, *self.visit_all([node.left, node.right]))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return self.negation(self.decide(node.operand))
        return self.operate(type(node.op), self.visit(node.operand))

    def visit_Compare(self, node: ast.Compare) -> Value:
        match node:
            case ast.Compare(ast.Name(name), [ast.Is() | ast.IsNot() as op], [ast.Constant(None)]):
                if (is_none := self._is_none(name)) is not None:
                    return is_none if isinstance(op, ast.Is) else self.negation(is_none)
        (op_of_two,) = node.ops
        return self.operate(type(op_of_two), *self.visit_all([node.left, *node.comparators]))

    def visit_BoolOp(self, node: ast.BoolOp, start: int = 0) -> Value:
        """Its truth, which is all that matters of those that the passes leave."""
        first, is_or = self.decide(node.values[start]), isinstance(node.op, ast.Or)
        if start == len(node.values) - 1:
            return first
        arms = (lambda: is_or, lambda: self.visit_BoolOp(node, start + 1))
        return self.choose(first, *(arms if is_or else reversed(arms)))

    def visit_IfExp(self, node: ast.IfExp) -> Value:
        return self.choose(
            self.decide(node.test), lambda: self.visit(node.body), lambda: self.visit(node.orelse)
        )

    def visit_Call(self, node: ast.Call) -> Value:
        function = self.visit(node.func)
        if function is print:
            return self.require(False, UNPRINTED)
        values = self.visit_all([*node.args, *(keyword.value for keyword in node.keywords)])
        count = len(values) - len(node.keywords)
        keywords: dict[str, Value] = {}
        for keyword, value in zip(node.keywords, values[count:], strict=True):
            keywords |= {keyword.arg: value} if keyword.arg else value
        return self.call_at(node, function, values[:count], keywords)

    def call_at(
        self, site: ast.Call, function: Value, args: list[Value], keywords: dict[str, Value]
    ) -> Value:
        return self.call(function, args, keywords)

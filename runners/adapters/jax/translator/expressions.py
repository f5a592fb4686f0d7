"""Evaluates expressions."""

import ast
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any

import numpy as np

from pybench.runners.adapters.jax.translator import containers, library
from pybench.runners.adapters.jax.translator.assumptions import assume
from pybench.runners.adapters.jax.translator.containers import adopt, items_of
from pybench.runners.adapters.jax.translator.control.branches import branch
from pybench.runners.adapters.jax.translator.control.slots import Undefined
from pybench.runners.adapters.jax.translator.functions import (
    Frame,
    Function,
    as_definition,
    default_expressions,
    unreadable,
)
from pybench.runners.adapters.jax.translator.tracing import NeedsConstant, Untranslatable, current
from pybench.runners.adapters.jax.translator.ufuncs import apply_operator, apply_ufunc, weakened
from pybench.runners.adapters.jax.translator.values import Array, Scalar, origins_of, truth


@contextmanager
def blamed_on(node: ast.AST) -> Iterator[None]:
    """Name `node` in an error that names no construct yet."""
    try:
        yield
    except Untranslatable as error:
        error.node = error.node or node.__dict__.get("written_as", node)
        raise


def choose(condition: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    """`if_true() if condition else if_false()`."""
    condition = truth(condition)
    if not isinstance(condition, Scalar):
        return if_true() if condition else if_false()
    value = branch(condition, lambda: {"value": if_true()}, lambda: {"value": if_false()})["value"]
    if isinstance(value, Undefined):
        raise unreadable(value, "the value")
    return value


def negation(value: Any) -> Any:
    return weakened(apply_ufunc(np.logical_not, truth(value)))


def binary(kind: type[ast.AST], left: Any, right: Any) -> Any:
    if kind is ast.MatMult:
        return library.call(np.matmul, [left, right], {})
    if kind is ast.Mult and any(isinstance(side, list | tuple) for side in (left, right)):
        counts = [side for side in (left, right) if isinstance(side, Scalar)]
        if counts:
            raise NeedsConstant(counts[0].origins, "the length of a list must be known beforehand")
    is_on_lists = not any(isinstance(side, Array) for side in (left, right))
    if is_on_lists and any(isinstance(side, containers.Table) for side in (left, right)):
        if kind is ast.Add and isinstance(left, containers.Table) and left.is_like(right):
            rows = library.call(np.concatenate, [(left.to_array(), right.to_array())], {})
            return containers.Excerpt(left, rows)
        raise Untranslatable("a list that compiled code fills has no operators. Convert it with np.array")
    return apply_operator(kind, left, right)


class Evaluator(ABC):
    def __init__(self, frame: Frame, definitions: dict[ast.AST, ast.FunctionDef]) -> None:
        self.frame, self.definitions = frame, definitions
        self.depth = 0
        """The number of traced regions around the statement that is being run."""

    @abstractmethod
    def call(self, function: Any, args: list[Any], keywords: dict[str, Any]) -> Any: ...

    def evaluate(self, node: ast.expr) -> Any:
        with blamed_on(node):
            rule = getattr(self, f"_{type(node).__name__.lower()}", None)
            if rule is None:
                raise Untranslatable("this kind of expression cannot be compiled. Use numbers and arrays")
            return adopt(rule(node), node)

    def decide(self, node: ast.expr) -> Any:
        """`bool(node)`. Here the operands of `and` and `or` need no common type."""
        with blamed_on(node):
            return (
                self._boolop(node, 0, self.decide)
                if isinstance(node, ast.BoolOp)
                else truth(self.evaluate(node))
            )

    def function_of(self, definition: ast.FunctionDef) -> Function:
        defaults = {name: self.evaluate(node) for name, node in default_expressions(definition.args).items()}
        return Function(definition, self.frame, defaults)

    def _each(self, nodes: list[ast.expr]) -> list[Any]:
        values = []
        for node in nodes:
            values += (
                items_of(self.evaluate(node.value))
                if isinstance(node, ast.Starred)
                else [self.evaluate(node)]
            )
        return values

    def _constant(self, node: ast.Constant) -> Any:
        return node.value

    def _name(self, node: ast.Name) -> Any:
        is_none = self.frame.is_none(node.id)
        if is_none is True:
            return None
        value = self.frame.look_up(node.id)
        if isinstance(is_none, Scalar):
            assume(~is_none.data, f"{node.id} is used while it is None. Give it a number such as -1 instead")
        return value

    def _namedexpr(self, node: ast.NamedExpr) -> Any:
        if len(current().regions) > self.depth:
            raise Untranslatable("`:=` cannot depend on another test. Assign in a statement of its own")
        value = self.evaluate(node.value)
        self.frame.bind(node.target.id, value)
        return value

    def _tuple(self, node: ast.Tuple) -> Any:
        return tuple(self._each(node.elts))

    def _list(self, node: ast.List) -> Any:
        return self._each(node.elts)

    def _set(self, node: ast.Set) -> Any:
        items = self._each(node.elts)
        if origins := origins_of(items):
            raise NeedsConstant(origins, "a set cannot hold traced values. Use an array of flags")
        return frozenset(items)

    def _dict(self, node: ast.Dict) -> Any:
        result: dict[Any, Any] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            result.update(self.evaluate(value) if key is None else {self.evaluate(key): self.evaluate(value)})
        return result

    def _slice(self, node: ast.Slice) -> Any:
        return slice(*(part and self.evaluate(part) for part in (node.lower, node.upper, node.step)))

    def _attribute(self, node: ast.Attribute) -> Any:
        return library.attribute(self.evaluate(node.value), node.attr)

    def _subscript(self, node: ast.Subscript) -> Any:
        return library.subscript(self.evaluate(node.value), self.evaluate(node.slice))

    def _binop(self, node: ast.BinOp) -> Any:
        return binary(type(node.op), self.evaluate(node.left), self.evaluate(node.right))

    def _unaryop(self, node: ast.UnaryOp) -> Any:
        if isinstance(node.op, ast.Not):
            return negation(self.decide(node.operand))
        return apply_operator(type(node.op), self.evaluate(node.operand))

    def _ifexp(self, node: ast.IfExp) -> Any:
        return choose(
            self.decide(node.test), lambda: self.evaluate(node.body), lambda: self.evaluate(node.orelse)
        )

    def _boolop(
        self, node: ast.BoolOp, start: int = 0, evaluate: Callable[[ast.expr], Any] | None = None
    ) -> Any:
        value = (evaluate or self.evaluate)(node.values[start])
        if start == len(node.values) - 1:
            return value
        arms = (lambda: self._boolop(node, start + 1, evaluate), lambda: value)
        return choose(value, *(arms if isinstance(node.op, ast.And) else reversed(arms)))

    def _compare(self, node: ast.Compare) -> Any:
        match node:
            case ast.Compare(ast.Name(name), [ast.Is() | ast.IsNot() as test], [ast.Constant(None)]):
                if isinstance(is_none := self.frame.is_none(name), Scalar):
                    return is_none if isinstance(test, ast.Is) else negation(is_none)

        def chain(left: Any, position: int) -> Any:
            right = self.evaluate(node.comparators[position])
            result = _compare(type(node.ops[position]), left, right)
            if position == len(node.ops) - 1:
                return result
            return choose(result, lambda: chain(right, position + 1), lambda: result)

        return chain(self.evaluate(node.left), 0)

    def _call(self, node: ast.Call) -> Any:
        function, args, keywords = self.evaluate(node.func), self._each(node.args), dict[str, Any]()
        for keyword in node.keywords:
            value = self.evaluate(keyword.value)
            keywords.update(value if keyword.arg is None else {keyword.arg: value})
        return self.call(function, args, keywords)

    def _lambda(self, node: ast.Lambda | ast.ListComp | ast.GeneratorExp | ast.DictComp) -> Any:
        if node not in self.definitions:
            self.definitions[node] = as_definition(node)
        return self.function_of(self.definitions[node])

    def _listcomp(self, node: ast.ListComp | ast.GeneratorExp | ast.DictComp) -> Any:
        return self.call(self._lambda(node), [self.evaluate(node.generators[0].iter)], {})

    _generatorexp = _dictcomp = _listcomp


def _compare(kind: type[ast.AST], left: Any, right: Any) -> Any:
    if kind in (ast.Is, ast.IsNot):
        return operator.is_(left, right) == (kind is ast.Is)
    if kind in (ast.In, ast.NotIn):
        found = _contains(right, left)
        return found if kind is ast.In else negation(found)
    if isinstance(left, tuple | list) and isinstance(right, tuple | list) and origins_of(left, right):
        if kind not in (ast.Eq, ast.NotEq):
            raise NeedsConstant(
                origins_of(left, right), "tuples of traced values have no order. Compare the items"
            )
        same = [truth(_compare(ast.Eq, *pair)) for pair in zip(left, right, strict=False)]
        equal = reduce(lambda a, b: apply_operator(ast.BitAnd, a, b), same, len(left) == len(right))
        return equal if kind is ast.Eq else negation(equal)
    return apply_operator(kind, left, right)


def _contains(container: Any, item: Any) -> Any:
    if isinstance(container, Array | containers.Table):
        return truth(library.call(np.any, [apply_ufunc(np.equal, container, item)], {}))
    if not origins_of(item, [] if isinstance(container, dict) else container):
        return item in container
    matches = [truth(_compare(ast.Eq, item, other)) for other in items_of(container)]
    return reduce(lambda a, b: apply_operator(ast.BitOr, a, b), matches, False)

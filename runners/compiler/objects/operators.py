"""Operators, comparisons and truth: an object's own methods, or else Python's rule, or else code."""

import ast
import contextlib
import dataclasses
import operator
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from pybench.runners.compiler.frontend.operators import OPERATORS
from pybench.runners.compiler.objects import containers, flow, tables
from pybench.runners.compiler.objects.classes import defined_by, is_generated, special
from pybench.runners.compiler.objects.containers import mapping, sequence
from pybench.runners.compiler.objects.evaluation import Evaluation
from pybench.runners.compiler.objects.values import (
    NUMBER,
    SHORT,
    UNSET,
    Code,
    Instance,
    Maybe,
    Stuck,
    Unusable,
    Value,
    is_array,
    is_known,
    is_small,
    is_symbol,
    is_tuple,
    map_code,
    parts_of,
    unusable,
)
from pybench.runners.compiler.syntax import negation

TEXT = "compiled code cannot make text from numbers. Return the numbers, and format them outside"

_MIRRORED = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le", "eq": "eq", "ne": "ne"}


def function_of(op: ast.AST) -> Callable[..., Value]:
    return operator.matmul if isinstance(op, ast.MatMult) else OPERATORS[type(op)][0]


def computed(
    function: Callable[..., Value], operands: Sequence[Value], node: Callable[[], ast.expr]
) -> Value:
    """For a function without effects. It is applied now to constants, or else to any examples."""
    examples = map_code(lambda code: code.example, tuple(operands))
    codes = [part for part in parts_of(tuple(operands)) if isinstance(part, Code)]
    result = UNSET
    if is_small(examples) and all(isinstance(code.example, NUMBER | tuple | range) for code in codes):
        with contextlib.suppress(Exception), np.errstate(all="ignore"):
            result = function(*examples)
    if result is not UNSET and not codes:
        return result
    needs = frozenset().union(*(code.needs for code in codes if result is not UNSET))
    is_elementwise = function is not operator.matmul and function.__module__ == "_operator"
    return Code(node(), True, result, needs, is_array=is_elementwise and any(map(is_array, operands)))


def _by_option(it: Evaluation, apply: Callable[..., Value], left: Value, right: Value) -> Value:
    if isinstance(left, Code) and left.options:
        right = it.settled(right)
        return flow.for_each_option(it, left, lambda each: apply(each, right))
    if isinstance(right, Code) and right.options:
        return flow.for_each_option(it, right, partial(apply, it.settled(left)))
    return UNSET


def _by_method(it: Evaluation, name: str, mirrored: str, left: Value, right: Value) -> Value:
    if not (special(left, f"__{name}__") or special(right, f"__{mirrored}__")):
        return UNSET
    left, right = it.settled((left, right), "operand")
    for method, other in ((special(left, f"__{name}__"), right), (special(right, f"__{mirrored}__"), left)):
        if method and (result := it.call(method, other)) is not NotImplemented:
            return result
    return UNSET


def binary(it: Evaluation, op: ast.operator, left: Value, right: Value) -> Value:
    if faults := [side for side in (left, right) if isinstance(side, Unusable)]:
        return faults[0]
    left, right, function = it.usable(left), it.usable(right), function_of(op)
    name = function.__name__.rstrip("_")
    if (result := _by_option(it, partial(binary, it, op), left, right)) is not UNSET:
        return result
    if (result := _by_method(it, name, f"r{name}", left, right)) is not UNSET:
        return result
    if (result := _of_containers(it, name, left, right)) is not UNSET:
        return result
    if isinstance(left, str) and not is_small(right):
        return unusable(TEXT, it.place)
    result = computed(function, [left, right], lambda: ast.BinOp(it.code(left), op, it.code(right)))
    may_be_list = isinstance(result, Code) and (isinstance(left, Instance) or isinstance(right, Instance))
    return Code(result.node) if may_be_list else result


def _of_containers(it: Evaluation, name: str, left: Value, right: Value) -> Value:
    if (
        name == "or"
        and (first := mapping(it, left)) is not None
        and (second := mapping(it, right)) is not None
    ):
        return containers.new_dict(it, first | second)
    if name == "mul" and sequence(it, left) is None:
        left, right = right, left
    items, joined = sequence(it, left), None
    if items is not None and name == "add" and (others := sequence(it, right)) is not None:
        joined = items + others
    elif items is not None and name == "mul":
        is_data = it.is_data(left)
        times = right if is_data else it.known(right)
        if isinstance(times, int) and (times * len(items) <= SHORT or not is_data):
            joined = list(it.settled(tuple(items))) * times
    return UNSET if joined is None else tuple(joined) if is_tuple(left) else containers.new_list(it, joined)


def unary(it: Evaluation, op: ast.unaryop, operand: Value) -> Value:
    operand, function = it.usable(operand), function_of(op)
    if method := special(operand, f"__{function.__name__}__"):
        return it.call(method)
    return computed(function, [operand], lambda: ast.UnaryOp(op, it.code(operand)))


def truth(it: Evaluation, value: Value) -> Value:
    """True, False, or code that can stand as a test."""
    if isinstance(value, Maybe):
        return both(it, value.is_there, lambda: truth(it, value.value))
    value = it.usable(value)
    if isinstance(value, Code):
        return flow.for_each_option(it, value, bool) if value.options else value
    if method := special(value, "__bool__") or special(value, "__len__"):
        return truth(it, it.call(method))
    if isinstance(value, Instance):
        return bool(it.fields(value)) if value.kind in (list, dict) else True
    return Code(it.code(value)) if isinstance(value, np.ndarray) else bool(value)


def negated(test: Value) -> Value:
    return Code(negation(test.node), True) if isinstance(test, Code) else not test


def both(it: Evaluation, first: Value, second: Callable[[], Value], is_or: bool = False) -> Value:
    """`and` or `or`, where only the truth matters."""
    arms = (lambda: is_or, second)
    result = flow.choose(it, first, *(arms if is_or else reversed(arms)))
    if isinstance(first, Code) and isinstance(result, Code) and isinstance(result.node, ast.IfExp):
        other = result.node.orelse if is_or else result.node.body
        return Code(ast.BoolOp(ast.Or() if is_or else ast.And(), [first.node, other]), True)
    return result


def compare(it: Evaluation, op: ast.cmpop, left: Value, right: Value) -> Value:
    if isinstance(op, ast.IsNot | ast.NotIn):
        return negated(compare(it, ast.Is() if isinstance(op, ast.IsNot) else ast.In(), left, right))
    if isinstance(left, Maybe) and right is None:
        return left.is_there if isinstance(op, ast.NotEq) else negated(left.is_there)
    if isinstance(left, Unusable) and right is None and left.number is not None:
        return isinstance(op, ast.NotEq)
    left, right = it.usable(left), it.usable(right)
    if (result := _by_option(it, partial(compare, it, op), left, right)) is not UNSET:
        return result
    if isinstance(op, ast.Is):
        return _identity(it, left, right)
    if isinstance(op, ast.In):
        return _membership(it, left, right)
    function = function_of(op)
    if (result := _by_method(it, function.__name__, _MIRRORED[function.__name__], left, right)) is not UNSET:
        return result
    if isinstance(op, ast.Eq | ast.NotEq) and (result := _equality(it, left, right)) is not UNSET:
        return result if isinstance(op, ast.Eq) else negated(result)
    return computed(function, [left, right], lambda: ast.Compare(it.code(left), [op], [it.code(right)]))


def _identity(it: Evaluation, left: Value, right: Value) -> Value:
    if not (isinstance(left, Code) or isinstance(right, Code)):
        if left is not right and isinstance(left, Instance) and isinstance(right, Instance):
            if (indices := tables.indices_in_one_table(it, left, right)) is not None:
                return compare(it, ast.Eq(), *indices)
            if right in left.twins:
                raise Stuck("the data decide whether these are one object. Compare their indices")
        return left is right
    code, other = (left, right) if isinstance(left, Code) else (right, left)
    if not isinstance(other, Code | bool) and (
        other is not None or code.is_numeric or code.example is not UNSET
    ):
        return False
    return Code(ast.Compare(it.code(left), [ast.Is()], [it.code(right)]), True)


def _equality(it: Evaluation, left: Value, right: Value) -> Value:
    """UNSET where it is a matter of numbers."""
    if method := special(left, "__eq__"):
        return truth(it, it.call(method, right))
    for one, other in ((left, right), (right, left)):
        if isinstance(one, Code) and one.is_numeric and isinstance(other, str):
            return False
        if isinstance(one, Instance) and one.kind not in (list, dict):
            if getattr(other, "kind", None) is not one.kind or not is_generated(
                defined_by(one.kind, "__eq__")
            ):
                return _identity(it, one, other)
            names = [each.name for each in dataclasses.fields(one.kind) if each.compare]
            pairs = [(tables.field(it, one, name), tables.field(it, other, name)) for name in names]
            return _any_or_all(it, pairs, is_any=False)
    if isinstance(left, Instance) or isinstance(right, Instance):
        first, second = sequence(it, left), sequence(it, right)
        if first is not None and second is not None:
            return len(first) == len(second) and _any_or_all(it, list(zip(first, second, strict=True)), False)
    return UNSET


def _any_or_all(it: Evaluation, pairs: list[tuple[Value, Value]], is_any: bool) -> Value:
    if not pairs:
        return not is_any
    first = truth(it, compare(it, ast.Eq(), *pairs[0]))
    return first if len(pairs) == 1 else both(it, first, lambda: _any_or_all(it, pairs[1:], is_any), is_any)


def _membership(it: Evaluation, left: Value, right: Value) -> Value:
    if method := special(right, "__contains__"):
        return truth(it, it.call(method, left))
    if is_small(left) and is_small(right):
        return left in right
    table = mapping(it, right)
    if table is not None and is_known(left):
        return left in table
    items = sorted(right, key=repr) if isinstance(right, set | frozenset) else sequence(it, right)
    items = items if table is None else list(table)
    if items is not None and (len(items) <= SHORT or not it.is_data(tuple(items))):
        if (
            table is not None
            and isinstance(right, Instance)
            and not is_symbol(left)
            and it.known(left) is UNSET
        ):
            raise it.left_to_run_time(right, table.values())
        left = it.settled(left)
        return _any_or_all(it, [(left, each) for each in items], is_any=True)
    return Code(ast.Compare(it.code(left), [ast.In()], [it.code(right)]), True)

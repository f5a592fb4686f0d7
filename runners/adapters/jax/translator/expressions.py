"""What the shared interpreter's operations are on traced values."""

import ast
import math
from collections.abc import Callable

import numpy as np

from pybench.runners.adapters.jax.translator import affine, containers, library
from pybench.runners.adapters.jax.translator.assumptions import assume
from pybench.runners.adapters.jax.translator.containers import Counted, Table, adopt, items_of
from pybench.runners.adapters.jax.translator.control.branches import branch
from pybench.runners.adapters.jax.translator.control.joins import Undefined
from pybench.runners.adapters.jax.translator.measuring import constant_of
from pybench.runners.adapters.jax.translator.tracing import NeedsConstant, Untranslatable, current
from pybench.runners.adapters.jax.translator.ufuncs import apply_operator, apply_ufunc, weakened
from pybench.runners.adapters.jax.translator.values import (
    Array,
    Scalar,
    as_index,
    as_scalar,
    dtype_of,
    from_index,
    is_weak,
    origins_of,
    truth,
)
from pybench.runners.compiler.interpreter import built_ins
from pybench.runners.compiler.interpreter.frames import Frame, Value
from pybench.runners.compiler.interpreter.statements import Interpreter
from pybench.runners.compiler.passes.jumps import spoken


def none_flag(name: str) -> str:
    """The hidden variable that tells whether `name` is None, where paths with and without a value meet."""
    return f"<{name} is None>"


def readable(value: Value, name: str) -> Value:
    if not isinstance(value, Undefined):
        return value
    if value.is_clash:
        reason = f"{name} changes its shape or kind between paths or iterations. Keep it the same throughout"
    else:
        reason = f"{name} may have no value here. Give it one before the loop or branch"
    raise NeedsConstant(value.origins, reason)


class TracedOperations(Interpreter):
    refusal = Untranslatable

    @property
    def depth(self) -> int:
        return len(current().regions)

    def read(self, name: str, holder: Frame | None) -> Value:
        if holder is None:
            raise Untranslatable(f"{name} has no value here. Give it one first")
        is_none = holder.variables.get(none_flag(name))
        if is_none is True:
            return None
        value = readable(holder.variables[name], spoken(name))
        if isinstance(is_none, Scalar):
            assume(
                ~is_none.data, f"{spoken(name)} is used while it is None. Give it a number such as -1 instead"
            )
        return value

    def is_none(self, name: str, holder: Frame) -> Scalar | None:
        return flag if isinstance(flag := holder.variables.get(none_flag(name)), Scalar) else None

    def assign(self, name: str, value: Value) -> None:
        self.frame.variables[name] = value
        self.frame.variables.pop(none_flag(name), None)

    def operate(self, kind: type[ast.AST], *operands: Value) -> Value:
        if issubclass(kind, ast.cmpop):
            return self._compare(kind, *operands)
        return _binary(kind, *operands) if len(operands) == 2 else apply_operator(kind, *operands)

    def _compare(self, kind: type[ast.AST], left: Value, right: Value) -> Value:
        if kind in (ast.Is, ast.IsNot):
            return (left is right) == (kind is ast.Is)
        if kind in (ast.In, ast.NotIn):
            is_computed = isinstance(right, Array) or origins_of(
                left, [] if isinstance(right, dict) else right
            )
            found = built_ins.contains(self, right, left) if is_computed else left in right
        elif isinstance(left, tuple | list) and isinstance(right, tuple | list) and origins_of(left, right):
            if kind not in (ast.Eq, ast.NotEq):
                reason = "tuples of computed values have no order. Compare the items"
                raise NeedsConstant(origins_of(left, right), reason)
            found = built_ins.are_equal(self, left, right)
        else:
            return apply_operator(kind, left, right)
        return found if kind in (ast.In, ast.Eq) else self.negation(found)

    def truth(self, value: Value) -> Value:
        return truth(value)

    def negation(self, truth: Value) -> Value:
        return weakened(apply_ufunc(np.logical_not, truth)) if isinstance(truth, Scalar) else not truth

    def choose(self, truth: Value, if_true: Callable[[], Value], if_false: Callable[[], Value]) -> Value:
        if not isinstance(truth, Scalar):
            return if_true() if truth else if_false()
        merged = branch(truth, lambda: {"value": if_true()}, lambda: {"value": if_false()})
        return readable(merged["value"], "the value")

    def require(self, truth: Value, otherwise: str) -> None:
        if truth is False and not self.depth:
            raise Untranslatable(otherwise)
        if truth is not True:
            assume(getattr(truth, "data", truth), otherwise)

    def check_integers(self, kind: type[ast.AST], left: Value, right: Value) -> None:
        sides = (left, right)
        if not origins_of(sides) or not all(is_weak(x) and dtype_of(x) == np.int64 for x in sides):
            return
        is_power = kind is ast.Pow and type(left) is int
        if not (is_power and affine.highest(as_index(right)) * math.log2(abs(left)) < 62):
            built_ins.require_64_bits(self, kind, left, right)

    def attribute(self, owner: Value, name: str) -> Value:
        return library.attribute(owner, name)

    def set_attribute(self, target: ast.Attribute, value: Value) -> None:
        library.set_attribute(self.visit(target.value), target.attr, value)

    def item(self, owner: Value, key: Value) -> Value:
        return library.subscript(owner, key)

    def set_item(self, owner: Value, key: Value, value: Value) -> None:
        containers.put(owner, key, value)

    def example(self, value: Value) -> Value:
        if isinstance(value, Scalar):
            return value.dtype.type(1).item() if value.weak else value.dtype.type(1)
        if isinstance(value, Table):
            return [self.example(value.get(0))]
        return np.ones((1,) * value.ndim, value.dtype) if isinstance(value, Array) else value

    def python_number(self, value: Value) -> Value:
        return weakened(as_scalar(value))

    def call_library(self, function: Value, args: list[Value], keywords: dict[str, Value]) -> Value:
        return library.call(function, args, keywords)

    def new_list(self, items: list[Value], site: ast.expr | None = None) -> Value:
        return adopt(items, site)

    def new_dict(self, items: dict[Value, Value]) -> Value:
        return adopt(items)

    def constant(self, value: Value, what: str) -> Value:
        if origins := origins_of(value):
            raise NeedsConstant(origins, f"{what} must be known beforehand. Use an array")
        return value

    def iterate(self, iterable: Value) -> list[Value] | Counted:
        return containers.counted(iterable) or list(iterable)

    def items_of(self, iterable: Value) -> list[Value]:
        return items_of(iterable)

    def counted(self, count: affine.Index, item: Callable[[affine.Index], Value]) -> Counted:
        return Counted(count, item)

    def known(self, count: affine.Index) -> int:
        return constant_of(count, "the number of items here must be known beforehand")

    def shorter(self, first: affine.Index, second: affine.Index) -> affine.Index:
        return affine.minimum(first, second)

    def integer(self, index: affine.Index) -> Value:
        return from_index(index)


def _binary(kind: type[ast.AST], left: Value, right: Value) -> Value:
    if kind is ast.MatMult:
        return library.call(np.matmul, [left, right], {})
    if kind is ast.Mult and any(isinstance(side, list | tuple) for side in (left, right)):
        counts = [side for side in (left, right) if isinstance(side, Scalar)]
        if counts:
            raise NeedsConstant(counts[0].origins, "the length of a list must be known beforehand")
    is_on_lists = not any(isinstance(side, Array) for side in (left, right))
    if is_on_lists and any(isinstance(side, Table) for side in (left, right)):
        if kind is ast.Add and isinstance(left, Table) and left.is_like(right):
            rows = library.call(np.concatenate, [(left.to_array(), right.to_array())], {})
            return containers.Excerpt(left, rows)
        raise Untranslatable("a list that compiled code fills has no operators. Convert it with np.array")
    return apply_operator(kind, left, right)

"""What a variable's values have in common where paths meet: after a branch, or round a loop."""

from dataclasses import dataclass

import numpy as np

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.errors import NotConstant, SometimesNone, Unstable
from pybench.runners.adapters.dace.lowering.interpreter import Interpreter
from pybench.runners.adapters.dace.lowering.ir import DType
from pybench.runners.adapters.dace.lowering.scalars import holding_type
from pybench.runners.adapters.dace.lowering.values import (
    Array,
    Maybe,
    Scalar,
    Value,
    View,
    as_scalar,
    describe,
    is_number,
)
from pybench.runners.adapters.dace.lowering.views import is_dense
from pybench.runners.compiler.analyses.polynomial import ZERO, Poly
from pybench.runners.compiler.passes.jumps import RESULT, spoken

Key = tuple[str | int, ...]
"""A variable's name, then positions among its parts."""
_IS_NONE = "is None"


@dataclass(frozen=True)
class Parts:
    """A value whose parts pass one by one."""

    kind: type
    keys: tuple[Value, ...]


@dataclass(frozen=True, eq=False)
class Same:
    """One value on every path."""

    value: Value


@dataclass(frozen=True)
class Number:
    dtype: DType
    weak: bool


@dataclass(frozen=True)
class Reference:
    """An array, by where it may be. An extent that is None differs from path to path."""

    dtype: DType
    shape: tuple[Poly | None, ...]
    buffers: tuple[ir.Buffer, ...]
    has_own_buffer: bool
    """A loop uses the same memory in each iteration, so an array made in one is copied for the next."""
    is_plain: bool
    """It always starts where its buffer does, and is contiguous."""


Form = Same | Number | Reference


def flatten(variables: dict[str, Value], it: Interpreter) -> dict[Key, Value]:
    leaves: dict[Key, Value] = {}

    def add(key: Key, value: Value, is_rebuilt: bool = False) -> None:
        if type(value) is tuple or (is_rebuilt and isinstance(value, list | dict)):
            parts = value if isinstance(value, dict) else dict(enumerate(value))
            leaves[key] = Parts(type(value), tuple(parts))
            for position, part in enumerate(parts.values()):
                add((*key, position), part)
        else:
            leaves[key] = value

    for name, value in sorted(variables.items()):
        if name in it.optional:
            is_none, otherwise = _split_from_none(value)
            leaves[name, _IS_NONE] = is_none
            for other in otherwise:
                add((name,), other)
        else:
            add((name,), value, name in it.rebuilt)
    return leaves


def _split_from_none(value: Value) -> tuple[bool | Scalar, tuple[Value, ...]]:
    if isinstance(value, Maybe):
        return value.is_none, value.otherwise
    return (True, ()) if value is None else (False, (value,))


def unflatten(leaves: dict[Key, Value]) -> dict[str, Value]:
    def value(key: Key) -> Value:
        leaf = leaves[key]
        if not isinstance(leaf, Parts):
            return leaf
        parts = [value((*key, position)) for position in range(len(leaf.keys))]
        return leaf.kind(zip(leaf.keys, parts, strict=True) if issubclass(leaf.kind, dict) else parts)

    variables = {str(key[0]): value(key) for key in leaves if len(key) == 1}
    for key, is_none in leaves.items():
        if key[-1] == _IS_NONE and is_none is not False:
            name = str(key[0])
            otherwise = (variables[name],) if name in variables else ()
            variables[name] = None if is_none is True else Maybe(is_none, otherwise)
    return variables


def is_same(left: Value, right: Value) -> bool:
    if left is right or type(left) is not type(right):
        return left is right
    return isinstance(left, Scalar | View | Parts | str | int | np.dtype) and bool(left == right)


class Forms:
    """Joins values that reach a point from code that began at the clock `start`."""

    def __init__(self, b: Builder, start: int, is_loop: bool) -> None:
        self._b, self._start, self._is_loop = b, start, is_loop

    def of(self, value: Value, copied: bool = False) -> Form:
        """The narrowest form that can also take other values."""
        if is_number(value):
            scalar = as_scalar(value)
            return Number(scalar.dtype, scalar.weak)
        if not isinstance(value, View):
            return Same(value)
        facts, buffers = self._b.facts, value.storage.buffers
        kept = tuple(x for x in buffers if not copied and not (self._is_loop and x.birth > self._start))
        shape = tuple(extent if facts.predates(extent, self._start) else None for extent in value.shape)
        is_plain = not kept or (value.offset == ZERO and is_dense(self._b, value))
        return Reference(value.dtype, shape, kept, len(kept) < len(buffers), is_plain)

    def join(self, key: Key, form: Form, value: Value, *earlier: Value) -> Form:
        """`form` itself if it takes `value` already. It was made from the `earlier` values."""
        if isinstance(form, Same) and is_same(form.value, value):
            return form
        old, new = self.of(form.value) if isinstance(form, Same) else form, self.of(value)
        if isinstance(old, Number) and isinstance(new, Number):
            numbers = [Scalar(ir.Variable(""), old.dtype, old.weak), *map(as_scalar, (value, *earlier))]
            joined: Form = Number(*holding_type(*numbers))
        elif isinstance(old, Reference) and isinstance(new, Reference) and _agree(old, new):
            joined = self._join_references(old, new)
        else:
            raise _conflict(key, earlier[0] if earlier else getattr(form, "value", form), value)
        return form if joined == form else joined

    def _join_references(self, old: Reference, new: Reference) -> Reference:
        pairs = zip(old.shape, new.shape, strict=True)
        return Reference(
            old.dtype,
            tuple(
                a if a is not None and c is not None and self._b.facts.equal(a, c) else None for a, c in pairs
            ),
            tuple(dict.fromkeys(old.buffers + new.buffers)),
            old.has_own_buffer or new.has_own_buffer,
            old.is_plain and new.is_plain,
        )


def _agree(old: Reference, new: Reference) -> bool:
    return old.dtype == new.dtype and len(old.shape) == len(new.shape)


def _conflict(key: Key, old: Value, new: Value) -> Exception:
    name = spoken(str(key[0]))
    if type(old) is type(new) and not isinstance(new, Array):
        return NotConstant(f"{name} changes while running, and only numbers and arrays can. Use an array")
    kinds = [describe(value.kind()) if isinstance(value, Parts) else describe(value) for value in (old, new)]
    message = f"{name} is {kinds[0]} on one path and {kinds[1]} on another. Give it one type"
    return (
        SometimesNone(message, RESULT if key[0] == RESULT else name)
        if (old is None or new is None) and len(key) == 1
        else Unstable(message)
    )

"""What a variable's values have in common where paths meet: after a branch, or round a loop."""

from dataclasses import dataclass

import numpy as np

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.errors import NotConstant, Unstable
from pybench.runners.adapters.dace.lowering.ir import DType
from pybench.runners.adapters.dace.lowering.polynomial import ZERO, Poly
from pybench.runners.adapters.dace.lowering.scalars import holding_type
from pybench.runners.adapters.dace.lowering.values import (
    Array,
    Scalar,
    Value,
    View,
    as_scalar,
    describe,
    is_number,
)
from pybench.runners.adapters.dace.lowering.views import is_dense

Key = tuple[str | int, ...]
"""A variable's name, then positions in the tuple that it holds."""


@dataclass(frozen=True)
class TupleOf:
    length: int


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


def flatten(variables: dict[str, Value]) -> dict[Key, Value]:
    leaves: dict[Key, Value] = {}

    def add(key: Key, value: Value) -> None:
        leaves[key] = TupleOf(len(value)) if type(value) is tuple else value
        for position, item in enumerate(value if type(value) is tuple else ()):
            add((*key, position), item)

    for name in sorted(variables):
        add((name,), variables[name])
    return leaves


def unflatten(leaves: dict[Key, Value]) -> dict[str, Value]:
    def value(key: Key) -> Value:
        leaf = leaves[key]
        return tuple(value((*key, i)) for i in range(leaf.length)) if isinstance(leaf, TupleOf) else leaf

    return {str(key[0]): value(key) for key in leaves if len(key) == 1}


def is_same(left: Value, right: Value) -> bool:
    if left is right or type(left) is not type(right):
        return left is right
    return isinstance(left, Scalar | View | TupleOf | str | int | np.dtype) and bool(left == right)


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
    name = str(key[0]).replace("<", "the ").replace(">", "")
    if type(old) is type(new) and not isinstance(new, Array):
        return NotConstant(f"{name} changes while running, and only numbers and arrays can. Use an array")
    kinds = ["a tuple" if isinstance(value, TupleOf) else describe(value) for value in (old, new)]
    return Unstable(f"{name} is {kinds[0]} on one path and {kinds[1]} on another. Give it one type")

"""Turns a call's arguments into values, and the kernel's return value into results."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pybench.runners.adapters.dace.interface import (
    ReturnedArgument,
    ReturnedArray,
    ReturnedList,
    ReturnedNumber,
    argument_leaves,
)
from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.ir import INDEX, DType, Role
from pybench.runners.adapters.dace.lowering.lists import FixedDict, StoredList, fixed_list
from pybench.runners.adapters.dace.lowering.memory import constant_array, fill, workspace
from pybench.runners.adapters.dace.lowering.values import (
    Array,
    Scalar,
    Value,
    View,
    as_scalar,
    describe,
    flat_view,
    is_plain,
    whole,
)
from pybench.runners.adapters.dace.lowering.views import arranged, is_dense
from pybench.runners.compiler.analyses.dtypes import NUMBER
from pybench.runners.compiler.analyses.polynomial import Poly
from pybench.runners.compiler.trees import Structure, flatten, is_record, map_leaves
from pybench.runners.measure.arguments import Arguments, overlapping_groups


@dataclass
class Boundary:
    b: Builder
    varying: frozenset[int] = frozenset()
    """The leaves, all floats, whose values are not to decide anything."""
    arguments: dict[str, int] = field(default_factory=dict)
    numbers: dict[str, DType] = field(default_factory=dict)
    """The scalar arguments that are not symbols."""
    results: list[ir.Buffer] = field(default_factory=list)
    copied_out: dict[str, str] = field(default_factory=dict)
    _views: dict[int, View] = field(default_factory=dict)

    def enter(self, args: Arguments, names: list[str]) -> list[Value]:
        leaves = argument_leaves(args)
        owners = [position for position, arg in enumerate(args) for _ in argument_leaves((arg,))]
        for group in overlapping_groups(tuple(leaves)):
            owner = owners[group[0]]
            name = names[owner] if owner < len(names) and names[owner].isascii() else ""
            self._add_arrays(f"arg_{name}_", {position: leaves[position] for position in group})
        values = map(self._argument, leaves, range(len(leaves)))
        return list(flatten(args, is_record)[0].fill(values, self._container))

    def constant(self, value: Any) -> Value:
        def lowered(leaf: Any) -> Value:
            return constant_array(self.b, leaf) if isinstance(leaf, np.ndarray) else leaf

        return map_leaves(lowered, value, is_record, self._container)

    def leave(self, value: Value) -> Any:
        return map_leaves(self._returned, value, is_record)

    def _returned(self, value: Value) -> Any:
        if isinstance(value, StoredList):
            columns = tuple(map(self.leave, value.columns(self.b)))
            return ReturnedList(columns if value.item.fields else columns[0])
        if isinstance(value, Array):
            return self._returned_array(value)
        if isinstance(value, Scalar):
            buffer = self._result(value.dtype, ())
            self.b.emit(ir.Store(flat_view(buffer, ()).at(()), value.expr))
            return ReturnedNumber(buffer.name, value.weak)
        if not is_plain(value):
            raise Inexpressible(f"{describe(value)} cannot be returned. Return numbers, arrays and tuples")
        return value

    def _add_arrays(self, prefix: str, group: dict[int, np.ndarray]) -> None:
        """Arrays that overlap share one buffer, since DaCe takes separate ones to be independent."""
        b, (first_position, first) = self.b, next(iter(group.items()))

        def symbols(values: tuple[int, ...], *meaning: object) -> ir.Shape:
            return tuple(b.facts.symbol(value, (*meaning, axis)) for axis, value in enumerate(values))

        if len(group) == 1 and first.ndim and (first.flags.c_contiguous or first.flags.f_contiguous):
            order = range(first.ndim)[:: 1 if first.flags.c_contiguous else -1]
            shape = symbols(first.shape, first_position)
            buffer = b.buffer(prefix, first.dtype, tuple(shape[axis] for axis in order), Role.ARGUMENT)
            view = arranged(whole(buffer), order)
            assert isinstance(view, View)
            self._views[first_position] = view
        else:
            if not b.on_host and first.ndim:
                raise Inexpressible("on a GPU arguments must be contiguous, and must not overlap. Copy them")
            # No extent describes such a buffer. The nominal one only keeps DaCe from taking it for a scalar.
            buffer = b.buffer(
                prefix, first.dtype, symbols((max(first.size, 2),), "span", first_position), Role.ARGUMENT
            )
            for position, array in group.items():
                in_bytes = (array.ctypes.data - first.ctypes.data, *array.strides)
                if array.dtype != first.dtype or any(step % array.itemsize for step in in_bytes):
                    raise Inexpressible(
                        "arguments overlap with different dtypes, or are not aligned. Copy one"
                    )
                offset, *strides = symbols(
                    tuple(step // array.itemsize for step in in_bytes), "steps", position
                )
                steps = tuple((stride,) for stride in strides)
                self._views[position] = View(
                    symbols(array.shape, position), array.dtype, buffer, (offset,), steps, True
                )
        self.arguments[buffer.name] = first_position

    def _argument(self, value: Any, position: int) -> Value:
        if position in self._views:
            return self._views[position]
        if isinstance(value, bool) or not isinstance(value, NUMBER):
            return value
        number = as_scalar(value)
        if number.dtype == INDEX:
            return Scalar(self.b.facts.symbol(int(number.known), position), INDEX, number.weak, value)
        name = self.b.facts.new_name("number")
        self.arguments[name], self.numbers[name] = position, number.dtype
        return Scalar(
            ir.Variable(name), number.dtype, number.weak, None if position in self.varying else value
        )

    def _container(self, structure: Structure, parts: list[Value]) -> Value:
        """Its depth is that of no control flow, so the kernel cannot change it: the caller would not see."""
        made: Any
        if structure.kind is list:
            made = fixed_list(self.b, parts)
        elif structure.kind is dict:
            made = FixedDict(zip(structure.keys, parts, strict=True))
        else:
            return tuple(parts)
        made.depth = -1
        return made

    def _result(self, dtype: DType, shape: ir.Shape) -> ir.Buffer:
        self.results.append(self.b.buffer("result", dtype, shape, Role.RESULT))
        return self.results[-1]

    def _returned_array(self, array: Array) -> Any:
        b = self.b
        for position, view in self._views.items():
            if view == array:
                return ReturnedArgument(position)
        if not array.ndim:
            return self.leave(as_scalar(array))
        if not all(map(b.facts.is_given, array.shape)):
            space, extents = workspace(b, array.dtype), self._result(INDEX, (Poly.of(array.ndim),))
            fill(b, flat_view(space, array.shape), array)
            for axis, extent in enumerate(array.shape):
                b.emit(ir.Store(whole(extents).at((Poly.of(axis),)), extent))
            self.copied_out[space.name] = extents.name
            return ReturnedArray(space.name)
        if (buffer := self._filled_transient(array)) is not None:
            buffer.role = Role.RESULT
            self.results.append(buffer)
        else:
            buffer = self._result(array.dtype, array.shape)
            fill(b, whole(buffer), array)
        return ReturnedArray(buffer.name, tuple(b.facts.known(extent) or 0 for extent in array.shape))

    def _filled_transient(self, array: Array) -> ir.Buffer | None:
        """The buffer that holds `array` and nothing else, and so can be the result itself."""
        if not isinstance(array, View) or not isinstance(buffer := array.storage, ir.Buffer):
            return None
        facts = self.b.facts
        is_all = facts.equal(array.offset, 0) and facts.equal(array.size, whole(buffer).size)
        return buffer if buffer.role is Role.TRANSIENT and is_all and is_dense(self.b, array) else None

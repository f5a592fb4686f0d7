"""Describes, copies and restores a kernel's arguments, keeping their layout and their overlaps."""

import copy
import re
from collections.abc import Iterable, Set
from dataclasses import dataclass
from types import MethodType
from typing import Any, TypeAlias

import numpy as np
from cloudpickle import dumps
from numpy.lib.array_utils import byte_bounds

from pybench.runners.compiler.trees import Structure, flatten, is_record, leaves_of

Arguments: TypeAlias = tuple[Any, ...]

_NUMBERS = int | float | complex | np.number


def layout(array: np.ndarray) -> str:
    """ "C", "F", or "strided" for an array that is contiguous in neither order."""
    return "C" if array.flags.c_contiguous else "F" if array.flags.f_contiguous else "strided"


def overlapping_groups(args: Arguments) -> list[list[int]]:
    """The positions of the array arguments, grouped so that arrays in different groups never overlap."""
    spans = sorted((byte_bounds(arg), i) for i, arg in enumerate(args) if type(arg) is np.ndarray)
    groups: list[list[int]] = []
    end = 0
    for (low, high), position in spans:
        if groups and low < end:
            groups[-1].append(position)
        else:
            groups.append([position])
        end = max(end, high)
    return sorted(sorted(group) for group in groups)


def type_signature(args: Arguments) -> str:
    """The arguments' types, layouts and overlaps, without their shapes and numeric values."""
    shared = [group for group in overlapping_groups(args) if len(group) > 1]
    return repr(([_describe(arg, exact=False) for arg in args], shared))


def exact_signature(args: Arguments) -> str:
    """Everything about the arguments but the contents of arrays."""
    return repr([_describe(arg, exact=True) for arg in args])


def _describe(value: Any, exact: bool) -> object:
    if isinstance(value, np.ndarray):
        extent = (value.shape, value.strides) if exact else value.ndim
        return (str(value.dtype), extent, layout(value), value.flags.writeable)
    if isinstance(value, tuple | list):
        return (type(value).__name__, [_describe(item, exact) for item in value])
    if isinstance(value, dict):
        return {key: _describe(item, exact) for key, item in value.items()}
    if is_record(value):
        structure, leaves = flatten(value)
        return _names(structure), [_describe(leaf, exact) for leaf in leaves if not is_record(leaf)]
    if isinstance(value, MethodType):
        return value.__qualname__
    if isinstance(value, _NUMBERS) and not isinstance(value, bool) and not exact:
        return type(value).__name__
    return re.sub(
        r" at 0x[0-9a-fA-F]+", "", repr(sorted(value, key=repr) if isinstance(value, Set) else value)
    )


def _names(structure: Structure) -> object:
    return structure.kind and (structure.kind.__name__, structure.keys, list(map(_names, structure.parts)))


@dataclass(frozen=True)
class _View:
    position: int
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]
    writeable: bool


@dataclass(frozen=True)
class _Block:
    """One stretch of memory, and the arguments that look into it."""

    contents: np.ndarray
    views: tuple[_View, ...]

    def copy_into(self, args: list[Any]) -> None:
        memory = self.contents.copy()
        for view in self.views:
            array = np.ndarray(view.shape, view.dtype, memory.data, view.offset, view.strides)
            array.flags.writeable = view.writeable
            args[view.position] = array


class Snapshot:
    """Arguments as they were before any call. It can be pickled without losing strides or overlaps."""

    def __init__(self, args: Arguments) -> None:
        inside = [(at, leaf) for at, arg in enumerate(args) if not _is_array(arg) for leaf in leaves_of(arg)]
        held = {id(leaf): leaf for _, leaf in inside if _is_array(leaf)}
        self._count, self._held = len(args), list(held.values())
        """The arrays in lists and objects have the positions after those of the arguments."""
        positions = {key: len(args) + number for number, key in enumerate(held)}
        self._holders = {(at, positions[id(leaf)]) for at, leaf in inside if id(leaf) in held}
        values = (*args, *self._held)
        self._values = list(values)
        self._read_only = [i for i, x in enumerate(values) if _is_array(x) and not x.flags.writeable]
        self.blocks: list[_Block] = []
        for group in overlapping_groups(values):
            needs_block = len(group) > 1 or layout(values[group[0]]) == "strided"
            if needs_block and not any(values[position].dtype.hasobject for position in group):
                self.blocks.append(_block_of(values, group))
                for position in group:
                    self._values[position] = None

    def fresh(self) -> Arguments:
        """A private copy. Copying writes every page, so none is first touched inside a timed call."""
        return self._copied([None] * self._count, set(range(len(self._values))))

    def restore(self, args: Arguments, changed: Iterable[int]) -> Arguments:
        """Put the arguments at `changed` back: arrays in place, other objects by a new copy."""
        objects = []
        for position in changed:
            if not _is_array(original := self.original(position)):
                objects.append(position)
            elif args[position].flags.writeable:  # a read-only view changes with the array it overlaps
                np.copyto(args[position], original)
        return self.with_own(args, objects) if objects else args

    def with_own(self, args: Arguments, changed: Iterable[int]) -> Arguments:
        """`args` again, sharing what the kernel only reads, with separate copies of what it changes."""
        links = [*map(set, self._holders), *({view.position for view in x.views} for x in self.blocks)]
        positions, size = set(changed), -1
        while size < (size := len(positions)):
            positions.update(*(link for link in links if link & positions))
        return self._copied(list(args), positions)

    def _copied(self, args: list[Any], positions: set[int]) -> Arguments:
        values: list[Any] = [*args, *[None] * len(self._held)]
        for position in positions:
            if _is_array(value := self._values[position]):
                values[position] = value.copy(order="K")
        for block in self.blocks:
            if block.views[0].position in positions:
                block.copy_into(values)
        for position in positions.intersection(self._read_only):
            values[position].flags.writeable = False
        copies = dict(zip(map(id, self._held), values[self._count :], strict=True))
        for position in sorted(positions):
            if (value := self._values[position]) is not None and not _is_array(value):
                values[position] = copy.deepcopy(value, copies)
        return tuple(values[: self._count])

    def original(self, position: int) -> Any:
        """The untouched value, which the caller must not write to."""
        for block in self.blocks:
            for view in block.views:
                if view.position == position:
                    return np.ndarray(view.shape, view.dtype, block.contents.data, view.offset, view.strides)
        return self._values[position]

    def changed_in(self, args: Arguments) -> tuple[int, ...]:
        return tuple(i for i, arg in enumerate(args) if not _identical(arg, self.original(i)))


def byte_size(value: Any) -> int:
    """The bytes held by the arrays in `value`."""
    return sum(int(getattr(leaf, "nbytes", 0)) for leaf in leaves_of(value))


def _is_array(value: Any) -> bool:
    return type(value) is np.ndarray and not value.dtype.hasobject


def _identical(left: Any, right: Any) -> bool:
    if _is_array(left) and _is_array(right):
        # By bits, so that NaN equals itself and -0.0 differs from 0.0.
        bits = f"u{left.itemsize}" if left.itemsize in (1, 2, 4, 8) else f"V{left.itemsize}"
        return left.dtype == right.dtype and np.array_equal(left.view(bits), right.view(bits))
    if isinstance(left, MethodType) and isinstance(right, MethodType):
        return left.__func__ is right.__func__ and _identical(*(_own_data(x.__self__) for x in (left, right)))
    (form, leaves), (other_form, others) = flatten(left), flatten(right)
    if form.kind or other_form.kind:
        pairs = zip(leaves, others, strict=False)
        return form == other_form and all(is_record(one) or _identical(one, other) for one, other in pairs)
    if left is right or type(left) is not type(right):
        return left is right
    return repr(left) == repr(right) if isinstance(left, _NUMBERS | str) else dumps(left) == dumps(right)


def _own_data(owner: Any) -> list[Any]:
    """Without the methods that it keeps of itself."""
    return [leaf for leaf in leaves_of(owner) if not isinstance(leaf, MethodType) and not is_record(leaf)]


def _block_of(args: Arguments, group: list[int]) -> _Block:
    bounds = [byte_bounds(args[position]) for position in group]
    low = min(start for start, _ in bounds)
    contents = np.zeros(max(end for _, end in bounds) - low, dtype=np.uint8)
    views = []
    for position in group:
        array = args[position]
        offset = array.ctypes.data - low
        np.ndarray(array.shape, array.dtype, contents.data, offset, array.strides)[...] = array
        views.append(_View(position, offset, array.shape, array.strides, array.dtype, array.flags.writeable))
    return _Block(contents, tuple(views))

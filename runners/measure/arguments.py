"""Describes, copies and restores a kernel's arguments, keeping their layout and their overlaps."""

import copy
import pickle
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.array_utils import byte_bounds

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
    if isinstance(value, _NUMBERS) and not isinstance(value, bool) and not exact:
        return type(value).__name__
    return repr(value)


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
        self._values = list(args)
        self._read_only = [i for i, arg in enumerate(args) if _is_array(arg) and not arg.flags.writeable]
        self._blocks: list[_Block] = []
        for group in overlapping_groups(args):
            needs_block = len(group) > 1 or layout(args[group[0]]) == "strided"
            if needs_block and not any(args[position].dtype.hasobject for position in group):
                self._blocks.append(_block_of(args, group))
                for position in group:
                    self._values[position] = None

    def fresh(self) -> Arguments:
        """A private copy. Copying writes every page, so none is first touched inside a timed call."""
        args = [_copy(value) for value in self._values]
        for block in self._blocks:
            block.copy_into(args)
        for position in self._read_only:
            args[position].flags.writeable = False
        return tuple(args)

    def restore(self, args: Arguments, changed: Iterable[int]) -> Arguments:
        """Put the arguments at `changed` back: arrays in place, other objects by a new copy."""
        restored = list(args)
        for position in changed:
            original = self.original(position)
            if not _is_array(original):
                restored[position] = _copy(original)
            elif args[position].flags.writeable:  # a read-only view changes with the array it overlaps
                np.copyto(args[position], original)
        return tuple(restored)

    def with_own(self, args: Arguments, changed: Iterable[int]) -> Arguments:
        """`args` again, sharing what the kernel only reads, with separate copies of what it changes."""
        positions = set(changed)
        result = [_copy(self._values[i]) if i in positions else arg for i, arg in enumerate(args)]
        for block in self._blocks:
            if any(view.position in positions for view in block.views):
                block.copy_into(result)
        return tuple(result)

    def original(self, position: int) -> Any:
        """The untouched value, which the caller must not write to."""
        for block in self._blocks:
            for view in block.views:
                if view.position == position:
                    return np.ndarray(view.shape, view.dtype, block.contents.data, view.offset, view.strides)
        return self._values[position]

    def changed_in(self, args: Arguments) -> tuple[int, ...]:
        return tuple(i for i, arg in enumerate(args) if not _identical(arg, self.original(i)))


def byte_size(value: Any) -> int:
    """The bytes held by the arrays in `value`."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, tuple | list):
        return sum(map(byte_size, value))
    return int(getattr(value, "nbytes", 0))


def _is_array(value: Any) -> bool:
    return type(value) is np.ndarray and not value.dtype.hasobject


def _copy(value: Any) -> Any:
    return value.copy(order="K") if _is_array(value) else copy.deepcopy(value)


def _identical(left: Any, right: Any) -> bool:
    if _is_array(left) and _is_array(right):
        # By bits, so that NaN equals itself and -0.0 differs from 0.0.
        bits = f"u{left.itemsize}" if left.itemsize in (1, 2, 4, 8) else f"V{left.itemsize}"
        return left.dtype == right.dtype and np.array_equal(left.view(bits), right.view(bits))
    if isinstance(left, dict) and isinstance(right, dict):
        return _identical(list(left.items()), list(right.items()))
    if isinstance(left, tuple | list) and isinstance(right, tuple | list):
        return len(left) == len(right) and all(map(_identical, left, right))
    return left is right or pickle.dumps(left) == pickle.dumps(right)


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

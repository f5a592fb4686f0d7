"""The type of a variable where paths meet, and its value as a flat list of JAX arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

from pybench.runners.adapters.jax.translator.affine import emit, up_to
from pybench.runners.adapters.jax.translator.geometry import (
    Extent,
    Varying,
    length_of,
    limit_of,
    packed_window_of,
)
from pybench.runners.adapters.jax.translator.storage import Dense
from pybench.runners.adapters.jax.translator.tracing import Origins, current
from pybench.runners.adapters.jax.translator.values import (
    Array,
    Scalar,
    cast,
    data_of,
    dtype_of,
    is_weak,
    origins_of,
)
from pybench.runners.compiler.analyses.dtypes import NUMBER, PYTHON_TYPES
from pybench.runners.compiler.trees import Structure, flatten


@dataclass(frozen=True)
class Undefined:
    """The value of a variable that must not be read. `origins` is what would have to be constant."""

    origins: Origins = frozenset()
    is_clash: bool = False
    """It has values of different kinds on different paths, rather than none."""


@dataclass(frozen=True)
class Number:
    dtype: np.dtype[Any]
    weak: bool
    constant: Any = None


@dataclass(frozen=True)
class Block:
    dtype: np.dtype[Any]
    limits: tuple[int, ...]
    varying: tuple[bool, ...]


@dataclass(frozen=True)
class Fixed:
    """Anything else, such as None or a function. It must be the same on every path."""

    value: Any


LeafType: TypeAlias = Number | Block | Fixed


@dataclass(frozen=True)
class Layout:
    structure: Structure
    leaves: tuple[LeafType, ...]

    @property
    def types(self) -> list[jax.ShapeDtypeStruct]:
        return [jax.ShapeDtypeStruct(shape, dtype) for kind in self.leaves for shape, dtype in _types(kind)]

    def without_constants(self) -> "Layout":
        leaves = (replace(kind, constant=None) if isinstance(kind, Number) else kind for kind in self.leaves)
        return Layout(self.structure, tuple(leaves))


UNBOUND = Layout(Structure(), (Fixed(Undefined()),))
CLASH = Layout(Structure(), (Fixed(Undefined(is_clash=True)),))


@dataclass(frozen=True)
class Packed:
    value: Any
    layout: Layout
    data: list[Any]
    origins: Origins

    def array_at(self, position: int) -> Array | None:
        leaves = flatten(self.value)[1]
        return leaves[position] if position < len(leaves) and isinstance(leaves[position], Array) else None


def type_of(leaf: Any) -> LeafType:
    if isinstance(leaf, Array):
        varying = tuple(isinstance(extent, Varying) for extent in leaf.shape)
        return Block(leaf.dtype, tuple(map(limit_of, leaf.shape)), varying)
    if isinstance(leaf, Scalar | NUMBER):
        return Number(dtype_of(leaf), is_weak(leaf), None if isinstance(leaf, Scalar) else leaf)
    return Fixed(Undefined(is_clash=leaf.is_clash) if isinstance(leaf, Undefined) else leaf)


def pack(value: Any) -> Packed:
    structure, leaves = flatten(value)
    data = []
    for leaf in leaves:
        if isinstance(leaf, Array):
            lengths = [emit(length_of(extent)) for extent in leaf.shape if isinstance(extent, Varying)]
            data += [leaf.read(packed_window_of(leaf.shape)), leaf.storage.identity, *lengths]
        elif isinstance(leaf, Scalar):
            data.append(data_of(leaf))
    origins = value.origins if isinstance(value, Undefined) else origins_of(value)
    return Packed(value, Layout(structure, tuple(map(type_of, leaves))), data, origins)


def unpack(layout: Layout, data: Iterator[Any], origins: Origins) -> Any:
    leaves: list[Any] = []
    for kind in layout.leaves:
        if isinstance(kind, Fixed):
            leaves.append(replace(kind.value, origins=origins) if layout in (UNBOUND, CLASH) else kind.value)
        elif isinstance(kind, Number):
            leaves.append(Scalar(next(data), kind.weak, origins) if kind.constant is None else kind.constant)
        else:
            content, identity = Dense(next(data)), next(data)
            shape: list[Extent] = [
                Varying(up_to(limit, next(data), origins), limit) if varies else limit
                for limit, varies in zip(kind.limits, kind.varying, strict=True)
            ]
            leaves.append(Array.of(content, shape))
            leaves[-1].storage.identity = identity
    return layout.structure.fill(leaves)


def join(left: Layout, right: Layout) -> Layout:
    """The layout that holds the values of both."""
    if UNBOUND in (left, right):
        return right if left == UNBOUND else left
    if left.structure != right.structure:
        return CLASH
    leaves = [join_types(a, b) for a, b in zip(left.leaves, right.leaves, strict=True)]
    return CLASH if None in leaves else Layout(left.structure, tuple(kind for kind in leaves if kind))


def join_types(left: LeafType, right: LeafType) -> LeafType | None:
    if isinstance(left, Fixed) or isinstance(right, Fixed):
        return left if left == right else None
    dtype = np.result_type(_sample(left, right), _sample(right, left))
    if isinstance(left, Number) and isinstance(right, Number):
        is_same = repr(left.constant) == repr(right.constant)
        return Number(dtype, left.weak and right.weak, left.constant if is_same else None)
    if isinstance(left, Number) or isinstance(right, Number):  # a sum of arrays that starts as 0
        return replace(left if isinstance(left, Block) else right, dtype=dtype)
    if len(left.limits) != len(right.limits):
        return None
    either = tuple(a or b for a, b in zip(left.varying, right.varying, strict=True))
    varying = tuple(varies or a != b for a, b, varies in zip(left.limits, right.limits, either, strict=True))
    if varying != either and not current().decisions.pads:
        return None
    return Block(dtype, tuple(map(max, left.limits, right.limits)), varying)


def have_other_dtypes(left: LeafType, right: LeafType) -> bool:
    """Python numbers do not count: they take on the dtype of what they meet."""
    if isinstance(left, Fixed) or isinstance(right, Fixed):
        return False
    return left.dtype != right.dtype and not any(getattr(kind, "weak", False) for kind in (left, right))


def convert(data: Sequence[Any], old: Layout, new: Layout) -> list[Any]:
    """Packed data, for a layout that was joined from its own."""
    if UNBOUND in (old, new) or new == CLASH:
        return [jnp.zeros(kind.shape, kind.dtype) for kind in new.types]
    items, result = iter(data), []
    for before, after in zip(old.leaves, new.leaves, strict=True):
        parts = [next(items) for _ in _types(before)]
        if isinstance(before, Number) and before.constant is not None:
            parts = [before.constant]
        if isinstance(after, Block):
            result += _as_block(parts, before, after)
        elif isinstance(after, Number) and after.constant is None:
            result.append(cast(parts[0], after.dtype))
    return result


def _as_block(parts: list[Any], before: LeafType, after: Block) -> list[Any]:
    values = cast(parts[0], after.dtype)
    if isinstance(before, Block):
        identity, given = parts[1], iter(parts[2:])
        lengths = [
            next(given) if v else np.int64(n) for n, v in zip(before.limits, before.varying, strict=True)
        ]
        if before.limits != after.limits:
            values = jnp.pad(values, [(0, b - a) for a, b in zip(before.limits, after.limits, strict=True)])
    else:
        values, identity = jnp.broadcast_to(values, after.limits), np.int64(-1)
        lengths = list(map(np.int64, after.limits))
    return [values, identity, *(n for n, varies in zip(lengths, after.varying, strict=True) if varies)]


def _types(kind: LeafType) -> list[tuple[tuple[int, ...], Any]]:
    if isinstance(kind, Block):
        return [(kind.limits, kind.dtype), *[((), np.int64)] * (1 + sum(kind.varying))]
    return [((), kind.dtype)] if isinstance(kind, Number) and kind.constant is None else []


def _sample(kind: Number | Block, other: Number | Block) -> Any:
    """What stands for the kind in `np.result_type`."""
    if isinstance(kind, Block) or not kind.weak:
        return kind.dtype
    if kind.dtype == np.uint64 and other.dtype.kind in "iu" and getattr(other, "weak", False):
        return kind.dtype
    if type(kind.constant) is int and other.dtype.kind in "iu":
        limits = np.iinfo(other.dtype)
        return 0 if limits.min <= kind.constant <= limits.max else kind.dtype
    return PYTHON_TYPES[kind.dtype.kind](0)

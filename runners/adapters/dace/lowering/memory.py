"""Puts values into memory, with NumPy's meaning where the two sides of an assignment overlap."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.ir import DType, Expr, Role, Shape
from pybench.runners.adapters.dace.lowering.values import (
    Array,
    LazyArray,
    Scalar,
    Value,
    View,
    cast,
    flat_view,
    whole,
)
from pybench.runners.adapters.dace.workspace import CAPACITY
from pybench.runners.compiler.analyses.polynomial import ZERO, Poly

_LONGEST_POLYNOMIAL = 6
_UNREMARKABLE = ("int", "uint", "float", "complex", "bool", "wrap")


def allocate(b: Builder, shape: Shape, dtype: DType, dense: bool = False) -> View:
    """DaCe allocates reliably only what is sized by symbols, so a size that varies gets its upper bound."""
    if not shape:
        return flat_view(b.buffer("tmp", dtype, (), Role.TRANSIENT), ())
    varying = [extent for extent in shape if not b.facts.is_given(extent)]
    bounds = [bound for extent in shape if (bound := b.facts.highest(extent)) is not None]
    # Bounds on several lengths that were computed apart may multiply to far more than is ever needed.
    is_tight = len(varying) < 2 or not any(extent.names & b.variables.keys() for extent in varying)
    is_dense = all(map(b.facts.is_given, shape[1:]))
    if len(bounds) == len(shape) and is_tight and (is_dense or not dense):
        capacity = tuple(bound if b.facts.at_least(bound, 0) else ZERO for bound in bounds)
        return replace(whole(b.buffer("tmp", dtype, capacity, Role.TRANSIENT)), shape=shape)
    return flat_view(workspace(b, dtype), shape)


def workspace(b: Builder, dtype: DType) -> ir.Buffer:
    if not b.on_host:
        raise Inexpressible(
            "on a GPU an array's size cannot depend on data. Allocate it for the largest case"
        )
    return b.buffer("work", dtype, (Poly.of(CAPACITY),), Role.WORKSPACE)


def constant_array(b: Builder, values: np.ndarray) -> View:
    shape = tuple(map(Poly.of, values.shape))
    buffer = b.buffer("table", values.dtype, shape, Role.CONSTANT)
    buffer.read_only_because = "compiled code cannot write to a global array. Pass it as an argument"
    b.constants[buffer.name] = np.ascontiguousarray(values)
    return whole(buffer) if shape else flat_view(buffer, ())


def copy_of(b: Builder, array: Array, dtype: DType | None = None, dense: bool = True) -> View:
    target = allocate(b, array.shape, dtype or array.dtype, dense)
    fill(b, target, array)
    return target


def in_memory(b: Builder, array: Array) -> View:
    return array if isinstance(array, View) else copy_of(b, array, dense=False)


def settle(b: Builder, value: Value) -> Value:
    """Evaluate now. What comes back is not changed by later writes, except as a view is in NumPy."""
    if isinstance(value, LazyArray):
        return in_memory(b, value)
    if type(value) is tuple:
        return tuple(settle(b, item) for item in value)
    if isinstance(value, slice):
        return slice(*settle(b, (value.start, value.stop, value.step)))
    if isinstance(value, Scalar) and not _is_settled(value.expr):
        name = b.assigned(value.expr, value.dtype)
        # A known integer must not look like a counter: it becomes a symbol if it is used as a size.
        return replace(value, expr=b.read(name) if value.known is None else ir.Variable(name))
    return value


def writable(b: Builder, target: Value) -> View:
    """Record that the user's code writes to `target` in place."""
    if not isinstance(target, View):
        raise Inexpressible("this writes to something that is not a stored array. Assign to a whole array")
    for buffer in target.storage.buffers:
        if buffer.read_only_because:
            raise Inexpressible(buffer.read_only_because)
        b.written.append(buffer)
    searched = b.true_positions.items()
    b.true_positions = {m: at for m, at in searched if not ir.may_overlap(m.storage, target.storage)}
    return target


def fill(b: Builder, target: View, source: Array) -> None:
    """`source` has the shape of `target`. It is read in full first, if writing could change it."""
    index = b.indices(target.shape)
    place, value = target.at(index), source.at(index)
    if any(i.names for i in index) and (clashing := _clashes(b, place, value, index, target.shape)):
        b.note("overlapping update buffered")
        # What is broadcast, such as one row of the target, is quicker to copy than the whole result.
        copies = {x: copy for x in clashing if (copy := _copy_if_broadcast(b, x, index, target.shape))}
        value = ir.replaced(value, copies)
        if _clashes(b, place, value, index, target.shape):
            fill(b, target, copy_of(b, source))
            return
    store = ir.Store(place, cast(Scalar(value, source.dtype), target.dtype), line=b.line)
    b.emit_map(index, target.shape, [store], _label(value))


def reads_from(b: Builder, array: Array, storage: ir.Storage) -> bool:
    return bool(_loads(array.at(b.indices(array.shape)), storage))


def _loads(value: Expr, storage: ir.Storage) -> list[ir.Element]:
    return [place for place in ir.places_in(value) if ir.may_overlap(place.storage, storage)]


def _copy_if_broadcast(b: Builder, load: ir.Element, index: Shape, shape: Shape) -> Expr | None:
    moves = [bool(i.names & ir.names_in(load)) for i in index]
    is_broadcast = any(i.names and not moving for i, moving in zip(index, moves, strict=True))
    if not is_broadcast or not all(isinstance(part, Poly) for part in load.index):
        return None
    own_index, own_shape = tuple(compress(index, moves)), tuple(compress(shape, moves))

    def element(other: Any) -> Expr:
        renamed = {name: new for old, new in zip(own_index, other, strict=True) for name in old.names}
        return replace(load, index=tuple(x.substitute(renamed) for x in load.index if isinstance(x, Poly)))

    return copy_of(b, LazyArray(own_shape, load.storage.buffers[0].dtype, element)).at(own_index)


def _clashes(b: Builder, place: ir.Element, value: Expr, index: Shape, shape: Shape) -> list[ir.Element]:
    """What one iteration may read while another writes it."""
    pointers = {node.first for node in ir.walk(value) if isinstance(node, ir.Address)}
    loads = [load for load in _loads(value, place.storage) if load in pointers or load.offset != place.offset]
    if not loads:
        return []
    elsewhere = {name: other for i, other in zip(index, b.indices(shape), strict=True) for name in i.names}

    def is_apart(load: ir.Element) -> bool:
        same_axes = load.storage is place.storage and load.flat == place.flat
        pairs = zip(load.index, place.index, strict=True) if same_axes else [(load.offset, place.offset)]
        return any(
            isinstance(read, Poly)
            and isinstance(write, Poly)
            and b.facts.differ(read.substitute(elsewhere), write)
            for read, write in pairs
        )

    return [load for load in dict.fromkeys(loads) if load in pointers or not is_apart(load)]


def _is_settled(expr: Expr) -> bool:
    if isinstance(expr, Poly):
        return len(expr.terms) <= _LONGEST_POLYNOMIAL and expr.degree <= _LONGEST_POLYNOMIAL
    return isinstance(expr, ir.Literal | ir.Variable)


def _label(value: Expr) -> str:
    """What a profile calls the map: the first few functions that it applies."""
    names = [node.function.removeprefix("np_") for node in ir.walk(value) if isinstance(node, ir.Call)]
    remarkable = dict.fromkeys(name for name in reversed(names) if not name.startswith(_UNREMARKABLE))
    return "_".join(list(remarkable)[:3]) or ("copy" if isinstance(value, ir.Element) else "fill")

"""Other ways to look at an array's elements: transposed, broadcast, reshaped."""

from collections.abc import Sequence
from dataclasses import replace

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.ir import Shape
from pybench.runners.adapters.dace.lowering.memory import copy_of, in_memory
from pybench.runners.adapters.dace.lowering.sizes import quotient, same_extent
from pybench.runners.adapters.dace.lowering.values import Array, Index, LazyArray, View, flat_view
from pybench.runners.compiler.analyses.polynomial import ONE, ZERO, Poly, product

Axis = tuple[Poly, dict[int, Poly]]
"""A new axis: its extent, and how far one step along it moves along each old axis."""


def remap(array: Array, axes: Sequence[Axis], start: Shape | None = None) -> Array:
    shape = tuple(extent for extent, _ in axes)
    origin = start or (ZERO,) * array.ndim
    moves = [tuple(move.get(old, ZERO) for old in range(array.ndim)) for _, move in axes]
    if isinstance(array, View):

        def in_buffer(position: Shape, base: Shape) -> Shape:
            terms = list(zip(position, array.steps, strict=True))
            return tuple(sum((i * step[axis] for i, step in terms), at) for axis, at in enumerate(base))

        steps = tuple(in_buffer(move, (ZERO,) * len(array.origin)) for move in moves)
        return replace(array, shape=shape, origin=in_buffer(origin, array.origin), steps=steps)

    def element(index: Index) -> ir.Expr:
        scales = [tuple(move[old] for move in moves) for old in range(array.ndim)]
        return array.at(tuple(ir.inner(index, *pair) for pair in zip(scales, origin, strict=True)))

    return LazyArray(shape, array.dtype, element, isinstance(array, LazyArray) and array.cheap)


def arranged(array: Array, order: Sequence[int | None]) -> Array:
    """With the axes in this order. None is a new axis, and an axis that is left out is taken at 0."""
    return remap(array, [(ONE, {}) if axis is None else (array.shape[axis], {axis: ONE}) for axis in order])


def moved_last(array: Array, axis: int) -> Array:
    return arranged(array, [*(other for other in range(array.ndim) if other != axis), axis])


def moved_back(array: Array, axis: int) -> Array:
    """Undoes `moved_last`."""
    return arranged(array, [*range(axis), array.ndim - 1, *range(axis, array.ndim - 1)])


def window(array: Array, axis: int, first: Poly, length: Poly) -> Array:
    axes = [(length if old == axis else extent, {old: ONE}) for old, extent in enumerate(array.shape)]
    return remap(array, axes, tuple(first if old == axis else ZERO for old in range(array.ndim)))


def stretched(b: Builder, array: Array, shape: Shape) -> Array:
    """Broadcast to a `shape` that is known to fit."""
    new = len(shape) - array.ndim
    pairs = list(zip(array.shape, shape[new:], strict=True))
    kept = [own == extent or not b.facts.equal(own, 1) for own, extent in pairs]
    if array.shape == shape:
        return array
    repeats = not all(kept) or any(extent != ONE for extent in shape[:new])
    if repeats and isinstance(array, LazyArray) and not array.cheap:
        array = in_memory(b, array)
    moves = [{} if axis < new or not kept[axis - new] else {axis - new: ONE} for axis in range(len(shape))]
    return remap(array, list(zip(shape, moves, strict=True)))


def broadcast_to(b: Builder, array: Array, shape: Shape) -> Array:
    extra = array.ndim - len(shape)
    if extra > 0:
        for extent in array.shape[:extra]:
            same_extent(b, extent, ONE)
        array = arranged(array, range(extra, array.ndim))
    for own, extent in zip(reversed(array.shape), reversed(shape), strict=False):
        if not b.facts.equal(own, 1):
            same_extent(b, own, extent)
    return stretched(b, array, shape)


def is_dense(b: Builder, view: View) -> bool:
    axes = zip(view.shape, view.strides, ir.dense_strides(view.shape), strict=True)
    return all(extent == ONE or b.facts.equal(stride, dense) for extent, stride, dense in axes)


def reshape(b: Builder, array: Array, wish: Shape) -> Array:
    free = [b.facts.known(extent) == -1 for extent in wish]
    rest = product(extent for extent, is_free in zip(wish, free, strict=True) if not is_free)
    shape = tuple(
        quotient(b, array.size, rest) if f else extent for extent, f in zip(wish, free, strict=True)
    )
    if b.facts.is_given(array.size - product(shape)) and not b.facts.equal(array.size, product(shape)):
        raise Inexpressible("the new shape has another size. Check the shapes")
    if (axes := _split_axes(b, array.shape, shape)) is not None:
        return remap(array, axes)
    source = array if isinstance(array, View) else copy_of(b, array)
    if (strides := _strides_in_place(b, source, shape)) is not None:
        return flat_view(source.storage, shape, source.offset, strides)
    copy = copy_of(b, source)
    if len(shape) > 1 and not all(map(b.facts.is_given, source.shape)):
        copy.storage.buffers[0].read_only_because = "this reshape may be a view or a copy. Call .copy() on it"
    return flat_view(copy.storage, shape)


def ravel(b: Builder, array: Array) -> Array:
    return reshape(b, array, (array.size,))


def flat_of(b: Builder, array: Array) -> Array:
    """`array.flat`"""
    flat = ravel(b, array)
    if isinstance(flat, View) and flat.storage is not getattr(array, "storage", None):
        flat.storage.buffers[0].read_only_because = "this array's .flat cannot be written. Index each axis"
    return flat


def _split_axes(b: Builder, old: Shape, new: Shape) -> list[Axis] | None:
    """Where no two axes merge, the result is an affine view, whose accesses DaCe can analyse."""
    olds = [axis for axis, extent in enumerate(old) if extent != ONE]
    if len(olds) == 1:
        return [(extent, {olds[0]: step}) for extent, step in zip(new, ir.dense_strides(new), strict=True)]
    axes: list[Axis] = []
    covered = ONE
    for extent in reversed(new):
        axes.insert(0, (extent, {olds[-1]: covered} if olds and extent != ONE else {}))
        covered = covered * extent
        if olds and extent != ONE and b.facts.equal(covered, old[olds[-1]]):
            olds, covered = olds[:-1], ONE
    return axes if not olds and covered == ONE else None


def _strides_in_place(b: Builder, view: View, shape: Shape) -> Shape | None:
    """NumPy reshapes without a copy where each run of axes that merge is evenly spaced."""
    runs: list[tuple[Poly, Poly]] = []
    for extent, stride in zip(reversed(view.shape), reversed(view.strides), strict=True):
        if runs and b.facts.equal(stride, runs[-1][0] * runs[-1][1]):
            runs[-1] = (runs[-1][0] * extent, runs[-1][1])
        elif extent != ONE:
            runs.append((extent, stride))
    strides: list[Poly] = []
    runs, covered = runs or [(ONE, ONE)], ONE
    for extent in reversed(shape):
        strides.insert(0, runs[0][1] * covered)
        covered = covered * extent
        if len(runs) > 1 and b.facts.equal(covered, runs[0][0]):
            runs, covered = runs[1:], ONE
    return tuple(strides) if len(runs) == 1 else None

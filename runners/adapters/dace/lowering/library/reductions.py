"""Sums, extrema and running totals."""

from functools import partial

import numpy as np

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.elementwise import as_array, ufunc, unwrapped
from pybench.runners.adapters.dace.lowering.elementwise import where as choose
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.ir import INDEX, DType, Expr, Shape
from pybench.runners.adapters.dace.lowering.library.arithmetic import dtype_of
from pybench.runners.adapters.dace.lowering.library.table import lowers
from pybench.runners.adapters.dace.lowering.memory import allocate, in_memory, settle
from pybench.runners.adapters.dace.lowering.scalars import FLOAT, apply_ufunc
from pybench.runners.adapters.dace.lowering.sizes import axes_of, axis_of, integer
from pybench.runners.adapters.dace.lowering.values import (
    Array,
    LazyArray,
    Scalar,
    Value,
    View,
    cast,
    literal,
)
from pybench.runners.adapters.dace.lowering.views import arranged, moved_last, ravel
from pybench.runners.compiler.analyses.polynomial import ONE, ZERO, Poly, product

_PARTS = Poly.of(16)
"""A whole array is reduced in this many parts, side by side. It is fixed so that threads change no answer."""


class _Fold:
    """One way to combine values into a running total."""

    def __init__(self, b: Builder, function: np.ufunc, dtype: DType) -> None:
        self.b, self.function, self.dtype = b, function, dtype
        # NumPy adds pairwise, which a single-precision running total is far less accurate than.
        self.running = np.result_type(dtype, FLOAT) if function is np.add and dtype.kind in "fc" else dtype
        self.identity = _identity(function, dtype)

    def step(self, total: Scalar, array: Array, index: Shape) -> Expr:
        value = Scalar(cast(Scalar(array.at(index), array.dtype), self.dtype), self.dtype)
        return cast(apply_ufunc(self.b, self.function, total, value), total.dtype)

    def total(self, array: Array, leading: Shape, part: tuple[Poly, Poly] | None = None) -> Scalar:
        """Over the axes after the `leading` indices, or over a `part` of the first of those."""
        b, extents = self.b, array.shape[len(leading) :]
        name = b.assigned(literal(self.identity, self.running), self.running)
        total = Scalar(b.read(name), self.running)
        with b.counting(*(part or (ZERO, extents[0]))) as first, b.in_order(extents[1:]) as rest:
            b.emit(ir.Assign(name, self.step(total, array, (*leading, first, *rest))))
        # The C++ compiler reorders a total of integers by itself.
        if b.on_host and self.running.kind == "f" and not _is_short(extents[-1]):
            *_, innermost, _ = ir.statements_in(b.block[-1:])
            assert isinstance(innermost, ir.For)
            innermost.identity = literal(self.identity, self.running)
        return Scalar(cast(total, self.dtype), self.dtype)

    def whole(self, array: Array) -> Scalar:
        b, length = self.b, array.shape[0]
        if _is_short(length) or not b.facts.is_given(length) or len(b.loop_starts) > 1:
            return self.total(array, ())
        totals = allocate(b, (_PARTS,), self.dtype)
        with b.in_parallel((_PARTS,), self.function.__name__) as (part,):
            start, stop = (
                b.hold_index(ir.call("floor_divide", length * k, _PARTS)) for k in (part, part + 1)
            )
            b.emit(ir.Store(totals.at((part,)), self.total(array, (), (start, stop)).expr))
        return self.total(totals, ())

    def along(self, array: Array, axes: tuple[int, ...]) -> View:
        b, kept = self.b, [axis for axis in range(array.ndim) if axis not in axes]
        result = allocate(b, tuple(array.shape[axis] for axis in kept), self.dtype)
        # Where the last axis stays, whole rows are added up, so that memory is read in order.
        by_rows = array.ndim - 1 in kept and array.shape[-1] != ONE
        split = len(kept) - 1 if by_rows else len(kept)
        ordered = arranged(array, [*kept[:split], *sorted(axes), *kept[split:]])
        with b.in_parallel(result.shape[:split], self.function.__name__) as outer:
            if not by_rows:
                b.emit(ir.Store(result.at(outer), self.total(ordered, outer).expr))
                return result
            with b.in_order(result.shape[split:]) as last:
                b.emit(ir.Store(result.at(outer + last), literal(self.identity, self.dtype)))
            with b.in_order(ordered.shape[split:]) as inner:
                place = result.at((*outer, inner[-1]))
                b.emit(ir.Store(place, self.step(Scalar(place, self.dtype), ordered, outer + inner)))
        return result


def _is_short(length: Poly) -> bool:
    return length.constant is not None and length.constant <= 256


def _identity(function: np.ufunc, dtype: DType) -> Value:
    if function in (np.fmax, np.fmin) and dtype.kind == "f":
        return np.nan
    if function in (np.maximum, np.minimum, np.fmax, np.fmin):
        limits = (np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype.kind in "iu" else (-np.inf, np.inf)
        is_min = function in (np.minimum, np.fmin)
        return is_min if dtype.kind == "b" else limits[is_min]
    if function.identity is None:
        raise Inexpressible(f"a reduction by {function.__name__} is not lowered. Write a loop")
    return function.identity


def _result_dtype(function: np.ufunc, source: DType, wish: Value) -> DType:
    return function.reduce(np.ones(1, source)).dtype if wish is None else dtype_of(wish)


def reduce(
    function: np.ufunc,
    b: Builder,
    a: Value,
    axis: Value = None,
    dtype: Value = None,
    *,
    keepdims: Value = False,
    initial: Value = None,
    where: Value = True,
) -> Value:
    source = as_array(b, a)
    fold = _Fold(b, function, _result_dtype(function, source.dtype, dtype))
    if isinstance(source, LazyArray) and source.masked and not keepdims and where is True:
        (where, source), axis = source.masked, None
    if where is not True:
        source = choose(
            b, where, as_array(b, source, fold.dtype), np.array(fold.identity).astype(fold.dtype)[()]
        )
    axes = axes_of(axis, source.ndim)
    if not axes:
        return unwrapped(as_array(b, source, fold.dtype))
    result: Value = fold.whole(source) if len(axes) == source.ndim else fold.along(source, axes)
    if initial is not None:
        result = ufunc(b, function, result, as_array(b, initial, fold.dtype))
    if not keepdims:
        return settle(b, result)
    kept = iter(range(source.ndim))
    return arranged(as_array(b, result), [None if k in axes else next(kept) for k in range(source.ndim)])


@lowers("ufunc.reduce")
def _by_method(
    b: Builder, function: np.ufunc, array: Value, axis: Value = 0, *more: Value, **named: Value
) -> Value:
    return reduce(function, b, array, axis, *more, **named)


lowers(np.sum)(partial(reduce, np.add))
lowers(np.prod)(partial(reduce, np.multiply))
lowers(np.max, np.amax)(partial(reduce, np.maximum))
lowers(np.min, np.amin)(partial(reduce, np.minimum))
lowers(np.all)(partial(reduce, np.logical_and))
lowers(np.any)(partial(reduce, np.logical_or))


@lowers(np.mean)
def mean(b: Builder, a: Value, axis: Value = None, dtype: Value = None, *, keepdims: Value = False) -> Value:
    source = as_array(b, a)
    kind = dtype_of(dtype) if dtype is not None else source.dtype if source.dtype.kind in "fc" else FLOAT
    count = integer(b, product(source.shape[one] for one in axes_of(axis, source.ndim)))
    if isinstance(source, LazyArray) and source.masked:
        count = as_array(b, reduce(np.add, b, source.masked[0], None), kind)
    return ufunc(b, np.divide, reduce(np.add, b, source, axis, kind, keepdims=keepdims), count)


def _position_of_best(
    best_of: np.ufunc, b: Builder, a: Value, axis: Value = None, *, keepdims: Value = False
) -> Value:
    """The first place of the best value, or of a NaN. Two reductions have no branches, and one search has."""
    given = as_array(b, a)
    source = in_memory(b, ravel(b, given) if axis is None else given)
    along = axis_of(axis or 0, source.ndim)
    places = LazyArray(source.shape, INDEX, lambda index: index[along], cheap=True)
    best = reduce(best_of, b, source, along, keepdims=True)
    is_best = ufunc(b, np.logical_or, ufunc(b, np.equal, source, best), ufunc(b, np.isnan, source))
    found = reduce(
        np.minimum, b, choose(b, is_best, places, integer(b, source.shape[along])), along, keepdims=keepdims
    )
    return arranged(found, [None] * given.ndim) if keepdims and axis is None else found


lowers(np.argmax)(partial(_position_of_best, np.maximum))
lowers(np.argmin)(partial(_position_of_best, np.minimum))


@lowers("ufunc.accumulate")
def accumulate(b: Builder, function: np.ufunc, array: Value, axis: Value = 0, dtype: Value = None) -> Value:
    source = ravel(b, as_array(b, array)) if axis is None else as_array(b, array)
    along, kind = axis_of(axis or 0, source.ndim), _result_dtype(function, source.dtype, dtype)
    result, fold = allocate(b, source.shape, kind), _Fold(b, function, kind)
    start = literal(fold.identity, kind)
    with b.in_parallel(source.shape[:along], function.__name__) as outer:
        if along == source.ndim - 1:
            name = b.assigned(start, kind)
            with b.in_order(source.shape[along:]) as inner:
                b.emit(ir.Assign(name, fold.step(Scalar(b.read(name), kind), source, outer + inner)))
                b.emit(ir.Store(result.at(outer + inner), b.read(name)))
        else:
            with b.in_order(source.shape[along:]) as (k, *rest):
                before = ir.Select(ir.call("greater", k, ZERO), result.at((*outer, k - 1, *rest)), start)
                index = (*outer, k, *rest)
                b.emit(ir.Store(result.at(index), fold.step(Scalar(before, kind), source, index)))
    return result


def _running(function: np.ufunc, b: Builder, a: Value, axis: Value = None, dtype: Value = None) -> Value:
    return accumulate(b, function, a, axis, dtype)


lowers(np.cumsum)(partial(_running, np.add))
lowers(np.cumprod)(partial(_running, np.multiply))


@lowers("ufunc.reduceat")
def reduceat(b: Builder, function: np.ufunc, array: Value, indices: Value, axis: Value = 0) -> Value:
    given, starts = as_array(b, array), in_memory(b, as_array(b, indices, INDEX))
    along = axis_of(axis, given.ndim)
    source, fold = moved_last(given, along), _Fold(b, function, _result_dtype(function, given.dtype, None))
    result = allocate(b, (*given.shape[:along], *starts.shape, *given.shape[along + 1 :]), fold.dtype)
    target = moved_last(result, along)
    with b.in_parallel(target.shape, function.__name__) as index:
        has_next = ir.call("less", index[-1] + 1, starts.shape[0])
        first = b.hold_index(starts.at(index[-1:]))
        following = ir.Select(has_next, starts.at((index[-1] + 1,)), source.shape[-1])
        total = fold.total(
            source, index[:-1], (first, b.hold_index(ir.call("maximum", following, first + 1)))
        )
        place = target.at(index)
        assert isinstance(place, ir.Element)
        b.emit(ir.Store(place, total.expr))
    return result

"""Functions that make an array."""

import numpy as np

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.elementwise import as_array, converted, ufunc, unwrapped
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.ir import INDEX, DType, Shape
from pybench.runners.adapters.dace.lowering.iteration import counted_range
from pybench.runners.adapters.dace.lowering.library.arithmetic import dtype_of
from pybench.runners.adapters.dace.lowering.library.table import lowers
from pybench.runners.adapters.dace.lowering.memory import allocate, copy_of, in_memory
from pybench.runners.adapters.dace.lowering.scalars import FLOAT, convert
from pybench.runners.adapters.dace.lowering.sizes import as_shape, as_size, at_least
from pybench.runners.adapters.dace.lowering.values import (
    Array,
    LazyArray,
    Scalar,
    Value,
    View,
    as_scalar,
    is_number,
)
from pybench.runners.adapters.dace.lowering.views import arranged, broadcast_to, is_dense
from pybench.runners.compiler.analyses.polynomial import ZERO


def _uninitialised(b: Builder, shape: Shape, dtype: DType) -> View:
    made = allocate(b, shape, dtype, dense=True)
    # DaCe gives each iteration its own copy of an array that it sees only inside a loop.
    b.emit(ir.Run(ir.call("claim", made.address(written=True))))
    return made


@lowers(np.empty, np.ndarray)
def empty(b: Builder, shape: Value, dtype: Value = float, order: Value = "C") -> Value:
    return _uninitialised(b, as_shape(b, shape), dtype_of(dtype))


@lowers(np.empty_like)
def empty_like(
    b: Builder, prototype: Value, dtype: Value = None, order: Value = "K", *, shape: Value = None
) -> Value:
    return _uninitialised(b, *_like(b, prototype, dtype, shape))


def _like(b: Builder, prototype: Value, dtype: Value, shape: Value) -> tuple[Shape, DType]:
    model = as_array(b, prototype)
    kind = model.dtype if dtype is None else dtype_of(dtype)
    return model.shape if shape is None else as_shape(b, shape), kind


def _filled(b: Builder, shape: Shape, dtype: DType | None, value: Value) -> Value:
    source = as_array(b, value, dtype)
    return converted(broadcast_to(b, source, shape), source.dtype, cheap=False)


@lowers(np.full)
def full(b: Builder, shape: Value, fill_value: Value, dtype: Value = None, order: Value = "C") -> Value:
    return _filled(b, as_shape(b, shape), None if dtype is None else dtype_of(dtype), fill_value)


@lowers(np.full_like)
def full_like(
    b: Builder, a: Value, fill_value: Value, dtype: Value = None, order: Value = "K", *, shape: Value = None
) -> Value:
    return _filled(b, *_like(b, a, dtype, shape), fill_value)


@lowers(np.asarray, np.asanyarray, np.asfortranarray)
def asarray(b: Builder, a: Value, dtype: Value = None, order: Value = None) -> Value:
    return as_array(b, a, None if dtype is None else dtype_of(dtype))


@lowers(np.ascontiguousarray)
def ascontiguousarray(b: Builder, a: Value, dtype: Value = None) -> Value:
    given = asarray(b, a, dtype)
    return copy_of(b, given) if isinstance(given, View) and not is_dense(b, given) else given


@lowers(np.array)
def array(
    b: Builder,
    object: Value,
    dtype: Value = None,
    *,
    copy: Value = True,
    order: Value = "K",
    ndmin: Value = 0,
) -> Value:
    given: Array = asarray(b, object, dtype)
    is_new = isinstance(object, tuple | list)
    made = converted(given, given.dtype, cheap=False) if copy and not is_new else given
    return arranged(made, [*[None] * (ndmin - made.ndim), *range(made.ndim)]) if ndmin else made


@lowers(np.copy)
def copied(b: Builder, a: Value, order: Value = "K") -> Value:
    return a if is_number(a) else array(b, a)


@lowers(np.astype)
def astype(
    b: Builder, a: Value, dtype: Value, *, copy: Value = True, casting: Value = None, order: Value = "K"
) -> Value:
    if is_number(a):
        return convert(as_scalar(a), dtype_of(dtype))
    return array(b, a, dtype, copy=copy) if a.ndim else unwrapped(asarray(b, a, dtype))


@lowers(np.ndarray.view)
def view(b: Builder, a: Value, dtype: Value = None) -> Value:
    source = as_array(b, a)
    if dtype is None or dtype_of(dtype) == source.dtype:
        return a
    target = dtype_of(dtype)
    if target.itemsize != source.dtype.itemsize:
        raise Inexpressible("a view is lowered only between dtypes of one size. Use shifts and masks")
    model = convert(as_scalar(0), target).expr
    bits = LazyArray(source.shape, target, lambda index: ir.call("reinterpret", source.at(index), model))
    stored = in_memory(b, bits)
    stored.storage.buffers[0].read_only_because = "a view of another dtype cannot be written. Copy it"
    return unwrapped(stored)


@lowers(np.arange)
def arange(b: Builder, start: Value, stop: Value = None, step: Value = 1, dtype: Value = None) -> Value:
    start, stop = (0, start) if stop is None else (start, stop)
    wish = None if dtype is None else dtype_of(dtype)
    if all(as_scalar(value).dtype.kind in "iub" for value in (start, stop, step)):
        return as_array(b, counted_range(b, start, stop, step), wish)
    first, last, stride = (convert(as_scalar(value), FLOAT) for value in (start, stop, step))
    count: Scalar = ufunc(b, np.ceil, ufunc(b, np.divide, ufunc(b, np.subtract, last, first), stride))
    positions = LazyArray(
        (at_least(b, as_size(b, convert(count, INDEX)), ZERO),), INDEX, lambda i: i[0], cheap=True
    )
    # NumPy steps by the difference of its first two values, which rounding may have changed.
    difference = ufunc(b, np.subtract, ufunc(b, np.add, first, stride), first)
    return as_array(b, ufunc(b, np.add, first, ufunc(b, np.multiply, positions, difference)), wish)

"""Applies an operation on numbers to arrays, with broadcasting."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.ir import BOOL, DType, Shape
from pybench.runners.adapters.dace.lowering.lists import StoredList
from pybench.runners.adapters.dace.lowering.memory import (
    allocate,
    constant_array,
    fill,
    in_memory,
    settle,
    writable,
)
from pybench.runners.adapters.dace.lowering.scalars import apply_ufunc, common_type, convert
from pybench.runners.adapters.dace.lowering.sizes import at_least, broadcast_shapes
from pybench.runners.adapters.dace.lowering.values import (
    Array,
    Counted,
    Index,
    LazyArray,
    Scalar,
    Value,
    View,
    as_scalar,
    cast,
    describe,
    is_number,
    is_plain,
)
from pybench.runners.adapters.dace.lowering.views import broadcast_to, remap, stretched
from pybench.runners.compiler.analyses.polynomial import ONE, ZERO, Poly


def as_array(b: Builder, value: Value, dtype: DType | None = None) -> Array:
    """As np.asarray. A number becomes an array without axes."""
    if isinstance(value, StoredList):
        value = value.as_array(b)
    elif is_number(value):
        scalar = settle(b, convert(as_scalar(value), dtype) if dtype else as_scalar(value))
        value = LazyArray((), scalar.dtype, lambda _: scalar.expr, cheap=True)
    elif isinstance(value, Counted):
        value = _from_counted(b, value)
    elif isinstance(value, tuple | list) and is_plain(value):
        table = constant_array(b, _table(value, dtype))
        value = LazyArray(table.shape, table.dtype, table.at, cheap=True)
    elif isinstance(value, tuple | list):
        value = _from_items(b, [as_array(b, item, dtype) for item in value])
    if not isinstance(value, Array):
        raise Inexpressible(f"an array is needed here, and this is {describe(value)}. Pass an array")
    return value if dtype is None or dtype == value.dtype else converted(value, dtype)


def converted(array: Array, dtype: DType, cheap: bool = True) -> LazyArray:
    """A copy, in effect: a lazy array is stored apart once it is given a name."""
    cheap = cheap and (not isinstance(array, LazyArray) or array.cheap)
    return LazyArray(
        array.shape, dtype, lambda index: cast(Scalar(array.at(index), array.dtype), dtype), cheap
    )


def unwrapped(array: Array) -> Value:
    """NumPy gives a scalar in place of an array without axes."""
    return array if array.ndim else as_scalar(array)


def elementwise(b: Builder, operation: Callable[..., Scalar], *values: Value) -> Value:
    operands = [value if is_number(value) else unwrapped(as_array(b, value)) for value in values]
    if not any(isinstance(operand, Array) for operand in operands):
        return operation(*map(as_scalar, operands))
    operands = [item if isinstance(item, Array) else settle(b, as_scalar(item)) for item in operands]
    result = _combined(b, operation, operands)
    selections = [getattr(item, "masked", None) for item in operands if isinstance(item, Array)]
    if selections[0] and all(selection and selection[0] == selections[0][0] for selection in selections):
        unmasked = [item.masked[1] if isinstance(item, Array) else item for item in operands]  # type: ignore[attr-defined]
        result = replace(result, masked=(selections[0][0], _combined(b, operation, unmasked)))
    return result if b.fuse else in_memory(b, result)


def ufunc(b: Builder, function: np.ufunc, *values: Value) -> Value:
    return elementwise(b, partial(apply_ufunc, b, function), *values)


def where(b: Builder, condition: Value, then: Value, otherwise: Value) -> Value:
    def choose(test: Scalar, first: Scalar, second: Scalar) -> Scalar:
        dtype, _ = common_type(first, second)
        return Scalar(ir.call("where", cast(test, BOOL), cast(first, dtype), cast(second, dtype)), dtype)

    return elementwise(b, choose, condition, then, otherwise)


def assign(b: Builder, target: Value, value: Value) -> None:
    """`target[...] = value`"""
    view = writable(b, target)
    if is_number(value) and not view.ndim:
        b.emit(ir.Store(view.at(()), cast(as_scalar(value), view.dtype)))
    else:
        fill(b, view, broadcast_to(b, as_array(b, value, view.dtype), view.shape))


def row(array: Array, position: Poly) -> Array:
    axes = [(array.shape[axis], {axis: ONE}) for axis in range(1, array.ndim)]
    return remap(array, axes, (position, *(ZERO,) * len(axes)))


def _combined(b: Builder, operation: Callable[..., Scalar], operands: list[Value]) -> LazyArray:
    shape = broadcast_shapes(b, *(item.shape for item in operands if isinstance(item, Array)))
    spread = [stretched(b, item, shape) if isinstance(item, Array) else item for item in operands]

    # Asking an operand for an element builds its whole expression, so the dtype is found without.
    def result(element_of: Callable[[Array], ir.Expr]) -> Scalar:
        return operation(*(Scalar(element_of(x), x.dtype) if isinstance(x, Array) else x for x in spread))

    def element(index: Index) -> ir.Expr:
        return result(lambda array: array.at(index)).expr

    dtype = result(lambda _: ir.Variable("element")).dtype
    arrays = [item for item in operands if isinstance(item, Array)]
    is_counting = dtype.kind in "ib" and all(isinstance(item, LazyArray) and item.cheap for item in arrays)
    return LazyArray(shape, dtype, element, cheap=is_counting)


def _table(items: Value, dtype: DType | None) -> np.ndarray:
    try:
        return np.array(items, dtype)
    except (ValueError, TypeError, OverflowError) as error:
        raise Inexpressible(
            "these items do not make an array. Give rows of numbers, of one length"
        ) from error


def _from_counted(b: Builder, items: Counted) -> Array:
    shape: Shape = (at_least(b, items.count, ZERO),)
    position = Poly.of(b.counter(ZERO, shape[0]))
    item = items.item(position)
    if not isinstance(item, Scalar) or not isinstance(item.expr, Poly):
        raise Inexpressible("only a range can be made an array like this. Use a list comprehension")
    step, start = item.expr.slope(*position.names), item.expr.substitute(dict.fromkeys(position.names, 0))
    return LazyArray(shape, item.dtype, lambda index: ir.inner(index, (step,), start), cheap=True)


def _from_items(b: Builder, items: list[Array]) -> View:
    shape = broadcast_shapes(b, *(item.shape for item in items))
    result = allocate(b, (Poly.of(len(items)), *shape), np.result_type(*(item.dtype for item in items)))
    for position, item in enumerate(items):
        target = row(result, Poly.of(position))
        assert isinstance(target, View)
        fill(b, target, stretched(b, item, shape))
    return result

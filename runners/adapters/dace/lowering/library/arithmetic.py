"""Ufuncs and their methods, np.where, and conversions."""

from functools import partial

import numpy as np

from pybench.runners.adapters.dace.lowering import indexing, ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.elementwise import as_array, elementwise, ufunc, where
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.ir import DType
from pybench.runners.adapters.dace.lowering.library.table import lowers
from pybench.runners.adapters.dace.lowering.scalars import apply_ufunc, convert
from pybench.runners.adapters.dace.lowering.values import (
    Array,
    Scalar,
    Value,
    as_scalar,
    constant,
    is_number,
    is_plain,
    supported_dtype,
)
from pybench.runners.adapters.dace.lowering.views import arranged


def dtype_of(wish: Value) -> DType:
    try:
        return supported_dtype(constant(wish, "a dtype"))
    except TypeError as error:
        raise Inexpressible(f"{wish} is not a dtype that is lowered. Name one such as np.float64") from error


@lowers("ufunc")
def call_ufunc(
    b: Builder, function: np.ufunc, *args: Value, dtype: Value = None, casting: Value = None
) -> Value:
    return ufunc(b, function, *(arg if dtype is None else as_array(b, arg, dtype_of(dtype)) for arg in args))


@lowers("ufunc.outer")
def outer(b: Builder, function: np.ufunc, left: Value, right: Value) -> Value:
    first, second = as_array(b, left), as_array(b, right)
    return ufunc(b, function, arranged(first, [*range(first.ndim), *[None] * second.ndim]), second)


@lowers("ufunc.at")
def at(b: Builder, function: np.ufunc, a: Value, indices: Value, values: Value) -> None:
    values = as_array(b, values, a.dtype) if is_number(values) and as_scalar(values).weak else values
    indexing.scatter(b, a, indices, values, partial(apply_ufunc, b, function))


@lowers(np.where)
def choose_or_find(b: Builder, condition: Value, *sides: Value) -> Value:
    return where(b, condition, *sides) if sides else indexing.nonzero(b, as_array(b, condition))


@lowers(np.nonzero)
def nonzero(b: Builder, a: Value) -> Value:
    return indexing.nonzero(b, as_array(b, a))


@lowers(np.real)
def real(b: Builder, val: Value) -> Value:
    is_real = (val.dtype if isinstance(val, Array) else as_scalar(val).dtype).kind != "c"
    return val if is_real else _part(b, "real", val)


@lowers(np.imag)
def imag(b: Builder, val: Value) -> Value:
    return _part(b, "imag", val)


def _part(b: Builder, name: str, value: Value) -> Value:
    def part(x: Scalar) -> Scalar:
        known = None if x.known is None else getattr(x.known, name)
        return Scalar(ir.call(name, x.expr), np.zeros((), x.dtype).real.dtype, x.weak, known)

    return getattr(value, name) if is_plain(value) else elementwise(b, part, value)


@lowers("dtype")
def to_dtype(b: Builder, kind: Value, value: Value = 0) -> Value:
    dtype = dtype_of(kind)
    return convert(as_scalar(value), dtype) if is_number(value) else as_array(b, value, dtype)

"""Ufuncs, conversions, and the math and cmath modules."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pybench.runners.adapters.dace.lowering import indexing, ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.elementwise import as_array, assign, elementwise, ufunc, where
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.ir import BOOL, INDEX, DType
from pybench.runners.adapters.dace.lowering.library.table import lowers
from pybench.runners.adapters.dace.lowering.memory import settle
from pybench.runners.adapters.dace.lowering.scalars import FLOAT, apply_ufunc, common_type, convert, fold
from pybench.runners.adapters.dace.lowering.values import (
    Array,
    Scalar,
    Value,
    as_scalar,
    cast,
    constant,
    is_number,
    is_plain,
    supported_dtype,
)
from pybench.runners.adapters.dace.lowering.views import arranged
from pybench.runners.compiler.analyses.dtypes import ufunc_for


def dtype_of(wish: Value) -> DType:
    try:
        return supported_dtype(constant(wish, "a dtype"))
    except TypeError as error:
        raise Inexpressible(f"{wish} is not a dtype that is lowered. Name one such as np.float64") from error


@lowers("ufunc")
def call_ufunc(
    b: Builder,
    function: np.ufunc,
    *args: Value,
    out: Value = None,
    where: Value = True,
    dtype: Value = None,
    casting: Value = None,
) -> Value:
    operands, out = args[: function.nin], args[function.nin] if len(args) > function.nin else out
    if dtype is not None:
        operands = tuple(as_array(b, operand, dtype_of(dtype)) for operand in operands)
    result = ufunc(b, function, *operands)
    if out is None:
        return result
    out = settle(b, out)
    if where is True:
        assign(b, out, result)
    else:
        indexing.write_where(b, out, as_array(b, where, BOOL), result)
    return out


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


@lowers(np.round, np.around)
def rounded(b: Builder, a: Value, decimals: Value = 0) -> Value:
    array, digits = as_array(b, a), constant(decimals, "the number of decimals")
    if array.dtype.kind in "iub" and digits >= 0:
        return ufunc(b, np.positive, a)
    up, down = (np.multiply, np.divide) if digits >= 0 else (np.divide, np.multiply)
    scale = 10.0 ** abs(digits)
    result = (
        ufunc(b, down, ufunc(b, np.rint, ufunc(b, up, a, scale)), scale) if digits else ufunc(b, np.rint, a)
    )
    return to_dtype(b, array.dtype, result)


@lowers("dtype")
def to_dtype(b: Builder, kind: Value, value: Value = 0) -> Value:
    dtype = dtype_of(kind)
    return convert(as_scalar(value), dtype) if is_number(value) else as_array(b, value, dtype)


@lowers(np.result_type)
def result_type(b: Builder, *items: Value) -> DType:
    def example(item: Value) -> Scalar:
        if is_number(item):
            return as_scalar(item)
        return Scalar(ir.Variable(""), as_array(b, item).dtype if _holds_data(item) else dtype_of(item))

    return common_type(*map(example, items))[0]


def _holds_data(item: Value) -> bool:
    return not isinstance(item, str | type | np.dtype)


@lowers(np.iscomplexobj)
def iscomplexobj(b: Builder, x: Value) -> bool:
    return as_array(b, x).dtype.kind == "c"


@lowers(np.isscalar)
def isscalar(b: Builder, element: Value) -> bool:
    return is_number(element)


@lowers("math", "cmath")
def math_function(b: Builder, function: Callable[..., Any], *args: Value) -> Scalar:
    name, is_complex = function.__name__, function.__module__ == "cmath"
    numbers = [as_scalar(arg) for arg in args]
    inexact = [convert(number, np.dtype(complex) if is_complex else FLOAT) for number in numbers]
    if name == "log" and len(args) == 2:
        result = apply_ufunc(b, np.divide, *(apply_ufunc(b, np.log, x) for x in inexact))
    elif name == "hypot" and len(args) > 2:
        result = math_function(b, function, math_function(b, function, *args[:-1]), args[-1])
    elif name in ("floor", "ceil", "trunc"):
        result = convert(apply_ufunc(b, getattr(np, name), numbers[0]), INDEX)
    elif name in ("erf", "erfc", "gamma", "lgamma"):
        result = Scalar(ir.call(name, inexact[0].expr), FLOAT)
    elif name in ("gcd", "lcm", "comb", "factorial"):
        result = Scalar(ir.call(name, *(cast(number, INDEX) for number in numbers)), INDEX)
    elif twin := ufunc_for(function):
        result = apply_ufunc(b, twin, *inexact)
    elif name == "phase":
        result = apply_ufunc(b, np.arctan2, imag(b, inexact[0]), real(b, inexact[0]))
    else:
        raise Inexpressible(f"{function.__module__}.{name} is not lowered. Write it with other functions")
    return replace(result, weak=True, known=fold(function, numbers))

"""Operations on single numbers, with the dtypes of NumPy (NEP 50) or, between Python numbers, of Python."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.ir import BOOL, INDEX, DType, Expr
from pybench.runners.adapters.dace.lowering.values import Scalar, as_scalar, cast, supported_dtype
from pybench.runners.compiler.analyses.dtypes import BITWISE, COMPARISONS, common_dtype, loop_dtypes
from pybench.runners.compiler.analyses.polynomial import Poly

FLOAT: DType = np.dtype(np.float64)
_UNSIGNED: DType = np.dtype(np.uint64)
_LONGEST_PRODUCT = 16
_POLYNOMIAL: dict[str, Callable[..., Poly]] = {
    "add": Poly.__add__,
    "subtract": Poly.__sub__,
    "multiply": Poly.__mul__,
    "negative": Poly.__neg__,
}


def apply_ufunc(b: Builder, ufunc: np.ufunc, *operands: Scalar) -> Scalar:
    """It emits nothing, so it may be part of a lazy array."""
    name = ufunc.__name__
    if ufunc.nout > 1 or ufunc.signature or name == "isnat" or getattr(np, name, None) is not ufunc:
        raise Inexpressible(f"{name} is not lowered. Write it with other functions")
    *inputs, output = _loop_dtypes(ufunc, operands)
    if name in COMPARISONS and inputs[0].kind in "iu" and operands[1].is_literal and operands[1].weak:
        narrow, is_weak = holding_type(*operands)  # widening to compare would keep a loop from vectorising
        inputs = inputs if is_weak else [narrow, narrow]
    known = fold(ufunc, operands)
    if (
        name == "power"
        and operands[1].is_literal
        and (shortcut := _constant_power(operands[0], operands[1], output))
    ):
        return Scalar(shortcut, output, known=known)
    args = [cast(operand, dtype) for operand, dtype in zip(operands, inputs, strict=True)]
    if name in _POLYNOMIAL and output == INDEX and (polys := _as_polynomials(b, operands, args)):
        poly = _POLYNOMIAL[name](*polys)
        if all(abs(coefficient) < 2**63 for _, coefficient in poly.terms):
            return Scalar(poly, INDEX, known=known)
    return Scalar(ir.call(name, *args), output, known=known)


def apply_operator(b: Builder, ufunc: np.ufunc, operator: Callable[..., Any], *operands: Scalar) -> Scalar:
    if not all(operand.weak for operand in operands):
        return apply_ufunc(b, ufunc, *operands)
    name = ufunc.__name__
    if name not in BITWISE:
        operands = tuple(_retyped(item, INDEX) if item.dtype == BOOL else item for item in operands)
    integers = all(operand.dtype.kind in "iu" for operand in operands)
    result = _python_integers(b, ufunc, operands) if integers else apply_ufunc(b, ufunc, *operands)
    known = fold(operator, operands)
    if isinstance(known, int) and not -(2**63) <= known < 2**64:
        known = None
    return replace(result, weak=True, known=known)


def common_type(*operands: Scalar) -> tuple[DType, bool]:
    """The dtype that holds them all, and whether that is still a Python number."""
    return common_dtype(*operands), all(operand.weak for operand in operands)


def select(condition: Scalar, then: Scalar, otherwise: Scalar) -> Scalar:
    dtype, weak = holding_type(then, otherwise)
    known = None if condition.known is None else (then if condition.known else otherwise).known
    return Scalar(
        ir.Select(cast(condition, BOOL), cast(then, dtype), cast(otherwise, dtype)), dtype, weak, known
    )


def holding_type(*values: Scalar) -> tuple[DType, bool]:
    """For a variable that takes each of the values in turn: a sentinel such as -1 must survive in it."""
    dtype, weak = common_type(*values)
    numbers = [value.known for value in values if value.is_literal and type(value.known) is int]
    if dtype.kind in "iu" and not all(np.iinfo(dtype).min <= n <= np.iinfo(dtype).max for n in numbers):
        return INDEX, True
    return dtype, weak


def convert(scalar: Scalar, dtype: DType, weak: bool = False) -> Scalar:
    known = fold(lambda value: np.array(value).astype(dtype)[()], [scalar])
    return Scalar(cast(scalar, dtype), dtype, weak, known.item() if weak and known is not None else known)


def fold(function: Callable[..., Any], operands: Sequence[Scalar]) -> Any:
    if any(operand.known is None for operand in operands):
        return None
    try:
        with np.errstate(all="ignore"):
            return function(*(operand.known for operand in operands))
    except (ArithmeticError, ValueError, TypeError):  # in a branch that this call does not take
        return None


def _retyped(scalar: Scalar, dtype: DType) -> Scalar:
    return replace(scalar, expr=cast(scalar, dtype), dtype=dtype)


def _loop_dtypes(ufunc: np.ufunc, operands: Sequence[Scalar]) -> list[DType]:
    try:
        inputs, outputs = loop_dtypes(ufunc, operands)
        return [supported_dtype(dtype) for dtype in (*inputs, *outputs)]
    except TypeError as error:
        dtypes = " and ".join(str(operand.dtype) for operand in operands)
        raise Inexpressible(
            f"{ufunc.__name__} does not take {dtypes}. Keep each variable to one type"
        ) from error


def _as_polynomials(b: Builder, operands: Sequence[Scalar], args: Sequence[Expr]) -> list[Poly]:
    """In `i + n // 2` the half becomes a symbol, so that the sum can be reasoned about as an index."""
    has_counter = any(isinstance(o.expr, Poly) and o.known is None for o in operands)
    polys = []
    for operand, arg in zip(operands, args, strict=True):
        if isinstance(arg, Poly):
            polys.append(arg)
        elif has_counter and operand.known is not None and abs(int(operand.known)) < 2**63:
            polys.append(b.facts.symbol(int(operand.known), arg))
        else:
            return []
    return polys


def _constant_power(base: Scalar, exponent: Scalar, dtype: DType) -> Expr | None:
    power, factor = exponent.known, cast(base, dtype)
    if power == 0.5 and dtype.kind in "fc":
        return ir.call("sqrt", factor)
    if power == 2:
        return factor * factor if isinstance(factor, Poly) else ir.call("square", factor)
    if dtype.kind == "f" and power in range(-_LONGEST_PRODUCT, _LONGEST_PRODUCT + 1):
        repeated = ir.call("repeated_product", factor, Poly.of(abs(int(power))))
        return ir.call("reciprocal", repeated) if power < 0 else repeated
    return None


def _python_integers(b: Builder, ufunc: np.ufunc, operands: Sequence[Scalar]) -> Scalar:
    """Python's have no width. Ours wrap at 64 bits, which a mask or a modulus makes the same thing."""
    name, first, last = ufunc.__name__, operands[0], operands[-1]
    if (
        name == "remainder"
        and isinstance(first.expr, Poly)
        and last.dtype == INDEX
        and _may_overflow(first.expr)
    ):
        return Scalar(ir.call("wide_remainder", ir.Wide(first.expr), last.expr), INDEX)
    if name == "power" and _is_negative(b, last):
        return apply_ufunc(b, ufunc, _retyped(first, FLOAT), last)
    if name not in COMPARISONS and any(operand.dtype == _UNSIGNED for operand in operands):
        operands = [_retyped(operand, _UNSIGNED) for operand in operands]
    return apply_ufunc(b, ufunc, *operands)


def _may_overflow(poly: Poly) -> bool:
    return poly.degree > 1 or any(abs(coefficient) > 2**16 for _, coefficient in poly.terms)


def _is_negative(b: Builder, exponent: Scalar) -> bool:
    if exponent.known is not None:
        return bool(exponent.known < 0)
    poly = exponent.expr
    if isinstance(poly, Poly) and b.facts.at_least(poly, 0):
        return False
    if isinstance(poly, Poly) and b.facts.at_least(-poly, 0):
        return True
    is_natural = ir.call("greater_equal", poly, as_scalar(0).expr)
    b.require(is_natural, "an integer is raised to a negative power. Make the base a float")
    return False

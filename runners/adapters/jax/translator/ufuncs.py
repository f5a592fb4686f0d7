"""NumPy's ufuncs and Python's operators. NumPy itself is asked for every dtype."""

import ast
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from pybench.runners.adapters.jax.translator import affine, integers
from pybench.runners.adapters.jax.translator.assumptions import assume
from pybench.runners.adapters.jax.translator.elementwise import combine
from pybench.runners.adapters.jax.translator.tracing import Untranslatable, at_compile_time, current
from pybench.runners.adapters.jax.translator.values import (
    Array,
    Scalar,
    as_index,
    as_operand,
    cast,
    data_of,
    dtype_of,
    from_index,
    is_known,
    is_weak,
    shape_of,
    type_of,
    wrap,
)
from pybench.runners.compiler.analyses.dtypes import BITWISE, COMPARISONS, NUMBER, PYTHON_TYPES, loop_dtypes
from pybench.runners.compiler.frontend.operators import OPERATORS

_ON_INDICES: dict[np.ufunc, Callable[..., affine.Index]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.negative: operator.neg,
    np.floor_divide: affine.floor_divide,
    np.remainder: affine.remainder,
    np.minimum: affine.minimum,
    np.maximum: affine.maximum,
}
_LARGEST_FACTOR = 2**31  # beyond it the arithmetic is a hash that relies on overflow, not an index
_HIGHEST_UNROLLED_POWER = 16


def apply_ufunc(ufunc: np.ufunc, *operands: Any, dtype: Any = None) -> Any:
    operands = tuple(as_operand(operand) for operand in operands)
    if all(map(is_known, operands)):
        with at_compile_time():
            known = ufunc(*map(data_of, operands), dtype=dtype)
        return tuple(map(wrap, known)) if ufunc.nout > 1 else wrap(known)
    inputs, outputs = _resolve(ufunc, operands, dtype)
    if outputs == [np.int64] and (index := _on_indices(ufunc, operands)) is not None:
        return from_index(index, weak=False)
    function = _implementation(ufunc, operands, inputs)

    def output(which: int) -> Any:
        def compute(*data: Any) -> Any:
            result = function(*map(cast, data, inputs))
            return cast(result[which] if ufunc.nout > 1 else result, outputs[which])

        return combine(compute, operands, (ufunc, which, outputs[which]))

    if ufunc.nout > 1:
        return tuple(map(output, range(ufunc.nout)))
    result = output(0)
    if ufunc is np.multiply and isinstance(result, Array) and result.ndim > 1 and not result.varies:
        number, array = sorted(operands, key=lambda operand: len(shape_of(operand)))
        if not shape_of(number) and array.dtype == result.dtype and result.dtype.char in "fdFD":
            result.storage.content.factors = cast(data_of(number), result.dtype), array.read()
    return result


def apply_operator(kind: type[ast.AST], *operands: Any) -> Any:
    """As the ufunc, except that Python numbers give a Python number, by Python's rules."""
    function, ufunc = OPERATORS[kind]
    if not any(isinstance(operand, Scalar | Array) for operand in operands):
        with at_compile_time():
            return function(*operands)
    if kind in (ast.Eq, ast.NotEq) and any(o is None or isinstance(o, str) for o in operands):
        return kind is ast.NotEq
    if not all(map(is_weak, operands)):
        return apply_ufunc(ufunc, *operands)
    kinds = {dtype_of(operand).kind for operand in operands}
    if kinds == {"b"} and ufunc.__name__ not in BITWISE:
        operands = tuple(from_index(as_index(operand)) for operand in operands)
    if kinds <= set("biu") and any(map(integers.is_wide, operands)):
        return integers.apply_to_wide(ufunc, *operands)
    if kind is ast.Pow and kinds <= {"b", "i"} and _is_negative(as_index(operands[1])):
        return weakened(apply_ufunc(np.float_power, *operands))
    return weakened(apply_ufunc(ufunc, *operands))


def weakened(value: Any) -> Any:
    """A NumPy scalar as the Python number that `.item()` gives."""
    if not isinstance(value, Scalar):
        return value.item() if isinstance(value, np.generic) else value
    dtype = value.dtype if value.dtype == np.uint64 else np.dtype(PYTHON_TYPES[value.dtype.kind])
    return Scalar(cast(value.data, dtype), True, value.origins, value.form)


def _is_negative(exponent: affine.Index) -> bool:
    """Python then gives a float. A sign that cannot be proved is taken to be the one that is written."""
    if isinstance(exponent, int) or affine.lowest(exponent) >= 0:
        return affine.lowest(exponent) < 0
    is_negated = exponent.constant <= 0 and all(factor < 0 for _, factor in exponent.terms)
    if is_negated or affine.highest(exponent) <= 0:
        return True
    assume(affine.emit(exponent) >= 0, "an integer is raised to a negative power. Make the base a float")
    return False


def _resolve(ufunc: np.ufunc, operands: tuple[Any, ...], dtype: Any) -> tuple[list[Any], list[Any]]:
    is_huge = any(type(operand) is int and not -(2**63) <= operand < 2**64 for operand in operands)
    if is_huge and all(dtype_of(operand).kind in "biu" for operand in operands):
        raise Untranslatable("this integer needs more than 64 bits. Compute with np.uint64, which wraps")
    try:
        return loop_dtypes(ufunc, list(map(type_of, operands)), dtype)
    except TypeError as error:
        raise Untranslatable(f"NumPy rejects the dtypes that can reach this ({error})") from error


def _on_indices(ufunc: np.ufunc, operands: tuple[Any, ...]) -> affine.Index | None:
    if ufunc not in _ON_INDICES or any(isinstance(operand, Array) for operand in operands):
        return None
    if any(dtype_of(operand).kind not in "biu" for operand in operands):
        return None
    indices = [as_index(operand) for operand in operands]
    for index in indices:
        numbers = [index] if isinstance(index, int) else [index.constant, *affine.terms_of(index).values()]
        if max(map(abs, numbers)) >= _LARGEST_FACTOR:
            return None
    return _ON_INDICES[ufunc](*indices)


def _implementation(ufunc: np.ufunc, operands: tuple[Any, ...], inputs: list[Any]) -> Callable[..., Any]:
    dtype = inputs[0]
    if ufunc.__name__ in COMPARISONS and dtype.kind in "iu" and np.result_type(*inputs).kind == "f":
        return partial(_compared_by_value, getattr(jnp, ufunc.__name__))
    if ufunc is np.modf:
        return lambda x: (jnp.where(jnp.isinf(x), 0, x - jnp.trunc(x)), jnp.trunc(x))
    if ufunc is np.power and isinstance(exponent := operands[1], NUMBER) and np.isreal(exponent):
        power = float(np.real(exponent))
        if (
            power.is_integer()
            and abs(power) <= _HIGHEST_UNROLLED_POWER
            and (power >= 0 or dtype.kind in "fc")
        ):
            return lambda base, _: lax.integer_pow(base, int(power))
        if power == 0.5:
            return lambda base, _: jnp.sqrt(base)
    if ufunc is np.power and dtype.kind in "iu":
        is_sign = isinstance(operands[0], NUMBER) and abs(operands[0]) == 1
        return (lambda base, exponent: jnp.power(base, exponent & 1)) if is_sign else _integer_power
    if ufunc is np.divide and is_known(operands[1]) and dtype_of(operands[0]).kind in "iu":
        # XLA would multiply by the rounded reciprocal, and int(49 / 49) would be 0, if it saw a constant.
        return lambda left, right: left / (right + left * 0)
    if ufunc is np.divide and is_known(operands[1]) and not (shape_of(operands[0]) or current().regions):
        return lambda left, right: (
            left / lax.optimization_barrier(right)
        )  # as exact, where that costs nothing
    if ufunc in (np.floor_divide, np.remainder) and dtype.kind in "iu" and _is_power_of_two(operands[1]):
        bits = dtype.type(int(operands[1]).bit_length() - 1)
        return lambda left, right: left >> bits if ufunc is np.floor_divide else left & (right - 1)
    if ufunc is np.floor_divide and dtype.kind in "iu":
        return lambda left, right: jnp.where(right == 0, 0, jnp.floor_divide(left, right))
    if not hasattr(jnp, ufunc.__name__):
        raise Untranslatable(f"JAX has no {ufunc.__name__}. Write it with other NumPy functions")
    function: Callable[..., Any] = getattr(jnp, ufunc.__name__)
    return function


def _is_power_of_two(value: Any) -> bool:
    return isinstance(value, int | np.integer) and int(value) > 0 and int(value).bit_count() == 1


def _compared_by_value(compare: Callable[..., Any], left: Any, right: Any) -> Any:
    """For uint64 beside a signed integer, which JAX would compare as floats."""
    by_sign = compare(*(-cast(side < 0, np.int8) for side in (left, right)))
    by_bits = compare(cast(left, np.uint64), cast(right, np.uint64))
    return jnp.where((left < 0) | (right < 0), by_sign, by_bits)


def _integer_power(base: Any, exponent: Any) -> Any:
    """By squaring. JAX's own looks at only six bits of the exponent, so a loop does any others."""

    def six_more_bits(state: tuple[Any, Any, Any]) -> tuple[Any, Any, Any]:
        result, factor, bits = state
        factor = lax.integer_pow(factor, 64)
        return result * jnp.power(factor, bits & 63), factor, bits >> 6

    start = (jnp.power(base, exponent & 63), jnp.asarray(base), jnp.asarray(exponent >> 6))
    return lax.while_loop(lambda state: jnp.any(state[2] > 0), six_more_bits, start)[0]

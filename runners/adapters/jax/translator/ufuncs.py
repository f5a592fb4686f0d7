"""NumPy's ufuncs and Python's operators. NumPy itself is asked for every dtype."""

import ast
import operator
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from pybench.runners.adapters.jax.translator import affine, integers
from pybench.runners.adapters.jax.translator.elementwise import combine
from pybench.runners.adapters.jax.translator.tracing import Untranslatable, at_compile_time, current
from pybench.runners.adapters.jax.translator.values import (
    NUMBER,
    PYTHON_TYPES,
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
    wrap,
)
from pybench.runners.compiler.frontend.operators import OPERATORS

_COMPARISONS = {np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal}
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
    function = _implementation(ufunc, operands, inputs[0])

    def output(which: int) -> Any:
        def compute(*data: Any) -> Any:
            result = function(*map(cast, data, inputs))
            return cast(result[which] if ufunc.nout > 1 else result, outputs[which])

        return combine(compute, operands, (ufunc, which, outputs[which]))

    return tuple(map(output, range(ufunc.nout))) if ufunc.nout > 1 else output(0)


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
    if kinds == {"b"} and kind not in (ast.BitAnd, ast.BitOr, ast.BitXor):
        operands = tuple(from_index(as_index(operand)) for operand in operands)
    if kinds <= set("biu") and current().decisions.checks_overflow:
        integers.assume_no_overflow(ufunc, *operands)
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
    return affine.highest(exponent) <= 0 and affine.lowest(exponent) < 0


def _resolve(ufunc: np.ufunc, operands: tuple[Any, ...], dtype: Any) -> tuple[list[Any], list[Any]]:
    """The dtypes to which NumPy converts the operands, and those of the results."""
    dtypes = [dtype_of(operand) for operand in operands]
    is_huge = any(type(operand) is int and not -(2**63) <= operand < 2**64 for operand in operands)
    if is_huge and all(dtype.kind in "biu" for dtype in dtypes):
        raise Untranslatable("this integer needs more than 64 bits. Compute with np.uint64, which wraps")
    # A Python integer that the other side's dtype cannot hold still compares correctly.
    is_exact = ufunc in _COMPARISONS and all(d.kind in "iu" and d != np.uint64 for d in dtypes)
    is_exact |= all(map(is_weak, operands))
    given = [
        PYTHON_TYPES[d.kind] if is_weak(operand) and d.kind != "b" and not is_exact else d
        for operand, d in zip(operands, dtypes, strict=True)
    ]
    fixed: Any = {"signature": (None,) * ufunc.nin + (np.dtype(dtype),) * ufunc.nout} if dtype else {}
    try:
        resolved = ufunc.resolve_dtypes((*given, *[None] * ufunc.nout), casting="unsafe", **fixed)
    except TypeError as error:
        raise Untranslatable(f"NumPy rejects the dtypes that can reach this ({error})") from error
    return list(resolved[: ufunc.nin]), list(resolved[ufunc.nin :])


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


def _implementation(ufunc: np.ufunc, operands: tuple[Any, ...], dtype: Any) -> Callable[..., Any]:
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
        return _integer_power
    if ufunc is np.divide and is_known(operands[1]) and dtype_of(operands[0]).kind in "iu":
        # XLA would multiply by the rounded reciprocal, and int(49 / 49) would be 0, if it saw a constant.
        return lambda left, right: left / (right + left * 0)
    if ufunc is np.floor_divide and dtype.kind in "iu":
        return lambda left, right: jnp.where(right == 0, 0, jnp.floor_divide(left, right))
    if not hasattr(jnp, ufunc.__name__):
        raise Untranslatable(f"JAX has no {ufunc.__name__}. Write it with other NumPy functions")
    function: Callable[..., Any] = getattr(jnp, ufunc.__name__)
    return function


def _integer_power(base: Any, exponent: Any) -> Any:
    """By squaring. JAX's own looks at only six bits of the exponent, which is wrong for (-1) ** n."""
    result = jnp.power(base, exponent & 63)
    overflowed = jnp.where(base % 2 == 0, 0, result)
    return jnp.where(exponent > 63, overflowed, result)

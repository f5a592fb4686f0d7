"""Ufuncs that Numba or Pythran lacks or gets wrong, each written for one element.

These are never run as they stand. Each is translated like a user's helper, for the types of one call.
"""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.inference.operations import Operation
from pybench.runners.adapters.source.target import Target
from pybench.runners.compiler.analyses.value_types import Scalar
from pybench.runners.compiler.frontend.source import definition_of

Number: TypeAlias = Any


@dataclass(frozen=True)
class _Helper:
    definition: ast.FunctionDef
    kinds: dict[str, str]
    """For each compiler, the kinds of dtype for which it needs this."""
    unless: Callable[[Operation], bool]


_HELPERS: dict[str, list[_Helper]] = {}


def helper_for(operation: Operation, target: Target) -> ast.FunctionDef | None:
    for helper in _HELPERS.get(operation.name, ()):
        if operation.computed_in[0].kind in helper.kinds[target.compiler] and not helper.unless(operation):
            return helper.definition
    return None


def _replaces(
    *names: str, numba: str = "", pythran: str = "", unless: Callable[[Operation], bool] = lambda _: False
) -> Callable[[Any], Any]:
    def register(function: Any) -> Any:
        definition = nodes.marked(definition_of(function), "library")
        for name in names or [function.__name__]:
            _HELPERS.setdefault(name, []).append(
                _Helper(definition, {"numba": numba, "pythran": pythran}, unless)
            )
        return function

    return register


def _last_value(operation: Operation) -> Any:
    return getattr(operation.types[-1], "value", None)


def _has_positive_divisor(operation: Operation) -> bool:
    return (_last_value(operation) or 0) > 0


def _cannot_overflow(operation: Operation) -> bool:
    """Pythran rounds down by first subtracting the divisor, which the lowest int32 has no room for."""
    return _has_positive_divisor(operation) and operation.computed_in[0] != np.int32


def _shifts_within_width(operation: Operation) -> bool:
    return _last_value(operation) in range(8 * operation.computed_in[0].itemsize)


@_replaces("power", pythran="iu", unless=lambda operation: getattr(operation.operands[1], "value", 0) == 2)
def integer_power(base: Number, exponent: Number) -> Number:
    """Pythran goes through floating point, and gives a float."""
    one: Number = 1
    result, base = np.astype(one, base.dtype), np.astype(base, base.dtype)
    while exponent > 0:
        if exponent & 1:
            result *= base
        base *= base
        exponent >>= 1
    return result


def _has_safe_exponent(operation: Operation) -> bool:
    base, exponent = operation.types
    is_one_integer = isinstance(exponent, Scalar) and exponent.dtype.kind == "i"
    return base.weak or not is_one_integer or (_last_value(operation) or -1) > 0


@_replaces("power", numba="f", unless=_has_safe_exponent)
def whole_power(base: Number, exponent: Number) -> Number:
    """Numba raises ZeroDivisionError for a negative power of 0."""
    count = int(exponent)
    return base**count if count >= 0 else 1 / base**-count


@_replaces("floor_divide", pythran="iu", unless=_cannot_overflow)
def integer_quotient(x: Number, y: Number) -> Number:
    """Pythran's is off by one for some negative divisors, and ends the process for 0."""
    a, b = (x, y) if x.dtype.kind == "u" else (int(x), int(y))
    if b > 0:
        return a // b
    return a * b if b == 0 or b == -1 else -a // -b


@_replaces("floor_divide", pythran="f")
def real_quotient(x: Number, y: Number) -> Number:
    """Pythran floors a quotient that was rounded, perhaps up to a whole number: 1 // 0.1 is 9."""
    quotient = x / y
    floored = np.floor(quotient)
    if floored != quotient or y == 0:
        return floored
    rest = np.fmod(x, y)
    whole = np.rint((x - rest) / y)
    return whole - 1 if rest != 0 and (rest < 0) != (y < 0) else whole


@_replaces("remainder", pythran="iu", unless=_has_positive_divisor)
def integer_remainder(x: Number, y: Number) -> Number:
    """Pythran's holds only for a positive divisor."""
    a, b = (x, y) if x.dtype.kind == "u" else (int(x), int(y))
    if b > 0:
        return a % b
    rest = a % -b if b < -1 else b - b
    return rest + b if rest != 0 else rest


@_replaces("remainder", pythran="f", unless=_has_positive_divisor)
def real_remainder(x: Number, y: Number) -> Number:
    rest = np.fmod(x, y)
    return rest + y if rest != 0 and (rest < 0) != (y < 0) else rest


@_replaces("fmod", numba="i", pythran="iu")
def truncated_remainder(x: Number, y: Number) -> Number:
    """Numba's takes negative numbers for large positive ones, and Pythran's gives a float."""
    rest = x % y
    return rest - y if rest != 0 and (rest < 0) != (x < 0) else rest


@_replaces(numba="iu", pythran="iu", unless=_shifts_within_width)
def left_shift(x: Number, count: Number) -> Number:
    """A processor looks at only the lowest bits of the count."""
    return x << count if np.uint64(count) < np.uint64(8 * x.dtype.itemsize) else x - x


@_replaces(numba="iu", pythran="iu", unless=_shifts_within_width)
def right_shift(x: Number, count: Number) -> Number:
    if np.uint64(count) < np.uint64(8 * x.dtype.itemsize):
        return x >> count
    return x >> (8 * x.dtype.itemsize - 1) >> 1


@_replaces(pythran="f")
def maximum(x: Number, y: Number) -> Number:
    """Pythran's drops NaN."""
    return x if x > y or x != x else y


@_replaces(pythran="f")
def minimum(x: Number, y: Number) -> Number:
    return x if x < y or x != x else y


@_replaces("absolute", numba="c", pythran="c")
def magnitude(z: Number) -> Number:
    """Each calls hypot, which has no vector form. Scaling by a power of two keeps the squares in range."""
    x, y = abs(float(z.real)), abs(float(z.imag))
    scale = 2.0**-600 if x + y > 1e150 else 2.0**600 if x + y < 1e-140 else 1.0
    length = np.sqrt((x * scale) * (x * scale) + (y * scale) * (y * scale)) * (1 / scale)
    return np.inf if (x == np.inf) | (y == np.inf) else length


@_replaces(pythran="f")
def fmax(x: Number, y: Number) -> Number:
    return x if x > y or y != y else y


@_replaces(pythran="f")
def fmin(x: Number, y: Number) -> Number:
    return x if x < y or y != y else y


@_replaces("positive", pythran="iufc")
@_replaces("conjugate", pythran="biuf")
@_replaces("floor", "ceil", "trunc", pythran="biu")
def unchanged(x: Number) -> Number:
    return x


@_replaces(numba="f", pythran="f")
def heaviside(x: Number, at_zero: Number) -> Number:
    return at_zero if x == 0 else x if x != x else float(x > 0)


@_replaces(pythran="f")
def sign(x: Number) -> Number:
    return x if x != x else float(x > 0) - float(x < 0)


@_replaces(pythran="f")
def fmod(x: Number, y: Number) -> Number:
    """For whole arrays, Pythran subtracts a rounded multiple."""
    return np.fmod(x, y)


@_replaces(pythran="f")
def exp2(x: Number) -> Number:
    return 2.0**x


@_replaces(pythran="fc")
def float_power(x: Number, y: Number) -> Number:
    return x**y


@_replaces(pythran="iu")
def gcd(x: Number, y: Number) -> Number:
    while y != 0:
        x, y = y, x % y
    return abs(x)


@_replaces(pythran="iu")
def lcm(x: Number, y: Number) -> Number:
    return abs(x // np.gcd(x, y) * y) if x != 0 else x


@_replaces(numba="iu", pythran="iu")
def bitwise_count(x: Number) -> Number:
    bits, count = np.uint64(abs(x)), 0
    while bits != 0:
        bits &= bits - np.uint64(1)
        count += 1
    return count

"""Operations on single numbers that a compiler lacks or gets wrong, and array functions made of them."""

import numpy as np

from pybench.runners.adapters.source.library.registry import Native, Value, replaces


def typed_as(value: Value, dtype: Value) -> Value:
    return np.astype(value, dtype)


@replaces("math.gcd", numba=Native("x y"))
def gcd(x: Value, y: Value) -> Value:
    return int(np.gcd(x, y))


@replaces("math.factorial")
def factorial(n: Value) -> Value:
    product = 1
    for k in range(2, n + 1):
        product *= k
    return product


@replaces("math.comb")
def comb(n: Value, k: Value) -> Value:
    ways = int(k <= n)
    for taken in range(min(k, n - k)):
        ways = ways * (n - taken) // (taken + 1)
    return ways


@replaces("math.isqrt")
def isqrt(n: Value) -> Value:
    root = int(np.sqrt(float(n)))
    return root - 1 if root * root > n else root


@replaces("math.log")
def log_to_base(x: Value, base: Value) -> Value:
    return float(np.log(float(x)) / np.log(float(base)))


@replaces("pow")
def modular_power(base: Value, exp: Value, mod: Value) -> Value:
    result, base = 1 % mod, base % mod
    while exp > 0:
        if exp & 1:
            result = result * base % mod
        base, exp = base * base % mod, exp >> 1
    return result


@replaces("int.bit_length")
def bit_length(n: Value) -> Value:
    rest, bits = abs(n), 0
    while rest > 0:
        rest, bits = rest >> 1, bits + 1
    return bits


def within_range(bound: Value, dtype: Value) -> Value:
    """np.clip takes a Python integer that the array's dtype cannot hold."""
    return min(max(bound, np.iinfo(dtype).min), np.iinfo(dtype).max)


@replaces("np.clip")
def clip(
    a: Value, a_min: Value = None, a_max: Value = None, *, min: Value = None, max: Value = None
) -> Value:
    low, high = a_min if min is None else min, a_max if max is None else max
    if a.dtype.kind in "iu" and a.dtype.itemsize < 8:
        low = within_range(low, a.dtype) if isinstance(low, int) else low
        high = within_range(high, a.dtype) if isinstance(high, int) else high
    if low is None or high is None:
        return np.maximum(a, low) if high is None else np.minimum(a, high)
    return np.minimum(np.maximum(a, low), high)


@replaces("np.round", "np.around")
def round_(a: Value, decimals: Value = 0) -> Value:
    if a.dtype.kind in "iu":
        assert decimals >= 0
        return np.copy(a)
    scale = 10.0 ** abs(decimals)
    return np.rint(a * scale) / scale if decimals >= 0 else np.rint(a / scale) * scale


@replaces("round", numba=Native("number"))
def builtin_round(number: Value, ndigits: Value = None) -> Value:
    return int(np.rint(number)) if ndigits is None else round_(number, ndigits)


@replaces("np.fix")
def fix(x: Value) -> Value:
    return np.trunc(x)


@replaces("np.modf")
def modf(x: Value) -> Value:
    return x - np.trunc(x), np.trunc(x)


@replaces("np.angle")
def angle(x: Value, deg: Value = False) -> Value:
    radians = np.arctan2(x.imag, x.real)
    return radians * (180 / np.pi) if deg else radians


@replaces("np.sinc")
def sinc(x: Value) -> Value:
    y = np.pi * np.where(x == 0, 1e-20, x)
    return np.sin(y) / y


@replaces("np.nan_to_num")
def nan_to_num(x: Value, *, nan: Value = 0.0, posinf: Value = None, neginf: Value = None) -> Value:
    high = np.finfo(x.dtype).max if posinf is None else posinf
    low = np.finfo(x.dtype).min if neginf is None else neginf
    return np.where(x != x, nan, np.where(x == np.inf, high, np.where(x == -np.inf, low, x)))


@replaces("np.isclose")
def isclose(a: Value, b: Value, rtol: Value = 1e-5, atol: Value = 1e-8) -> Value:
    return (np.abs(a - b) <= atol + rtol * np.abs(b)) & np.isfinite(b) | (a == b)


@replaces("np.allclose")
def allclose(a: Value, b: Value, rtol: Value = 1e-5, atol: Value = 1e-8) -> Value:
    return bool(np.all(isclose(a, b, rtol, atol)))


@replaces("np.array_equal")
def array_equal(a: Value, b: Value) -> Value:
    return a.ndim == b.ndim and a.shape == b.shape and bool(np.all(a == b))

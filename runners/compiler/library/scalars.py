"""Functions of single numbers, from `math` and the built-ins."""

import numpy as np

from pybench.runners.compiler.library.registry import Value, implements


@implements("math.gcd")
def gcd(x: Value, y: Value) -> Value:
    while y != 0:
        x, y = y, x % y
    return abs(x)


@implements("math.lcm")
def lcm(x: Value, y: Value) -> Value:
    return abs(x // gcd(x, y) * y) if x != 0 else x


@implements("math.factorial")
def factorial(n: Value) -> Value:
    product = 1
    for k in range(2, n + 1):
        product *= k
    return product


@implements("math.comb")
def comb(n: Value, k: Value) -> Value:
    ways = int(k <= n)
    for taken in range(min(k, n - k)):
        ways = ways * (n - taken) // (taken + 1)
    return ways


@implements("math.isqrt")
def isqrt(n: Value) -> Value:
    root = int(np.sqrt(float(n)))
    return root - 1 if root * root > n else root


@implements("pow")
def modular_power(base: Value, exp: Value, mod: Value) -> Value:
    result, base = 1 % mod, base % mod
    while exp > 0:
        if exp & 1:
            result = result * base % mod
        base, exp = base * base % mod, exp >> 1
    return result


@implements("int.bit_length")
def bit_length(n: Value) -> Value:
    rest, bits = abs(n), 0
    while rest > 0:
        rest, bits = rest >> 1, bits + 1
    return bits


@implements("math.isclose")
def isclose(a: Value, b: Value, *, rel_tol: Value = 1e-9, abs_tol: Value = 0.0) -> Value:
    gap = abs(a - b)
    return bool((a == b) | ((gap < np.inf) & (gap <= max(rel_tol * max(abs(a), abs(b)), abs_tol))))


@implements("math.ldexp")
def ldexp(x: Value, i: Value) -> Value:
    """In two steps, since the power alone may overflow."""
    return float(x) * 2.0 ** float(i // 2) * 2.0 ** float(i - i // 2)

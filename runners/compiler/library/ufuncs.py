"""The ufuncs that are not one operation on each element, and their kin in `math`."""

import numpy as np

from pybench.runners.compiler.library.registry import Value, implements


@implements("np.divmod")
def quotient_and_remainder(x1: Value, x2: Value) -> Value:
    return np.floor_divide(x1, x2), np.remainder(x1, x2)


@implements("np.frexp")
def frexp(x: Value) -> Value:
    is_ordinary = np.isfinite(x) & (x != 0)
    size = np.where(is_ordinary, np.abs(np.astype(np.asarray(x), np.float64)), 0.5)
    guess = np.astype(np.floor(np.log2(size)), np.intc)
    # Just below a power of two, the logarithm is rounded up to a whole number.
    exponent = guess + np.astype(np.ldexp(size, -guess) >= 1, np.intc)
    return np.ldexp(x, -exponent), exponent


@implements("np.matvec")
def matvec(x1: Value, x2: Value) -> Value:
    return np.matmul(x1, x2) if x2.ndim == 1 else np.matmul(x1, x2[..., None])[..., 0]


@implements("np.vecmat")
def vecmat(x1: Value, x2: Value) -> Value:
    row = np.conj(x1) if np.iscomplexobj(x1) else x1
    return np.matmul(row, x2) if x1.ndim == 1 else np.matmul(row[..., None, :], x2)[..., 0, :]


@implements("cmath.rect")
def rect(r: Value, phi: Value) -> Value:
    return complex(r * np.cos(float(phi)), r * np.sin(float(phi)))

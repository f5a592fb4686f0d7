"""The discrete Fourier transform along one axis."""

import math

import numpy as np

from pybench.runners.compiler.library.axes import along, inexact
from pybench.runners.compiler.library.registry import Value, implements


def roots_of_unity(n: Value, sign: Value) -> Value:
    roots = np.empty(n, np.complex128)
    for k in range(n):
        roots[k] = complex(math.cos(2 * np.pi * k / n), sign * math.sin(2 * np.pi * k / n))
    return roots


def smallest_factor(n: Value) -> Value:
    factor = 2
    while n % factor != 0:
        factor += 1
    return factor


def by_factors(rows: Value, sign: Value) -> Value:
    """Stockham's algorithm: one pass for each prime factor of the length, and no reordering."""
    n = rows.shape[1]
    roots, out = roots_of_unity(n, sign), np.empty_like(rows)
    x, y = np.empty(n, np.complex128), np.empty(n, np.complex128)
    for row in range(len(rows)):
        for k in range(n):
            x[k] = rows[row, k]
        done = 1
        while done < n:
            radix = smallest_factor(n // done)
            combine(x, y, roots, radix, done)
            x, y, done = y, x, done * radix
        for k in range(n):
            out[row, k] = x[k]
    return out


def combine(x: Value, y: Value, roots: Value, radix: Value, stride: Value) -> None:
    n = len(x)
    gap = n // radix
    for base in range(0, gap, stride):
        if radix == 2:
            twiddle = roots[base]
            for q in range(base, base + stride):
                y[base + q] = x[q] + x[q + gap]
                y[base + q + stride] = (x[q] - x[q + gap]) * twiddle
            continue
        for k in range(radix):
            for q in range(stride):
                total = x[base + q]
                for j in range(1, radix):
                    total += x[base + q + j * gap] * roots[j * k % radix * gap]
                y[radix * base + k * stride + q] = total * roots[base * k]


def by_convolution(rows: Value, sign: Value) -> Value:
    """Bluestein's algorithm, which keeps a length with a large prime factor at n log n."""
    n, padded = rows.shape[1], 1
    while padded < 2 * n:
        padded *= 2
    roots = roots_of_unity(2 * n, sign)
    signal, response = np.zeros((len(rows), padded), np.complex128), np.zeros((1, padded), np.complex128)
    for k in range(n):
        response[0, k] = response[0, -k] = np.conj(roots[k * k % (2 * n)])
        for row in range(len(rows)):
            signal[row, k] = rows[row, k] * roots[k * k % (2 * n)]
    product = by_factors(by_factors(signal, -1) * by_factors(response, -1), 1)
    return product[:, :n] * np.conj(response[0, :n]) / padded


def transform_rows(rows: Value, sign: Value) -> Value:
    rest = rows.shape[1]
    while rest > 1 and smallest_factor(rest) <= 32:
        rest //= smallest_factor(rest)
    return by_factors(rows, sign) if rest == 1 else np.ascontiguousarray(by_convolution(rows, sign))


def resized(a: Value, n: Value, axis: Value) -> Value:
    if n is None:
        return a
    k, kept = axis % a.ndim, min(n, a.shape[axis])
    out = np.zeros((*a.shape[:k], n, *a.shape[k + 1 :]), a.dtype)
    out[(slice(None),) * k + (slice(kept),)] = along(a, k, slice(kept))
    return out


def transformed(a: Value, n: Value, axis: Value, norm: Value, sign: Value) -> Value:
    moved = np.swapaxes(resized(a, n, axis), axis, -1)
    length = moved.shape[-1]
    out = transform_rows(
        np.ascontiguousarray(moved, np.complex128).reshape(moved.size // length, length), sign
    )
    if norm == "ortho":
        out /= np.sqrt(length)
    elif (norm == "forward") == (sign < 0):
        out /= length
    return np.ascontiguousarray(
        np.swapaxes(out.reshape(moved.shape), axis, -1), np.result_type(inexact(a), 1j)
    )


@implements("np.fft.fft")
def fft(a: Value, n: Value = None, axis: Value = -1, norm: Value = None) -> Value:
    return transformed(a, n, axis, norm, -1)


@implements("np.fft.ifft")
def ifft(a: Value, n: Value = None, axis: Value = -1, norm: Value = None) -> Value:
    return transformed(a, n, axis, norm, 1)

"""Discrete Fourier transforms, which Numba lacks and Pythran has along one axis."""

import math

import numpy as np

from pybench.runners.adapters.source.library.registry import Native, Value, replaces
from pybench.runners.adapters.source.library.shapes import along
from pybench.runners.adapters.source.library.statistics import inexact

_LAST_AXIS = Native("a", "fc", layouts=["plain", "lazy"])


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


@replaces("np.fft.fft", pythran=_LAST_AXIS)
def fft(a: Value, n: Value = None, axis: Value = -1, norm: Value = None) -> Value:
    return transformed(a, n, axis, norm, -1)


@replaces("np.fft.ifft", pythran=_LAST_AXIS)
def ifft(a: Value, n: Value = None, axis: Value = -1, norm: Value = None) -> Value:
    return transformed(a, n, axis, norm, 1)


@replaces("np.fft.rfft", pythran=_LAST_AXIS)
def rfft(a: Value, n: Value = None, axis: Value = -1, norm: Value = None) -> Value:
    spectrum = transformed(a, n, axis, norm, -1)
    return np.copy(along(spectrum, axis, slice(spectrum.shape[axis] // 2 + 1)))


@replaces("np.fft.irfft")
def irfft(a: Value, n: Value = None, axis: Value = -1, norm: Value = None) -> Value:
    length = 2 * (a.shape[axis] - 1) if n is None else n
    # Each frequency but zero and the highest stands for its mirror image too.
    weights = np.full(length, 2, np.real(np.zeros(1, inexact(a))).dtype)
    weights[length // 2 + 1 :] = 0
    weights[0] = 1
    weights[length // 2] = 1 if length % 2 == 0 or length == 1 else 2
    doubled = resized(a, length, axis) * weights.reshape(
        [length if k == axis % a.ndim else 1 for k in range(a.ndim)]
    )
    return np.copy(transformed(doubled, None, axis, norm, 1).real)


def transform_axes(a: Value, s: Value, axes: Value) -> Value:
    return tuple(range(-(a.ndim if s is None else len(s)), 0)) if axes is None else tuple(axes)


@replaces("np.fft.fftn")
def fftn(a: Value, s: Value = None, axes: Value = None, norm: Value = None) -> Value:
    for at, axis in enumerate(transform_axes(a, s, axes)):
        a = transformed(a, None if s is None else s[at], axis, norm, -1)
    return a


@replaces("np.fft.ifftn")
def ifftn(a: Value, s: Value = None, axes: Value = None, norm: Value = None) -> Value:
    for at, axis in enumerate(transform_axes(a, s, axes)):
        a = transformed(a, None if s is None else s[at], axis, norm, 1)
    return a


@replaces("np.fft.rfftn")
def rfftn(a: Value, s: Value = None, axes: Value = None, norm: Value = None) -> Value:
    axes = transform_axes(a, s, axes)
    return fftn(
        rfft(a, None if s is None else s[-1], axes[-1], norm), None if s is None else s[:-1], axes[:-1], norm
    )


@replaces("np.fft.irfftn")
def irfftn(a: Value, s: Value = None, axes: Value = None, norm: Value = None) -> Value:
    axes = transform_axes(a, s, axes)
    return irfft(
        ifftn(a, None if s is None else s[:-1], axes[:-1], norm), None if s is None else s[-1], axes[-1], norm
    )


@replaces("np.fft.fft2")
def fft2(a: Value, s: Value = None, axes: Value = (-2, -1), norm: Value = None) -> Value:
    return fftn(a, s, axes, norm)


@replaces("np.fft.ifft2")
def ifft2(a: Value, s: Value = None, axes: Value = (-2, -1), norm: Value = None) -> Value:
    return ifftn(a, s, axes, norm)


@replaces("np.fft.rfft2")
def rfft2(a: Value, s: Value = None, axes: Value = (-2, -1), norm: Value = None) -> Value:
    return rfftn(a, s, axes, norm)


@replaces("np.fft.irfft2")
def irfft2(a: Value, s: Value = None, axes: Value = (-2, -1), norm: Value = None) -> Value:
    return irfftn(a, s, axes, norm)


@replaces("np.fft.fftfreq")
def fftfreq(n: Value, d: Value = 1.0) -> Value:
    return ((np.arange(n) + n // 2) % n - n // 2) * (1.0 / (n * d))


@replaces("np.fft.rfftfreq")
def rfftfreq(n: Value, d: Value = 1.0) -> Value:
    return np.arange(n // 2 + 1) * (1.0 / (n * d))


@replaces("np.fft.fftshift")
def fftshift(x: Value, axes: Value = None) -> Value:
    chosen = (axes,) if isinstance(axes, int) else transform_axes(x, None, axes)
    return np.roll(x, [x.shape[k] // 2 for k in chosen], chosen)


@replaces("np.fft.ifftshift")
def ifftshift(x: Value, axes: Value = None) -> Value:
    chosen = (axes,) if isinstance(axes, int) else transform_axes(x, None, axes)
    return np.roll(x, [-(x.shape[k] // 2) for k in chosen], chosen)

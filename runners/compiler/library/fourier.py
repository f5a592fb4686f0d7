"""All of np.fft but the transform along one axis, on which it is built."""

import numpy as np

from pybench.runners.compiler.library.axes import along, axes_of, inexact, whole_before, with_length
from pybench.runners.compiler.library.registry import Value, implements


@implements("np.fft.fftfreq")
def fftfreq(n: Value, d: Value = 1.0) -> Value:
    return np.where(np.arange(n) < (n + 1) // 2, np.arange(n), np.arange(n) - n) * (1.0 / (n * d))


@implements("np.fft.rfftfreq")
def rfftfreq(n: Value, d: Value = 1.0) -> Value:
    return np.arange(n // 2 + 1) * (1.0 / (n * d))


@implements("np.fft.fftshift")
def fftshift(x: Value, axes: Value = None) -> Value:
    return np.roll(x, [x.shape[k] // 2 for k in axes_of(x, axes)], axes_of(x, axes))


@implements("np.fft.ifftshift")
def ifftshift(x: Value, axes: Value = None) -> Value:
    return np.roll(x, [-(x.shape[k] // 2) for k in axes_of(x, axes)], axes_of(x, axes))


@implements("np.fft.rfft")
def rfft(a: Value, n: Value = None, axis: Value = -1, norm: Value = None) -> Value:
    spectrum = np.fft.fft(a, n, axis, norm)
    return np.ascontiguousarray(along(spectrum, axis, slice(spectrum.shape[axis] // 2 + 1)))


@implements("np.fft.irfft")
def irfft(a: Value, n: Value = None, axis: Value = -1, norm: Value = None) -> Value:
    length, at = 2 * (a.shape[axis] - 1) if n is None else n, whole_before(a, axis)
    half = min(length // 2 + 1, a.shape[axis])
    spectrum = np.zeros(with_length(a.shape, axis, length), np.result_type(inexact(a), 1j))
    # Each frequency but zero and the highest stands for its mirror image too.
    spectrum[(*at, slice(half))] = a[(*at, slice(half))]
    spectrum[(*at, slice(1, (length + 1) // 2))] *= 2.0
    return np.copy(np.fft.ifft(spectrum, None, axis, norm).real)


def _lengths_and_axes(a: Value, s: Value, axes: Value) -> Value:
    chosen = tuple(range(-(a.ndim if s is None else len(s)), 0)) if axes is None else tuple(axes)
    return tuple([(None if s is None else s[at], axis) for at, axis in enumerate(chosen)])


def _along_each(transform: Value, a: Value, steps: Value, norm: Value) -> Value:
    for length, axis in steps:
        a = transform(a, length, axis, norm)
    return a


@implements("np.fft.fftn")
def fftn(a: Value, s: Value = None, axes: Value = None, norm: Value = None) -> Value:
    return _along_each(np.fft.fft, a, _lengths_and_axes(a, s, axes)[::-1], norm)


@implements("np.fft.ifftn")
def ifftn(a: Value, s: Value = None, axes: Value = None, norm: Value = None) -> Value:
    return _along_each(np.fft.ifft, a, _lengths_and_axes(a, s, axes)[::-1], norm)


@implements("np.fft.rfftn")
def rfftn(a: Value, s: Value = None, axes: Value = None, norm: Value = None) -> Value:
    steps = _lengths_and_axes(a, s, axes)
    return _along_each(np.fft.fft, np.fft.rfft(a, steps[-1][0], steps[-1][1], norm), steps[:-1], norm)


@implements("np.fft.irfftn")
def irfftn(a: Value, s: Value = None, axes: Value = None, norm: Value = None) -> Value:
    steps = _lengths_and_axes(a, s, axes)
    return np.fft.irfft(_along_each(np.fft.ifft, a, steps[:-1], norm), steps[-1][0], steps[-1][1], norm)


@implements("np.fft.fft2")
def fft2(a: Value, s: Value = None, axes: Value = (-2, -1), norm: Value = None) -> Value:
    return fftn(a, s, axes, norm)


@implements("np.fft.ifft2")
def ifft2(a: Value, s: Value = None, axes: Value = (-2, -1), norm: Value = None) -> Value:
    return ifftn(a, s, axes, norm)


@implements("np.fft.rfft2")
def rfft2(a: Value, s: Value = None, axes: Value = (-2, -1), norm: Value = None) -> Value:
    return rfftn(a, s, axes, norm)


@implements("np.fft.irfft2")
def irfft2(a: Value, s: Value = None, axes: Value = (-2, -1), norm: Value = None) -> Value:
    return irfftn(a, s, axes, norm)

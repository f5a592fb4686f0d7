"""All of np.fft but the transform along one axis, on which it is built."""

from typing import Any

import numpy as np

from pybench.runners.adapters.dace.lowering.prelude.arranging import _as_tuple
from pybench.runners.adapters.dace.lowering.prelude.numerics import _cut


def fft_fftfreq(n: Any, d: Any = 1.0) -> Any:
    return np.where(np.arange(n) < (n + 1) // 2, np.arange(n), np.arange(n) - n) * (1.0 / (n * d))


def fft_rfftfreq(n: Any, d: Any = 1.0) -> Any:
    return np.arange(n // 2 + 1) * (1.0 / (n * d))


def _shifted(x: Any, axes: Any, sign: Any) -> Any:
    chosen = tuple(range(x.ndim)) if axes is None else _as_tuple(axes)
    return np.roll(x, [sign * (x.shape[axis] // 2) for axis in chosen], chosen)


def fft_fftshift(x: Any, axes: Any = None) -> Any:
    return _shifted(x, axes, 1)


def fft_ifftshift(x: Any, axes: Any = None) -> Any:
    return _shifted(x, axes, -1)


def fft_rfft(a: Any, n: Any = None, axis: Any = -1, norm: Any = None) -> Any:
    spectrum = np.fft.fft(a, n, axis, norm)
    return _cut(spectrum, axis, 0, spectrum.shape[axis] // 2 + 1)


def fft_irfft(a: Any, n: Any = None, axis: Any = -1, norm: Any = None) -> Any:
    given = np.moveaxis(a, axis, -1)
    length = 2 * (given.shape[-1] - 1) if n is None else n
    half = min(length // 2 + 1, given.shape[-1])
    mirrored = min(half, (length + 1) // 2)
    spectrum = np.zeros((*given.shape[:-1], length), np.result_type(given, 1j))
    spectrum[..., :half] = given[..., :half]
    spectrum[..., length - mirrored + 1 :] = np.conj(given[..., 1:mirrored][..., ::-1])
    return np.moveaxis(np.fft.ifft(spectrum, None, -1, norm).real, -1, axis)


def _transformed(transform: Any, last: Any, a: Any, s: Any, axes: Any, norm: Any) -> Any:
    """`last` is for the last axis. It comes first unless it gives real values."""
    chosen = tuple(range(-(a.ndim if s is None else len(s)), 0)) if axes is None else tuple(axes)
    lengths = (None,) * len(chosen) if s is None else tuple(s)
    if last is not np.fft.irfft:
        a = last(a, lengths[-1], chosen[-1], norm)
    for length, axis in zip(lengths[:-1], chosen[:-1], strict=True):
        a = transform(a, length, axis, norm)
    return last(a, lengths[-1], chosen[-1], norm) if last is np.fft.irfft else a


def fft_fftn(a: Any, s: Any = None, axes: Any = None, norm: Any = None) -> Any:
    return _transformed(np.fft.fft, np.fft.fft, a, s, axes, norm)


def fft_ifftn(a: Any, s: Any = None, axes: Any = None, norm: Any = None) -> Any:
    return _transformed(np.fft.ifft, np.fft.ifft, a, s, axes, norm)


def fft_rfftn(a: Any, s: Any = None, axes: Any = None, norm: Any = None) -> Any:
    return _transformed(np.fft.fft, np.fft.rfft, a, s, axes, norm)


def fft_irfftn(a: Any, s: Any = None, axes: Any = None, norm: Any = None) -> Any:
    return _transformed(np.fft.ifft, np.fft.irfft, a, s, axes, norm)


def fft_fft2(a: Any, s: Any = None, axes: Any = (-2, -1), norm: Any = None) -> Any:
    return fft_fftn(a, s, axes, norm)


def fft_ifft2(a: Any, s: Any = None, axes: Any = (-2, -1), norm: Any = None) -> Any:
    return fft_ifftn(a, s, axes, norm)


def fft_rfft2(a: Any, s: Any = None, axes: Any = (-2, -1), norm: Any = None) -> Any:
    return fft_rfftn(a, s, axes, norm)


def fft_irfft2(a: Any, s: Any = None, axes: Any = (-2, -1), norm: Any = None) -> Any:
    return fft_irfftn(a, s, axes, norm)

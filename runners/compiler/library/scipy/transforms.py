"""scipy.fft: NumPy's transforms under SciPy's names, and the cosine and sine transforms."""

import numpy as np

from pybench.runners.compiler.library import fourier
from pybench.runners.compiler.library.axes import as_tuple, inexact
from pybench.runners.compiler.library.fft import resized
from pybench.runners.compiler.library.registry import Value, implements

implements("scipy.fft.fftfreq")(fourier.fftfreq)
implements("scipy.fft.rfftfreq")(fourier.rfftfreq)
implements("scipy.fft.fftshift")(fourier.fftshift)
implements("scipy.fft.ifftshift")(fourier.ifftshift)


@implements("scipy.fft.fft")
def fft(x: Value, n: Value = None, axis: Value = -1, norm: Value = None, **hints: Value) -> Value:
    return np.fft.fft(np.asarray(x), n, axis, norm)


@implements("scipy.fft.ifft")
def ifft(x: Value, n: Value = None, axis: Value = -1, norm: Value = None, **hints: Value) -> Value:
    return np.fft.ifft(np.asarray(x), n, axis, norm)


@implements("scipy.fft.rfft")
def rfft(x: Value, n: Value = None, axis: Value = -1, norm: Value = None, **hints: Value) -> Value:
    return np.fft.rfft(np.asarray(x), n, axis, norm)


@implements("scipy.fft.irfft")
def irfft(x: Value, n: Value = None, axis: Value = -1, norm: Value = None, **hints: Value) -> Value:
    return np.fft.irfft(np.asarray(x), n, axis, norm)


@implements("scipy.fft.fft2")
def fft2(x: Value, s: Value = None, axes: Value = (-2, -1), norm: Value = None, **hints: Value) -> Value:
    return np.fft.fft2(x, s, axes, norm)


@implements("scipy.fft.fftn")
def fftn(x: Value, s: Value = None, axes: Value = None, norm: Value = None, **hints: Value) -> Value:
    return np.fft.fftn(x, s, _axes(x, s, axes), norm)


@implements("scipy.fft.ifft2")
def ifft2(x: Value, s: Value = None, axes: Value = (-2, -1), norm: Value = None, **hints: Value) -> Value:
    return np.fft.ifft2(x, s, axes, norm)


@implements("scipy.fft.ifftn")
def ifftn(x: Value, s: Value = None, axes: Value = None, norm: Value = None, **hints: Value) -> Value:
    return np.fft.ifftn(x, s, _axes(x, s, axes), norm)


@implements("scipy.fft.rfft2")
def rfft2(x: Value, s: Value = None, axes: Value = (-2, -1), norm: Value = None, **hints: Value) -> Value:
    return np.fft.rfft2(x, s, axes, norm)


@implements("scipy.fft.rfftn")
def rfftn(x: Value, s: Value = None, axes: Value = None, norm: Value = None, **hints: Value) -> Value:
    return np.fft.rfftn(x, s, _axes(x, s, axes), norm)


@implements("scipy.fft.irfft2")
def irfft2(x: Value, s: Value = None, axes: Value = (-2, -1), norm: Value = None, **hints: Value) -> Value:
    return np.fft.irfft2(x, s, axes, norm)


@implements("scipy.fft.irfftn")
def irfftn(x: Value, s: Value = None, axes: Value = None, norm: Value = None, **hints: Value) -> Value:
    return np.fft.irfftn(x, s, _axes(x, s, axes), norm)


def _axes(x: Value, s: Value, axes: Value) -> Value:
    return tuple(range(-(x.ndim if s is None else len(s)), 0)) if axes is None else as_tuple(axes)


@implements("scipy.fft.next_fast_len")
def next_fast_len(target: Value, real: Value = False) -> Value:
    length, rest = target - 1, 2
    while rest > 1:
        length += 1
        rest = length
        for factor in (2, 3, 5) if real else (2, 3, 5, 7, 11):
            while rest > 1 and rest % factor == 0:
                rest //= factor
    return length


def _trigonometric(
    x: Value, kind: Value, n: Value, axis: Value, norm: Value, is_sine: Value, back: Value
) -> Value:
    """Each type sums `x[j] * cos(pi * (k + a) * (j + b) / period)`, or the sine, with its own a and b."""
    if np.iscomplexobj(x):
        raise NotImplementedError("only real input can be compiled. Transform .real and .imag apart")
    rows = np.swapaxes(resized(np.asarray(x), n, axis), axis, -1)
    count, whole = rows.shape[-1], 1.0 if is_sine else 0.0
    period = count if kind != 1 else count + 1 if is_sine else count - 1
    a = 0.5 if kind in (2 if back else 3, 4) else whole
    b = 0.5 if kind in (3 if back else 2, 4) else whole
    places, turn = np.arange(count), -1j * np.pi / period
    before = _at_the_ends(places + b, period, np.sqrt(0.5) if norm == "ortho" else 0.5) * np.exp(
        turn * a * places
    )
    scale = np.sqrt(2 / period) if norm == "ortho" else 1 / period if (norm == "forward") != back else 2.0
    after = _at_the_ends(places + a, period, np.sqrt(0.5) if norm == "ortho" else 1.0) * scale
    sums = np.fft.fft(rows * before, 2 * period)[..., :count] * (after * np.exp(turn * b * (places + a)))
    return np.ascontiguousarray(np.swapaxes(-sums.imag if is_sine else sums.real, axis, -1), inexact(x))


def _at_the_ends(places: Value, period: Value, weight: Value) -> Value:
    return np.where((places == 0) | (places == period), weight, 1.0)


def _along_axes(transform: Value, x: Value, kind: Value, s: Value, axes: Value, norm: Value) -> Value:
    for at, axis in enumerate(_axes(x, s, axes)):
        x = transform(x, kind, None if s is None else s[at], axis, norm)
    return x


@implements("scipy.fft.dct")
def dct(x: Value, type: Value = 2, n: Value = None, axis: Value = -1, norm: Value = None) -> Value:
    return _trigonometric(x, type, n, axis, norm, False, False)


@implements("scipy.fft.dctn")
def dctn(x: Value, type: Value = 2, s: Value = None, axes: Value = None, norm: Value = None) -> Value:
    return _along_axes(dct, x, type, s, axes, norm)


@implements("scipy.fft.idct")
def idct(x: Value, type: Value = 2, n: Value = None, axis: Value = -1, norm: Value = None) -> Value:
    return _trigonometric(x, type, n, axis, norm, False, True)


@implements("scipy.fft.idctn")
def idctn(x: Value, type: Value = 2, s: Value = None, axes: Value = None, norm: Value = None) -> Value:
    return _along_axes(idct, x, type, s, axes, norm)


@implements("scipy.fft.dst")
def dst(x: Value, type: Value = 2, n: Value = None, axis: Value = -1, norm: Value = None) -> Value:
    return _trigonometric(x, type, n, axis, norm, True, False)


@implements("scipy.fft.dstn")
def dstn(x: Value, type: Value = 2, s: Value = None, axes: Value = None, norm: Value = None) -> Value:
    return _along_axes(dst, x, type, s, axes, norm)


@implements("scipy.fft.idst")
def idst(x: Value, type: Value = 2, n: Value = None, axis: Value = -1, norm: Value = None) -> Value:
    return _trigonometric(x, type, n, axis, norm, True, True)


@implements("scipy.fft.idstn")
def idstn(x: Value, type: Value = 2, s: Value = None, axes: Value = None, norm: Value = None) -> Value:
    return _along_axes(idst, x, type, s, axes, norm)

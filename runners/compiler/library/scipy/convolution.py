"""scipy.signal: convolutions in any number of dimensions, and recursive filters."""

import math

import numpy as np

from pybench.runners.compiler.library.axes import axes_of, inexact, spread
from pybench.runners.compiler.library.factorisations import subtract_multiple
from pybench.runners.compiler.library.registry import Value, implements
from pybench.runners.compiler.library.repeating import extended

BLOCK = 1024  # sums that stay in the nearest cache while every weight is applied
_MOST_DIRECT_WEIGHTS = 200  # beyond which three transforms cost less


def window_sums(a: Value, weights: Value, skips_zeros: Value) -> Value:
    """The weighted sum of each window that fits. In the flattened array, a weight is one shift."""
    shifts = np.zeros(weights.shape, np.int64)
    for k in axes_of(a, None):
        shifts += spread(np.arange(weights.shape[k]) * math.prod(a.shape[k + 1 :]), k, a.ndim)
    line, starts, factors = np.ravel(a), np.ravel(shifts), np.ravel(weights)
    sums, count = np.zeros(len(line), a.dtype), len(line) - starts[-1]
    for first in range(0, count, BLOCK):
        block = sums[first : min(first + BLOCK, count)]
        for j in range(len(factors)):
            if factors[j] != 0 or not skips_zeros:
                subtract_multiple(block, -factors[j], line[first + starts[j] :])
    fitting = [slice(n - m + 1) for n, m in zip(a.shape, weights.shape, strict=True)]
    return np.copy(sums.reshape(a.shape)[tuple(fitting)])


def _kept(n: Value, m: Value, mode: Value) -> Value:
    """The start and the length of the part of a full convolution that a mode keeps."""
    if mode == "valid":
        return min(n, m) - 1, max(n, m) - min(n, m) + 1
    return (0, n + m - 1) if mode == "full" else ((m - 1) // 2 if mode == "same" else m // 2, n)


def _margins(n: Value, m: Value, mode: Value) -> Value:
    start, count = _kept(n, m, mode)
    return m - 1 - start, count + start - n


def _direct(a: Value, kernel: Value, mode: Value, boundary: Value = "fill", fill: Value = 0) -> Value:
    dtype = np.result_type(a, kernel)
    wide = np.int64 if dtype.kind in "biu" else dtype
    widths = tuple([_margins(n, m, mode) for n, m in zip(a.shape, kernel.shape, strict=True)])
    beyond = {"fill": "constant", "wrap": "wrap", "symm": "symmetric"}[boundary]
    is_valid = mode == "valid"  # which has margins only where the kernel is the larger
    padded = extended(
        np.asarray(a, wide), widths, "constant" if is_valid else beyond, 0 if is_valid else fill
    )
    return np.asarray(window_sums(padded, np.copy(np.flip(np.asarray(kernel, wide))), False), dtype)


def _fast_length(n: Value) -> Value:
    """Less than an eighth of a power of two is added, so no factor passes 7."""
    unit = 1 << max(int(n).bit_length() - 3, 0)
    return (n + unit - 1) // unit * unit


@implements("scipy.signal.fftconvolve", "scipy.signal.oaconvolve")
def fftconvolve(in1: Value, in2: Value, mode: Value = "full", axes: Value = None) -> Value:
    a, b = np.asarray(in1, inexact(in1)), np.asarray(in2, inexact(in2))
    chosen = axes_of(a, axes)
    lengths = tuple([_fast_length(a.shape[k] + b.shape[k] - 1) for k in chosen])
    if np.iscomplexobj(a) or np.iscomplexobj(b):
        full: Value = np.fft.ifftn(
            np.fft.fftn(a, lengths, chosen) * np.fft.fftn(b, lengths, chosen), lengths, chosen
        )
    else:
        product = np.fft.rfftn(a, lengths, chosen) * np.fft.rfftn(b, lengths, chosen)
        full = np.fft.irfftn(product, lengths, chosen)
    parts = [
        _kept(a.shape[k], b.shape[k], mode) if k in chosen else _kept_across(a.shape[k], full.shape[k], mode)
        for k in axes_of(a, None)
    ]
    return np.copy(full[tuple([slice(start, start + count) for start, count in parts])])


def _kept_across(n: Value, broadcast: Value, mode: Value) -> Value:
    return ((broadcast - n) // 2, n) if mode == "same" else (0, broadcast)


@implements("scipy.signal.convolve")
def convolve(in1: Value, in2: Value, mode: Value = "full", method: Value = "auto") -> Value:
    a, b = np.asarray(in1), np.asarray(in2)
    if method == "direct" or np.result_type(a, b).kind in "biu":
        return _direct(a, b, mode)
    out = np.empty(
        [_kept(n, m, mode)[1] for n, m in zip(a.shape, b.shape, strict=True)], np.result_type(a, b)
    )
    if method == "fft" or min(b.size, out.size) > _MOST_DIRECT_WEIGHTS:
        out[...] = fftconvolve(a, b, mode)
    else:
        out[...] = _direct(a, b, mode)
    return out


def _mirrored(kernel: Value) -> Value:
    return np.copy(np.flip(np.conj(kernel) if np.iscomplexobj(kernel) else np.asarray(kernel)))


@implements("scipy.signal.correlate")
def correlate(in1: Value, in2: Value, mode: Value = "full", method: Value = "auto") -> Value:
    return convolve(in1, _mirrored(in2), mode, method)


@implements("scipy.signal.convolve2d")
def convolve2d(
    in1: Value, in2: Value, mode: Value = "full", boundary: Value = "fill", fillvalue: Value = 0
) -> Value:
    return _direct(np.asarray(in1), np.asarray(in2), mode, boundary, fillvalue)


@implements("scipy.signal.correlate2d")
def correlate2d(
    in1: Value, in2: Value, mode: Value = "full", boundary: Value = "fill", fillvalue: Value = 0
) -> Value:
    """An even kernel is centred one place later than in `correlate`."""
    return _direct(np.asarray(in1), _mirrored(in2), "later" if mode == "same" else mode, boundary, fillvalue)


def filtered(b: Value, a: Value, x: Value, delays: Value) -> Value:
    """Each row, by the transposed direct form. `delays` is as long as `b`, and ends in a zero."""
    out = np.empty_like(x)
    for row in range(len(x)):
        nearest = delays[row, 0]
        for t in range(x.shape[1]):
            given = x[row, t]
            out[row, t] = result = nearest + b[0] * given
            nearest = delays[row, 1] + b[1] * given - a[1] * result
            for k in range(2, len(b)):
                delays[row, k - 1] = delays[row, k] + b[k] * given - a[k] * result
        delays[row, 0] = nearest
    return out, delays


@implements("scipy.signal.lfilter")
def lfilter(b: Value, a: Value, x: Value, axis: Value = -1, zi: Value = None) -> Value:
    forward, back, moved = np.atleast_1d(b), np.atleast_1d(a), np.swapaxes(np.asarray(x), axis, -1)
    given = np.result_type(forward, back, moved, moved if zi is None else np.asarray(zi))
    dtype, order = given if given.kind in "fc" else np.float64, max(len(forward), len(back)) - 1
    taps = np.zeros((2, max(order, 1) + 1), dtype)
    taps[0, : len(forward)], taps[1, : len(back)] = forward / back[0], back / back[0]
    delays, count = np.zeros((*moved.shape[:-1], taps.shape[1]), dtype), math.prod(moved.shape[:-1])
    if zi is not None:
        delays[..., :order] = np.swapaxes(np.asarray(zi), axis, -1)
    rows = np.ascontiguousarray(moved, dtype).reshape(count, moved.shape[-1])
    y, final = filtered(taps[0], taps[1], rows, delays.reshape(count, taps.shape[1]))
    out = np.ascontiguousarray(np.swapaxes(y.reshape(moved.shape), axis, -1))
    if zi is None:
        return out
    return out, np.copy(np.swapaxes(final.reshape(delays.shape)[..., :order], axis, -1))


@implements("scipy.signal.sosfilt")
def sosfilt(sos: Value, x: Value, axis: Value = -1) -> Value:
    sections = np.asarray(sos)
    out = np.array(x, np.result_type(inexact(sections), np.asarray(x)))
    for k in range(len(sections)):
        out[...] = lfilter(sections[k, :3], sections[k, 3:], out, axis)
    return out

"""The linear filters of scipy.ndimage."""

import numpy as np

from pybench.runners.compiler.library.axes import axes_of, spread
from pybench.runners.compiler.library.registry import Value, implements
from pybench.runners.compiler.library.repeating import extended
from pybench.runners.compiler.library.scipy.convolution import window_sums

_ROUNDED = "SciPy cuts each sum to an integer, so its rounding decides. Convert the input to floats"


def _for_each(option: Value, axes: Value) -> Value:
    if isinstance(option, np.ndarray) and np.ndim(option) > 0:
        return tuple([option[k] for k in tuple(range(len(axes)))])
    return tuple(option) if isinstance(option, (tuple, list)) else (option,) * len(axes)


def padding_of(mode: Value) -> Value:
    """np.pad's name for it."""
    if mode in ("reflect", "grid-mirror"):
        return "symmetric"
    if mode in ("wrap", "grid-wrap"):
        return "wrap"
    return "reflect" if mode == "mirror" else "edge" if mode == "nearest" else "constant"


def _source(input: Value, output: Value, averages: Value = False) -> Value:
    """In the precision of the sums."""
    if output is not None and not isinstance(output, np.ndarray) and np.dtype(output).kind in "fc":
        return np.asarray(input, np.result_type(np.dtype(output), np.float64))
    if averages and np.asarray(input if output is None else output).dtype.kind not in "fc":
        raise NotImplementedError(_ROUNDED)
    return np.asarray(input, np.result_type(np.asarray(input), np.float64))


def _delivered(sums: Value, input: Value, output: Value) -> Value:
    if isinstance(output, np.ndarray):
        output[...] = _delivered(sums, output, None)
        return output
    dtype = np.asarray(input).dtype if output is None else np.dtype(output)
    return np.asarray(sums if dtype.kind in "fc" else sums.astype(np.int64), dtype)


def _correlated(
    a: Value, weights: Value, mode: Value, cval: Value, origins: Value, skips_zeros: Value
) -> Value:
    widths = [(m // 2 + shift, (m - 1) // 2 - shift) for m, shift in zip(weights.shape, origins, strict=True)]
    padded = extended(a, tuple(widths), padding_of(mode), cval)
    return window_sums(padded, np.ascontiguousarray(weights, a.dtype), skips_zeros)


def filtered_along(
    a: Value, weights: Value, axis: Value, mode: Value, cval: Value, origin: Value = 0
) -> Value:
    k = axis % a.ndim
    origins = tuple([origin if other == k else 0 for other in axes_of(a, None)])
    return _correlated(a, spread(np.asarray(weights), k, a.ndim), mode, cval, origins, False)


def _real(weights: Value) -> Value:
    if np.iscomplexobj(weights):
        raise NotImplementedError("only real weights can be compiled. Filter with .real and .imag apart")
    return np.asarray(weights, np.float64)


@implements("scipy.ndimage.correlate")
def correlate(
    input: Value,
    weights: Value,
    output: Value = None,
    mode: Value = "reflect",
    cval: Value = 0.0,
    origin: Value = 0,
) -> Value:
    a = _source(input, output)
    return _delivered(
        _correlated(a, _real(weights), mode, cval, _for_each(origin, a.shape), True), input, output
    )


@implements("scipy.ndimage.convolve")
def convolve(
    input: Value,
    weights: Value,
    output: Value = None,
    mode: Value = "reflect",
    cval: Value = 0.0,
    origin: Value = 0,
) -> Value:
    kernel = np.flip(_real(weights))
    origins = [
        m % 2 - 1 - shift for m, shift in zip(kernel.shape, _for_each(origin, kernel.shape), strict=True)
    ]
    return correlate(input, kernel, output, mode, cval, tuple(origins))


@implements("scipy.ndimage.correlate1d")
def correlate1d(
    input: Value,
    weights: Value,
    axis: Value = -1,
    output: Value = None,
    mode: Value = "reflect",
    cval: Value = 0.0,
    origin: Value = 0,
) -> Value:
    return _delivered(
        filtered_along(_source(input, output), _real(weights), axis, mode, cval, origin), input, output
    )


@implements("scipy.ndimage.convolve1d")
def convolve1d(
    input: Value,
    weights: Value,
    axis: Value = -1,
    output: Value = None,
    mode: Value = "reflect",
    cval: Value = 0.0,
    origin: Value = 0,
) -> Value:
    return correlate1d(input, _real(weights)[::-1], axis, output, mode, cval, len(weights) % 2 - 1 - origin)


def _bell(sigma: Value, order: Value, truncate: Value, radius: Value) -> Value:
    """A derivative of the bell is the bell times one of Hermite's polynomials."""
    reach = int(truncate * float(sigma) + 0.5) if radius is None else radius
    width = max(float(sigma), 1e-15)
    z = np.arange(-reach, reach + 1) / width
    this, last = np.exp(-0.5 * z * z), np.zeros(len(z))
    total = np.sum(this)
    for n in range(order):
        this, last = z * this - n * last, this
    return this / (total * width**order)


@implements("scipy.ndimage.gaussian_filter")
def gaussian_filter(
    input: Value,
    sigma: Value,
    order: Value = 0,
    output: Value = None,
    mode: Value = "reflect",
    cval: Value = 0.0,
    truncate: Value = 4.0,
    *,
    radius: Value = None,
    axes: Value = None,
) -> Value:
    a, chosen = _source(input, output, True), axes_of(input, axes)
    for at, axis in enumerate(chosen):
        width = _for_each(sigma, chosen)[at]
        derivative = _for_each(order, chosen)[at] * int(width > 1e-15)
        bell = _bell(width, derivative, truncate, _for_each(radius, chosen)[at])
        a = filtered_along(a, bell, axis, _for_each(mode, chosen)[at], cval)
    return _delivered(a, input, output)


@implements("scipy.ndimage.gaussian_filter1d")
def gaussian_filter1d(
    input: Value,
    sigma: Value,
    axis: Value = -1,
    order: Value = 0,
    output: Value = None,
    mode: Value = "reflect",
    cval: Value = 0.0,
    truncate: Value = 4.0,
    *,
    radius: Value = None,
) -> Value:
    return gaussian_filter(input, sigma, order, output, mode, cval, truncate, radius=radius, axes=axis)


@implements("scipy.ndimage.uniform_filter")
def uniform_filter(
    input: Value,
    size: Value = 3,
    output: Value = None,
    mode: Value = "reflect",
    cval: Value = 0.0,
    origin: Value = 0,
    *,
    axes: Value = None,
) -> Value:
    a, chosen = _source(input, output, True), axes_of(input, axes)
    for at, axis in enumerate(chosen):
        count = max(int(_for_each(size, chosen)[at]), 1)
        a = filtered_along(
            a,
            np.full(count, 1 / count),
            axis,
            _for_each(mode, chosen)[at],
            cval,
            _for_each(origin, chosen)[at],
        )
    return _delivered(a, input, output)


@implements("scipy.ndimage.uniform_filter1d")
def uniform_filter1d(
    input: Value,
    size: Value,
    axis: Value = -1,
    output: Value = None,
    mode: Value = "reflect",
    cval: Value = 0.0,
    origin: Value = 0,
) -> Value:
    return uniform_filter(input, size, output, mode, cval, origin, axes=axis)


@implements("scipy.ndimage.laplace")
def laplace(input: Value, output: Value = None, mode: Value = "reflect", cval: Value = 0.0) -> Value:
    a = _source(input, output)
    total = np.zeros(a.shape, a.dtype)
    for axis in axes_of(a, None):
        total += filtered_along(a, (1.0, -2.0, 1.0), axis, _for_each(mode, a.shape)[axis], cval)
    return _delivered(total, input, output)


@implements("scipy.ndimage.gaussian_laplace")
def gaussian_laplace(
    input: Value,
    sigma: Value,
    output: Value = None,
    mode: Value = "reflect",
    cval: Value = 0.0,
    *,
    truncate: Value = 4.0,
) -> Value:
    a = _source(input, output, True)
    total = np.zeros(a.shape, a.dtype)
    for axis in axes_of(a, None):
        orders = tuple([2 * int(k == axis) for k in axes_of(a, None)])
        total += gaussian_filter(a, sigma, orders, None, mode, cval, truncate)
    return _delivered(total, input, output)


@implements("scipy.ndimage.sobel")
def sobel(
    input: Value, axis: Value = -1, output: Value = None, mode: Value = "reflect", cval: Value = 0.0
) -> Value:
    a = _source(input, output)
    a = filtered_along(a, (-1.0, 0.0, 1.0), axis, _for_each(mode, a.shape)[axis], cval)
    for other in tuple([k for k in axes_of(a, None) if k != axis % a.ndim]):
        a = filtered_along(a, (1.0, 2.0, 1.0), other, _for_each(mode, a.shape)[other], cval)
    return _delivered(a, input, output)

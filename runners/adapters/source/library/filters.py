"""Padding and filtering as a few loops. The array forms need dozens of helpers, each slow to build."""

import math

import numpy as np

from pybench.runners.adapters.source.library.registry import overrides
from pybench.runners.compiler.library import repeating
from pybench.runners.compiler.library.factorisations import subtract_multiple
from pybench.runners.compiler.library.registry import Value
from pybench.runners.compiler.library.repeating import for_each_end, source_of
from pybench.runners.compiler.library.scipy import filters
from pybench.runners.compiler.library.scipy.convolution import BLOCK
from pybench.runners.compiler.library.scipy.filters import padding_of


def _fill_margins(flat: Value, layout: Value, mode: Value, low: Value, high: Value) -> None:
    """Along one axis of a flattened array, in which `inner` elements make one step."""
    before, n, after, inner = layout
    for first in range(0, len(flat), max((before + n + after) * inner, 1)):
        for place in range(before + after):
            j = place if place < before else place + n
            for k in range(first, first + inner):
                if mode == "constant":
                    flat[j * inner + k] = low if place < before else high
                else:
                    flat[j * inner + k] = flat[(before + source_of(j - before, n, mode)) * inner + k]


@overrides(repeating.extended)
def extended(array: Value, widths: Value, mode: Value, constants: Value) -> Value:
    """A corner is filled once for each axis, and rightly by the last."""
    axes = list(zip(array.shape, widths, strict=True))
    out = np.empty([before + n + after for n, (before, after) in axes], array.dtype)
    out[tuple([slice(before, before + n) for n, (before, _) in axes])] = array
    flat = out.reshape(out.size)
    for axis, (n, (before, after)) in enumerate(axes):
        low, high = for_each_end(constants, array.ndim)[axis]
        _fill_margins(flat, (before, n, after, math.prod(out.shape[axis + 1 :])), mode, low, high)
    return flat.reshape(out.shape)


def _filtered(flat: Value, taps: Value, layout: Value, mode: Value, cval: Value) -> Value:
    before, n, after, inner = layout
    out, padded = np.zeros(len(flat), flat.dtype), np.empty((before + n + after) * inner, flat.dtype)
    for start in range(0, len(flat), max(n * inner, 1)):
        given, middle = flat[start:], padded[before * inner :]
        for k in range(n * inner):
            middle[k] = given[k]
        _fill_margins(padded, layout, mode, cval, cval)
        for first in range(0, n * inner, BLOCK):
            block = out[start + first : start + min(first + BLOCK, n * inner)]
            for j in range(len(taps)):
                subtract_multiple(block, -taps[j], padded[first + j * inner :])
    return out


@overrides(filters.filtered_along)
def filtered_along(
    a: Value, weights: Value, axis: Value, mode: Value, cval: Value, origin: Value = 0
) -> Value:
    k, taps = axis % a.ndim, np.ascontiguousarray(weights, a.dtype)
    layout = (len(taps) // 2 + origin, a.shape[k], (len(taps) - 1) // 2 - origin, math.prod(a.shape[k + 1 :]))
    return _filtered(np.ravel(a), taps, layout, padding_of(mode), cval).reshape(a.shape)

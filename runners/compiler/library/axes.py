"""Helpers for axes and dtypes, which most definitions use."""

import math

import numpy as np

from pybench.runners.compiler.library.registry import Value


def as_tuple(value: Value) -> Value:
    return tuple(value) if isinstance(value, (tuple, list)) else (value,)


def axes_of(a: Value, axis: Value) -> Value:
    return tuple(range(np.ndim(a))) if axis is None else tuple([k % np.ndim(a) for k in as_tuple(axis)])


def count_along(a: Value, axis: Value) -> Value:
    return math.prod([np.shape(a)[k] for k in axes_of(a, axis)])


def whole_before(a: Value, axis: Value) -> Value:
    """The start of an index, whose next part is for `axis`."""
    return (slice(None),) * (axis % a.ndim)


def along(a: Value, axis: Value, part: Value) -> Value:
    return a[(*whole_before(a, axis), part)]


def spread(vector: Value, axis: Value, ndim: Value) -> Value:
    """The vector along one of `ndim` axes, to be broadcast along the others."""
    return vector[(None,) * axis + (slice(None),) + (None,) * (ndim - axis - 1)]


def around_axis(a: Value, axis: Value) -> Value:
    """As three axes: those before `axis`, itself, and those after it."""
    k = axis % a.ndim
    return a.reshape(math.prod(a.shape[:k]), a.shape[k], math.prod(a.shape[k + 1 :]))


def with_length(shape: Value, axis: Value, length: Value) -> Value:
    k = axis % len(shape)
    return (*shape[:k], length, *shape[k + 1 :])


def as_stack(a: Value) -> Value:
    return a.reshape(math.prod(a.shape[:-2]), a.shape[-2], a.shape[-1])


def inexact(a: Value) -> Value:
    """The dtype in which NumPy divides."""
    return np.asarray(a).dtype if np.asarray(a).dtype.kind in "fc" else np.float64


def squared_modulus(x: Value) -> Value:
    return np.square(x.real) + np.square(x.imag) if np.iscomplexobj(x) else np.square(x)

"""The attributes and methods of arrays, and those of NumPy's functions that only stand for others.

A back end turns to these where it has no rule of its own.
"""

import ast
import math
from collections.abc import Callable
from functools import partial

import numpy as np

from pybench.runners.compiler.interpreter.frames import Bound, Value
from pybench.runners.compiler.interpreter.operations import Index, Operations
from pybench.runners.compiler.library import lookup, mapping
from pybench.runners.compiler.trees import leaves_of, map_leaves

INDEX_TRICKS = {id(getattr(np, name)): f"np.{name}" for name in ("mgrid", "ogrid", "r_", "c_")}
"""The library's name for each object whose subscript is really a call."""

_PROPERTIES: dict[str, Callable[..., Value]] = {
    "T": np.transpose,
    "mT": np.matrix_transpose,
    **{name: getattr(np, name) for name in ("shape", "ndim", "size", "real", "imag")},
}
_LEFT_TO_BACK_ENDS = ("tolist", "view", "bit_length")


def attribute(it: Operations, owner: Value, name: str) -> Value:
    """Of an array or a number. None if it cannot be compiled."""
    dtype = np.asarray(it.example(owner)).dtype
    if name in _PROPERTIES:
        return it.apply(_PROPERTIES[name], owner)
    if name in ("dtype", "itemsize"):
        return dtype if name == "dtype" else dtype.itemsize
    if name == "nbytes":
        return it.operate(ast.Mult, it.apply(np.size, owner), dtype.itemsize)
    if draw := lookup.generator_method(name):
        return Bound(draw, (owner,))
    method = getattr(np.ndarray, name, None) or getattr(int, name, None)
    if method in RULES or name in _LEFT_TO_BACK_ENDS:
        return Bound(method, (owner,))
    return Bound(getattr(np, name), (owner,)) if method and name != "resize" and hasattr(np, name) else None


def with_out(it: Operations, function: Value, args: list[Value], keywords: dict[str, Value]) -> Value:
    """A call with `out=`, as the same call without it and an assignment."""
    rest = dict(keywords)
    out, where = it.held(rest.pop("out")), rest.pop("where", True) if isinstance(function, np.ufunc) else True
    result = it.call(function, args, rest)
    if out is None:
        return result
    for target, value in zip(leaves_of(out), leaves_of(result), strict=True):
        if where is not True:
            value = it.apply(np.where, where, it.apply(np.asarray, value, it.example(target).dtype), target)
        it.set_item(target, ..., value)
    return out[0] if isinstance(out, tuple) and len(out) == 1 else out


def _asked(question: Callable[..., Value], it: Operations, *values: Value) -> Value:
    """What only the dtypes and ranks of its arguments decide."""
    return question(*map_leaves(it.example, values))


def _size(it: Operations, a: Value, axis: Value = None) -> Value:
    shape = it.apply(np.shape, a)
    return it.apply(math.prod, shape) if axis is None else shape[axis]


def _ndindex(it: Operations, *shape: Value) -> Value:
    lengths = leaves_of(shape)
    walk = it.iterate(it.apply(range, it.apply(math.prod, lengths)))
    assert not isinstance(walk, list)

    def index(position: Index) -> Value:
        rest, digits = walk.item(position), []
        for length in reversed(lengths):
            rest, digit = it.apply(divmod, rest, length)
            digits.append(it.python_number(digit))
        return tuple(reversed(digits))

    return it.counted(walk.count, index)


def _full(value: int, it: Operations, shape: Value, dtype: Value = None, order: Value = "C") -> Value:
    return it.apply(np.full, shape, value, float if dtype is None else dtype, order)


def _full_like(value: int, it: Operations, a: Value, *args: Value, **options: Value) -> Value:
    return it.apply(np.full_like, a, value, *args, **options)


def _with_tuple(function: Value, it: Operations, a: Value, *parts: Value, **options: Value) -> Value:
    """`a.reshape(2, 3)` is `np.reshape(a, (2, 3))`."""
    return it.apply(function, a, parts[0] if len(parts) == 1 else parts or None, **options)


def _in_place(function: Value, it: Operations, a: Value, *args: Value, **options: Value) -> None:
    it.set_item(a, ..., it.apply(function, a, *args, **options))


def _item(it: Operations, a: Value, *key: Value) -> Value:
    return it.python_number(it.item(a if len(key) > 1 else it.apply(np.ravel, a), key) if key else a)


_QUESTIONS = (np.ndim, np.result_type, np.iscomplexobj, np.isrealobj, np.isscalar, np.finfo, np.iinfo)

RULES: dict[Value, Callable[..., Value]] = {
    **{question: partial(_asked, question) for question in _QUESTIONS},
    np.size: _size,
    np.ndindex: _ndindex,
    np.zeros: partial(_full, 0),
    np.ones: partial(_full, 1),
    np.zeros_like: partial(_full_like, 0),
    np.ones_like: partial(_full_like, 1),
    np.vectorize: lambda it, pyfunc, otypes=None: Bound(mapping.vectorized, (pyfunc, otypes)),
    np.ndarray.reshape: partial(_with_tuple, np.reshape),
    np.ndarray.transpose: partial(_with_tuple, np.transpose),
    np.ndarray.flatten: lambda it, a, order="C": it.apply(np.copy, it.apply(np.ravel, a, order)),
    np.ndarray.copy: lambda it, a, order="C": (
        a if np.isscalar(it.example(a)) else it.apply(np.copy, a, order)
    ),
    np.ndarray.compress: lambda it, a, condition, axis=None: it.apply(np.compress, condition, a, axis),
    np.ndarray.fill: lambda it, a, value: it.set_item(a, ..., value),
    np.ndarray.sort: partial(_in_place, np.sort),
    np.ndarray.partition: partial(_in_place, np.partition),
    np.ndarray.item: _item,
    int.bit_count: lambda it, n: it.python_number(it.apply(np.bitwise_count, n)),
}
"""Each takes the back end's operations, then the function's own arguments."""

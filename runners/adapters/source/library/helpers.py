"""What the rules call, and Python's built-ins and array methods in forms that both compilers take."""

import numpy as np

from pybench.runners.adapters.source.library.registry import overrides, routine
from pybench.runners.compiler.library.axes import axes_of, inexact
from pybench.runners.compiler.library.elementwise import round_
from pybench.runners.compiler.library.mapping import best_by
from pybench.runners.compiler.library.reductions import reduced
from pybench.runners.compiler.library.registry import Value
from pybench.runners.compiler.library.selection import copyto, unravel_index
from pybench.runners.compiler.library.statistics import mean as shared_mean


def selected(a: Value, mask: Value) -> Value:
    values, chosen = a.ravel(), mask.ravel()
    # One spare element lets every value be written, which is quicker than a branch that cannot be predicted.
    out, count = np.empty(np.count_nonzero(chosen) + 1, a.dtype), 0
    for i in range(len(chosen)):
        out[count] = values[i]
        count += int(chosen[i])
    return np.ascontiguousarray(out[:count])


def store_selected(a: Value, mask: Value, values: Value, start: Value = 0) -> Value:
    """Returns the place in `values` at which the next row begins."""
    step = int(len(values) > 1)
    for i in range(len(a)):
        if a.ndim > 1:
            start = store_selected(a[i], mask[i], values, start)
        elif mask[i]:
            a[i] = values[start]
            start += step
    return start


def provided(value: Value, holds: Value) -> Value:
    """A check in a place where no statement can stand."""
    assert holds, "NumPy would raise here"
    return value


@routine
def added(total: Value, term: Value) -> Value:
    """A step of a sum that may be taken in any order, and so with vectors."""
    return total + term


@overrides("np.mean")
def mean(
    a: Value, axis: Value = None, dtype: Value = None, *, keepdims: Value = False, where: Value = None
) -> Value:
    """Its loops count the terms themselves, so that these need not be stored."""
    if where is not None or np.ndim(a) == 0 or np.dtype(dtype).kind not in "fc":
        return shared_mean(a, axis, dtype, keepdims=keepdims, where=where)
    return reduced(np.mean, a, axis, inexact(a) if dtype is None else dtype, keepdims)


@overrides("out=")
def stored(out: Value, value: Value, where: Value = None) -> Value:
    copyto(out, value, where=where)
    return out


def is_known_unit(length: Value) -> Value:
    """Calls of this are answered by the translator, from what it knows of the length."""
    return length == 1


@overrides("np.squeeze")
def squeeze(a: Value, axis: Value = None) -> Value:
    """Without an axis, only those known to have length 1 can go: a rank cannot depend on the sizes."""
    dropped = [k for k in range(a.ndim) if is_known_unit(a.shape[k])] if axis is None else axes_of(a, axis)
    if len(dropped) == 0:
        raise NotImplementedError("no axis is known to have length 1. Name the axis")
    return a[tuple([0 if k in dropped else slice(None) for k in range(a.ndim)])]


@overrides("ndarray.flatten")
def flatten(a: Value, order: Value = "C") -> Value:
    return np.copy(a if order == "C" else a.T).ravel()


@overrides("ndarray.item")
def item(a: Value, *args: Value) -> Value:
    if len(args) == 1 and np.ndim(args[0]) == 0:
        return item(a[unravel_index(args[0] % a.size, a.shape)])
    value, kind = a[(args[0] if len(args) == 1 else args) if args else (0,) * a.ndim], a.dtype.kind
    return (complex if kind == "c" else float if kind == "f" else bool if kind == "b" else int)(value)


@overrides("sum")
def builtin_sum(values: Value, start: Value = 0) -> Value:
    total = start
    for value in values:
        total = total + value
    return total


@overrides("max")
def builtin_max(values: Value, *, key: Value) -> Value:
    return best_by(list(values), key, True)


@overrides("min")
def builtin_min(values: Value, *, key: Value) -> Value:
    return best_by(list(values), key, False)


@overrides("any")
def builtin_any(values: Value) -> Value:
    return np.any(np.asarray(values))


@overrides("all")
def builtin_all(values: Value) -> Value:
    return np.all(np.asarray(values))


@overrides("round")
def builtin_round(number: Value, ndigits: Value = None) -> Value:
    return int(np.rint(number)) if ndigits is None else round_(number, ndigits)


@overrides("math.log")
def log_to_base(x: Value, base: Value) -> Value:
    return float(np.log(float(x)) / np.log(float(base)))

"""The built-in functions that the interpreter leaves to a back end, and the methods of lists and dicts."""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.elementwise import converted
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.ir import INDEX
from pybench.runners.adapters.dace.lowering.iteration import (
    counted_range,
    extend,
    iterate,
)
from pybench.runners.adapters.dace.lowering.library.table import lowers
from pybench.runners.adapters.dace.lowering.lists import FixedList, StoredList, fixed_dict
from pybench.runners.adapters.dace.lowering.memory import settle
from pybench.runners.adapters.dace.lowering.scalars import FLOAT, convert, fold, holding_type
from pybench.runners.adapters.dace.lowering.sizes import at_least, at_most, integer
from pybench.runners.adapters.dace.lowering.subscripts import get_item
from pybench.runners.adapters.dace.lowering.values import (
    Array,
    Counted,
    Scalar,
    Value,
    as_scalar,
    cast,
    constant,
    is_number,
    is_plain,
)
from pybench.runners.adapters.dace.lowering.views import broadcast_to
from pybench.runners.compiler.analyses.dtypes import PYTHON_TYPES
from pybench.runners.compiler.analyses.polynomial import ZERO, Poly


@lowers(range)
def _range(b: Builder, start: Value, stop: Value = None, step: Value = 1) -> Counted:
    return counted_range(b, 0, start, 1) if stop is None else counted_range(b, start, stop, step)


@lowers(len)
def _len(b: Builder, sized: Value) -> Value:
    if isinstance(sized, Array) and sized.ndim:
        return integer(b, sized.shape[0])
    items = iterate(b, sized)
    return len(items) if isinstance(items, list) else integer(b, at_least(b, items.count, ZERO))


@lowers(np.ndarray.item)
def _item(b: Builder, a: Value) -> Scalar:
    number = as_scalar(broadcast_to(b, a, ()) if isinstance(a, Array) else a)
    dtype = number.dtype if number.dtype == np.uint64 else np.dtype(PYTHON_TYPES[number.dtype.kind])
    return convert(number, dtype, weak=True)


@lowers(complex)
def _complex(b: Builder, real: Value, imag: Value = None) -> Scalar:
    if imag is None:
        return convert(_item(b, real), np.dtype(complex), weak=True)
    parts = [as_scalar(real), as_scalar(imag)]
    made = ir.call("complex", *(cast(part, FLOAT) for part in parts))
    return Scalar(made, np.dtype(complex), True, fold(complex, parts))


def _in_cxx(function: Callable[..., Any], takes: ir.DType, b: Builder, *args: Value) -> Scalar:
    """The headers have a function of its name, which gives the dtype that it takes."""
    numbers = [convert(as_scalar(arg), takes, weak=True) for arg in args]
    return Scalar(
        ir.call(function.__name__, *(x.expr for x in numbers)), takes, True, fold(function, numbers)
    )


for _function in (math.erf, math.erfc, math.gamma, math.lgamma):
    lowers(_function)(partial(_in_cxx, _function, FLOAT))
for _counting in (math.comb, math.factorial, int.bit_length):
    lowers(_counting)(partial(_in_cxx, _counting, INDEX))


def _extreme(is_max: bool, b: Builder, *args: Value) -> Value:
    """Of single numbers. The bounds that it finds keep checks out of loops."""
    items = args[0] if len(args) == 1 else args
    if not (isinstance(items, tuple | list) and items and all(map(is_number, items))):
        return NotImplemented
    return reduce(partial(_better, is_max, b), items)


def _better(is_max: bool, b: Builder, *pair: Value) -> Value:
    builtin, (first, second) = max if is_max else min, map(as_scalar, pair)
    if is_plain(pair):
        return builtin(pair)
    dtype, weak = holding_type(first, second)
    known = fold(builtin, [first, second])
    left, right = cast(first, dtype), cast(second, dtype)
    if known is None and isinstance(left, Poly) and isinstance(right, Poly):
        # The simpler of the two is the bound that later proofs use.
        varying, limit = (right, left) if b.facts.is_given(left) else (left, right)
        return Scalar((at_least if is_max else at_most)(b, varying, limit), dtype, weak)
    if known is not None and dtype.kind == "f":
        known = float(known) if weak else dtype.type(known)
    return Scalar(ir.call(f"builtin_{builtin.__name__}", left, right), dtype, weak, known)


lowers(max)(partial(_extreme, True))
lowers(min)(partial(_extreme, False))


@lowers(list.append)
def _append(b: Builder, items: Value, item: Value) -> None:
    if isinstance(items, StoredList):
        items.append(b, item)
    else:
        items.require_changeable(b, item)
        items.append(settle(b, item))


lowers(list.extend)(extend)
lowers(dict.copy)(fixed_dict)


@lowers(list.pop)
def _pop(b: Builder, items: Value, index: Value = -1) -> Value:
    if isinstance(items, FixedList):
        items.require_changeable(b)
        return items.pop(constant(index, "the index"))
    if not (isinstance(index, int) and index in (0, -1)):
        raise Inexpressible(
            "only the first or last item can be popped in a loop. Keep a mask of what is left"
        )
    item = get_item(b, items, index)
    item = settle(b, converted(item, item.dtype) if isinstance(item, Array) else item)
    (items.drop_last if index else items.drop_first)(b)
    return item


def _of_dict(name: str, b: Builder, mapping: Value, *args: Value) -> Value:
    found = getattr(mapping, name)(*constant(args[:1], "a key"), *args[1:])
    return found if name == "get" else tuple(found)


for _name in ("get", "items", "keys", "values"):
    lowers(getattr(dict, _name))(partial(_of_dict, _name))

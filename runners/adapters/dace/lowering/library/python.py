"""Python's built-in functions, and the methods of lists and dicts."""

import ast
import math
from dataclasses import replace
from functools import partial
from functools import reduce as fold_items

import numpy as np

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.branches import truth
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.elementwise import as_array, converted, elementwise, ufunc
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.ir import INDEX
from pybench.runners.adapters.dace.lowering.iteration import (
    as_item,
    counted_range,
    extend,
    items_of,
    iterate,
    stored_like,
)
from pybench.runners.adapters.dace.lowering.library.arithmetic import rounded
from pybench.runners.adapters.dace.lowering.library.reductions import reduce
from pybench.runners.adapters.dace.lowering.library.routines import sort
from pybench.runners.adapters.dace.lowering.library.table import lowers
from pybench.runners.adapters.dace.lowering.lists import FixedList, StoredList, fixed_dict, fixed_list
from pybench.runners.adapters.dace.lowering.memory import settle
from pybench.runners.adapters.dace.lowering.operators import operate
from pybench.runners.adapters.dace.lowering.scalars import FLOAT, apply_operator, convert, fold, holding_type
from pybench.runners.adapters.dace.lowering.sizes import as_shape, at_least, at_most, integer
from pybench.runners.adapters.dace.lowering.subscripts import get_item
from pybench.runners.adapters.dace.lowering.values import (
    Array,
    Counted,
    Flat,
    Scalar,
    Value,
    as_scalar,
    cast,
    constant,
    is_plain,
)
from pybench.runners.adapters.dace.lowering.views import broadcast_to
from pybench.runners.compiler.analyses.polynomial import ZERO, Poly, product


@lowers(range)
def _range(b: Builder, start: Value, stop: Value = None, step: Value = 1) -> Counted:
    return counted_range(b, 0, start, 1) if stop is None else counted_range(b, start, stop, step)


@lowers(len)
def _len(b: Builder, sized: Value) -> Value:
    if isinstance(sized, Array) and sized.ndim:
        return integer(b, sized.shape[0])
    items = iterate(b, sized)
    return len(items) if isinstance(items, list) else integer(b, at_least(b, items.count, ZERO))


@lowers(np.ndindex)
def _ndindex(b: Builder, *extents: Value) -> Counted:
    shape = as_shape(b, extents[0] if len(extents) == 1 else extents)

    def index(k: Poly) -> Value:
        steps = zip(shape, ir.dense_strides(shape), strict=True)
        digits = [(ir.call("remainder", ir.call("floor_divide", k, step), n), n) for n, step in steps]
        return tuple(integer(b, b.hold_index(digit, ZERO, n - 1)) for digit, n in digits)

    return Counted(product(shape), index)


@lowers(list, list.copy)
def _list(b: Builder, iterable: Value = ()) -> Value:
    if isinstance(iterable, StoredList):
        return stored_like(b, iterable, iterable)
    return fixed_list(b, [settle(b, item) for item in items_of(b, iterable)])


@lowers(np.ndarray.tolist)
def _tolist(b: Builder, a: Value) -> Value:
    """An iterable, of which the call makes a list."""
    if not isinstance(a, Array) or a.ndim != 1:
        raise Inexpressible("tolist is lowered for one dimension only. Index the array itself")
    items = iterate(b, a)
    assert isinstance(items, Counted)
    return Counted(items.count, lambda k: _item(b, items.item(k)))


@lowers(dict.copy)
def _dict_copy(b: Builder, mapping: Value) -> Value:
    return fixed_dict(b, mapping)


@lowers(isinstance)
def _isinstance(b: Builder, value: Value, kinds: Value) -> bool:
    if isinstance(value, Scalar):
        number = value.dtype.type(0)
        value = number.item() if value.weak else number
    return isinstance(np.empty(0) if isinstance(value, Array) else value, kinds)


def _python_number(dtype: ir.DType, b: Builder, value: Value) -> Scalar:
    number = as_scalar(broadcast_to(b, value, ()) if isinstance(value, Array) else value)
    keeps_sign = dtype == INDEX and number.dtype == np.uint64
    return convert(number, number.dtype if keeps_sign else dtype, weak=True)


lowers(int)(partial(_python_number, INDEX))
lowers(float)(partial(_python_number, FLOAT))


@lowers(np.ndarray.item)
def _item(b: Builder, a: Value, *index: Value) -> Scalar:
    if index:
        a = get_item(b, Flat(a), index[0]) if len(index) == 1 else get_item(b, a, index)
    dtype = {"b": ir.BOOL, "i": INDEX, "u": INDEX, "f": FLOAT, "c": np.dtype(complex)}[
        as_array(b, a).dtype.kind
    ]
    return _python_number(dtype, b, a)


@lowers(bool)
def _bool(b: Builder, value: Value) -> Value:
    return truth(b, value)


@lowers(complex)
def _complex(b: Builder, real: Value, imag: Value = None) -> Scalar:
    if imag is None:
        return _python_number(np.dtype(complex), b, real)
    parts = [as_scalar(real), as_scalar(imag)]
    return Scalar(
        ir.call("complex", *(cast(x, FLOAT) for x in parts)), np.dtype(complex), True, fold(complex, parts)
    )


@lowers(abs)
def _abs(b: Builder, x: Value) -> Value:
    return elementwise(b, partial(apply_operator, b, np.absolute, abs), x)


@lowers(round)
def _round(b: Builder, number: Value, ndigits: Value = None) -> Value:
    result = rounded(b, number, ndigits or 0)
    return (
        _python_number(INDEX, b, result) if ndigits is None else replace(result, weak=as_scalar(number).weak)
    )


@lowers(pow)
def _pow(b: Builder, base: Value, exp: Value) -> Value:
    return operate(b, ast.Pow, base, exp)


@lowers(int.bit_length)
def _bit_length(b: Builder, value: Value) -> Scalar:
    number = as_scalar(value)
    return Scalar(
        ir.call("bit_length", cast(number, INDEX)), INDEX, True, fold(lambda n: int(n).bit_length(), [number])
    )


@lowers(int.bit_count)
def _bit_count(b: Builder, value: Value) -> Scalar:
    return _python_number(INDEX, b, ufunc(b, np.bitwise_count, value))


def _reduced(b: Builder, function: np.ufunc, iterable: Value) -> Value:
    if isinstance(iterable, StoredList) and iterable.item.fields:
        raise Inexpressible(
            "tuples in a list that a loop fills cannot be compared. Keep a list for each part"
        )
    result = reduce(
        function,
        b,
        iterable.array if isinstance(iterable, Flat) else iterable,
        None if isinstance(iterable, Flat) else 0,
    )
    return as_item(iterable.item, result) if isinstance(iterable, StoredList) else result


def _extreme(is_max: bool, b: Builder, *args: Value) -> Value:
    if len(args) == 1 and not isinstance(args[0], tuple | list):
        return _reduced(b, np.maximum if is_max else np.minimum, args[0])
    return fold_items(partial(_better, is_max, b), args[0] if len(args) == 1 else args)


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


def _total(
    kind: type[ast.AST], function: np.ufunc, b: Builder, iterable: Value, start: Value = None
) -> Value:
    first = function.identity if start is None else start
    if isinstance(iterable, tuple | list):
        return fold_items(partial(operate, b, kind), iterable, first)
    total = _reduced(b, function, iterable)
    return total if start is None else operate(b, kind, first, total)


lowers(sum, math.fsum)(partial(_total, ast.Add, np.add))
lowers(math.prod)(partial(_total, ast.Mult, np.multiply))


def _quantifier(kind: type[ast.AST], function: np.ufunc, b: Builder, iterable: Value) -> Value:
    if isinstance(iterable, tuple | list):
        return _total(kind, function, b, [truth(b, item) for item in iterable])
    return truth(b, _reduced(b, function, iterable))


lowers(all)(partial(_quantifier, ast.BitAnd, np.logical_and))
lowers(any)(partial(_quantifier, ast.BitOr, np.logical_or))


@lowers(sorted)
def _sorted(b: Builder, iterable: Value) -> Value:
    if isinstance(iterable, StoredList) and iterable.item.shape:
        raise Inexpressible("only a list of numbers can be sorted. Use np.lexsort")
    return fixed_list(b, sorted(iterable)) if is_plain(iterable) else sort(b, iterable)


@lowers(list.append)
def _append(b: Builder, items: Value, item: Value) -> None:
    if isinstance(items, StoredList):
        items.append(b, item)
    else:
        items.require_changeable(b, item)
        items.append(settle(b, item))


@lowers(list.extend)
def _extend(b: Builder, items: Value, more: Value) -> None:
    extend(b, items, more)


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

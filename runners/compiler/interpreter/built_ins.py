"""Python's built-in functions, `math` and `cmath`, in terms of NumPy's.

A back end turns to these where it has no rule of its own, and some argument is computed.
"""

import ast
import cmath
import math
from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from pybench.runners.compiler.analyses.dtypes import ufunc_for
from pybench.runners.compiler.interpreter.frames import Value
from pybench.runners.compiler.interpreter.operations import Operations
from pybench.runners.compiler.library import mapping
from pybench.runners.compiler.passes.integer_checks import OUTGROWS

_PYTHON_NUMBERS = (bool, int, float, complex)


def _like(it: Operations, result: Value, *operands: Value) -> Value:
    """A Python number if they all are."""
    are_pythons = all(type(it.example(operand)) in _PYTHON_NUMBERS for operand in operands)
    return it.python_number(result) if are_pythons else result


def _is_integer(it: Operations, number: Value) -> bool:
    return np.asarray(it.example(number)).dtype.kind in "biu"


def _int(it: Operations, x: Value) -> Value:
    number = it.python_number(x)
    return number if type(it.example(number)) is int else it.python_number(it.apply(np.int64, number))


def _float(it: Operations, x: Value) -> Value:
    return it.python_number(it.apply(np.float64, x))


def _round(it: Operations, number: Value, ndigits: Value = None) -> Value:
    if ndigits is None:
        return _whole(np.rint, it, number)
    return _like(it, it.apply(np.round, number, ndigits), number)


def _whole(rounding: np.ufunc, it: Operations, x: Value) -> Value:
    return it.apply(int, x if _is_integer(it, x) else it.apply(rounding, x))


def _is_stored(it: Operations, iterable: Value) -> bool:
    """An array, or a list that is kept as one."""
    return not isinstance(iterable, list) and isinstance(it.example(iterable), np.ndarray | list)


def _reduced(it: Operations, ufunc: np.ufunc, items: Value, **options: Value) -> Value:
    example = it.example(items)
    if isinstance(example, list) and isinstance(example[0], tuple):
        raise it.refusal("tuples in a list that a loop fills cannot be compared. Keep a list for each part")
    return _like(it, it.apply(ufunc.reduce, it.apply(np.asarray, items), **options), example[0])


def _total(
    kind: type[ast.AST], ufunc: np.ufunc, it: Operations, iterable: Value, start: Value = None
) -> Value:
    first = ufunc.identity if start is None else start
    if not _is_stored(it, iterable):
        return reduce(partial(it.operate, kind), it.items_of(iterable), first)
    dtype = np.result_type(np.asarray(it.example(iterable)), 0)  # NumPy's own sum would widen it
    return it.operate(kind, first, _reduced(it, ufunc, iterable, dtype=dtype))


def _quantified(kind: type[ast.AST], ufunc: np.ufunc, it: Operations, iterable: Value) -> Value:
    if _is_stored(it, iterable):
        return it.truth(_reduced(it, ufunc, iterable))
    return reduce(partial(it.operate, kind), map(it.truth, it.items_of(iterable)), ufunc.identity)


def _extreme(
    ufunc: np.ufunc, it: Operations, *args: Value, key: Value = None, default: Value = None
) -> Value:
    items = args[0] if len(args) == 1 else args
    if default is not None:
        has_any = it.truth(it.apply(len, items))
        return it.choose(has_any, lambda: _extreme(ufunc, it, items, key=key), lambda: default)
    if key is not None:
        return it.apply(mapping.best_by, items, key, ufunc is np.maximum)
    if _is_stored(it, items):
        return _reduced(it, ufunc, items)
    return reduce(partial(_better, ufunc, it), it.items_of(items))


def _better(ufunc: np.ufunc, it: Operations, best: Value, other: Value) -> Value:
    """Python keeps the first unless the other compares as better, which decides what a NaN does."""
    dtypes = {np.asarray(it.example(x)).dtype for x in (best, other) if not isinstance(x, tuple | list)}
    if len(dtypes) == 1 and dtypes.pop().kind in "biu":  # NumPy would not fit -1 into an unsigned type
        return _like(it, it.apply(ufunc, best, other), best, other)
    beats = it.truth(it.operate(ast.Gt if ufunc is np.maximum else ast.Lt, other, best))
    return it.choose(beats, lambda: other, lambda: best)


def _sorted(it: Operations, iterable: Value, *, key: Value = None, reverse: Value = False) -> Value:
    if (
        key is None
        and reverse is False
        and np.ndim(it.example(values := it.apply(np.asarray, iterable))) == 1
    ):
        return it.apply(list, it.apply(np.sort, values))
    return it.apply(list, it.apply(mapping.sorted_by, iterable, key, reverse))


def _by_ufunc(ufunc: np.ufunc, kind: type, it: Operations, *args: Value) -> Value:
    numbers = [it.apply(kind, arg) for arg in args]
    if ufunc is np.log and len(numbers) == 2:
        return it.operate(ast.Div, *(_by_ufunc(np.log, kind, it, number) for number in numbers))
    if ufunc.nin == 1:
        return it.python_number(it.apply(ufunc, *numbers))
    if len(numbers) == 1:  # hypot, gcd and lcm take any number of them
        return it.apply(abs, *numbers)
    return it.python_number(reduce(partial(it.apply, ufunc), numbers))


RULES: dict[Callable[..., Value], Callable[..., Value]] = {
    bool: lambda it, x: it.truth(x),
    int: _int,
    float: _float,
    abs: lambda it, x: _like(it, it.apply(np.absolute, x), x),
    pow: lambda it, base, exp: it.operate(ast.Pow, base, exp),
    round: _round,
    isinstance: lambda it, value, kinds: isinstance(it.example(value), kinds),
    sum: partial(_total, ast.Add, np.add),
    math.fsum: partial(_total, ast.Add, np.add),
    math.prod: partial(_total, ast.Mult, np.multiply),
    all: partial(_quantified, ast.BitAnd, np.logical_and),
    any: partial(_quantified, ast.BitOr, np.logical_or),
    max: partial(_extreme, np.maximum),
    min: partial(_extreme, np.minimum),
    sorted: _sorted,
    **{getattr(math, name): partial(_whole, getattr(np, name)) for name in ("floor", "ceil", "trunc")},
    **{
        function: partial(_by_ufunc, ufunc, int if function in (math.gcd, math.lcm) else kind)
        for module, kind in ((math, float), (cmath, complex))
        for name, function in vars(module).items()
        if callable(function) and not name.startswith("_") and (ufunc := ufunc_for(function))
    },
    cmath.phase: lambda it, z: it.apply(math.atan2, it.apply(np.imag, z), it.apply(np.real, z)),
}
"""Each takes the back end's operations, then the function's own arguments."""


def contains(it: Operations, container: Value, item: Value) -> Value:
    """`item in container`"""
    if _is_stored(it, container):
        return it.truth(it.apply(np.any, it.apply(np.equal, container, item)))
    return it.apply(any, [it.operate(ast.Eq, item, other) for other in it.items_of(container)])


def are_equal(it: Operations, left: Value, right: Value) -> Value:
    """`left == right`, for tuples or lists."""
    return len(left) == len(right) and it.apply(all, list(map(partial(it.operate, ast.Eq), left, right)))


def require_64_bits(it: Operations, kind: type[ast.AST], left: Value, right: Value) -> None:
    """Of an operation on two Python integers."""
    first, second = it.apply(float, left), it.apply(float, right)
    if kind is ast.LShift:
        kind, second = ast.Mult, it.operate(ast.Pow, 2.0, second)
    it.require(it.operate(ast.Lt, it.apply(abs, it.operate(kind, first, second)), 2.0**63), OUTGROWS)

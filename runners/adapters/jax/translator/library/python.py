"""Python's built-in functions, `math` and `cmath`."""

import ast
import cmath
import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import jax.numpy as jnp
import jax.scipy.special
import numpy as np
from jax import lax

from pybench.runners.adapters.jax.translator import affine, reductions
from pybench.runners.adapters.jax.translator.assumptions import assume
from pybench.runners.adapters.jax.translator.containers import (
    Counted,
    Table,
    are_numbers,
    counted,
    get,
    items_of,
    listed,
)
from pybench.runners.adapters.jax.translator.elementwise import combine, converted
from pybench.runners.adapters.jax.translator.geometry import packed_window_of
from pybench.runners.adapters.jax.translator.library.dispatch import call
from pybench.runners.adapters.jax.translator.library.mapping import mapped_over
from pybench.runners.adapters.jax.translator.library.registry import Rule, rule
from pybench.runners.adapters.jax.translator.storage import Dense
from pybench.runners.adapters.jax.translator.tracing import NeedsConstant, Untranslatable
from pybench.runners.adapters.jax.translator.ufuncs import apply_operator, apply_ufunc, weakened
from pybench.runners.adapters.jax.translator.values import (
    Array,
    Scalar,
    as_array,
    as_index,
    as_scalar,
    cast,
    common_dtype,
    data_of,
    dtype_of,
    from_index,
    is_traced,
    is_weak,
    origins_of,
    truth,
)
from pybench.runners.compiler.analyses.dtypes import PYTHON_TYPES
from pybench.runners.compiler.trees import leaves_of


def when_traced(*functions: Any) -> Callable[[Rule], Rule]:
    """Register a rule that leaves constant arguments to Python."""

    def register(implementation: Rule) -> Rule:
        def guarded(*args: Any, **keywords: Any) -> Any:
            is_needed = any(
                is_traced(leaf) or isinstance(leaf, Counted | partial) for leaf in leaves_of([args, keywords])
            )
            return implementation(*args, **keywords) if is_needed else NotImplemented

        rule(*functions)(guarded)
        return implementation

    return register


@when_traced(range)
def traced_range(*bounds: Any) -> Any:
    indices = [as_index(bound) for bound in bounds]
    start, stop, step = ([0, *indices, 1] if len(indices) == 1 else [*indices, 1])[:3]
    return Counted(affine.count_of(start, stop, step), lambda k: from_index(start + k * step))


@rule(np.ndindex)
def ndindex(*shape: Any) -> Counted:
    lengths = [as_index(length) for length in leaves_of(shape)]

    def item(position: affine.Index) -> tuple[Any, ...]:
        digits = []
        for length in reversed(lengths):
            digits.append(
                position % length
                if isinstance(position, int) and isinstance(length, int)
                else affine.remainder(position, length)
            )
            position = affine.floor_divide(position, length)
        return tuple(map(from_index, reversed(digits)))

    return Counted(math.prod(lengths), item)


@rule(len)
def length(value: Any) -> Any:
    return len(value) if isinstance(value, tuple | list) or not (walk := counted(value)) else walk.size()


rule(list)(lambda iterable=(): listed(iterable))
when_traced(bool)(truth)


def call_back(function: Any, *args: Any) -> Any:
    return call(function, list(args), {})


@rule(open, input)
def refuse_input_and_output(*args: Any, **keywords: Any) -> None:
    raise Untranslatable("compiled code cannot read. Move this out of the kernel")


@rule(isinstance)
def is_instance(value: Any, kinds: Any) -> bool:
    if isinstance(value, Scalar):
        value = PYTHON_TYPES[value.dtype.kind](0) if value.weak else value.dtype.type(0)
    return isinstance(
        np.empty(0) if isinstance(value, Array) else [] if isinstance(value, Table) else value, kinds
    )


@when_traced(int)
def to_int(value: Any) -> Any:
    value = as_scalar(value)
    if dtype_of(value) == np.uint64:
        return weakened(value)
    return (
        from_index(as_index(value)) if dtype_of(value).kind in "biu" else weakened(converted(value, np.int64))
    )


@when_traced(float)
def to_float(value: Any) -> Any:
    return weakened(converted(as_scalar(value), float))


@when_traced(complex)
def to_complex(real: Any, imag: Any = None) -> Any:
    if imag is None:
        return weakened(converted(as_scalar(real), complex))
    return weakened(combine(lax.complex, [to_float(real), to_float(imag)]))


@when_traced(abs)
def absolute(value: Any) -> Any:
    result = apply_ufunc(np.absolute, value)
    return weakened(result) if is_weak(value) else result


@when_traced(round)
def rounded(number: Any, ndigits: int | None = None) -> Any:
    result = combine(lambda data: jnp.round(data, ndigits or 0), [number])
    return to_int(result) if ndigits is None else weakened(result) if is_weak(number) else result


def _extreme(ufunc: np.ufunc, *values: Any, key: Any = None, default: Any = None) -> Any:
    if default is not None:
        raise NeedsConstant(origins_of(values), "default= cannot be compiled. Test the length first")
    if key is not None:
        items = values[0] if len(values) == 1 else values
        return get(items, call_back(np.argmax if ufunc is np.maximum else np.argmin, _keys(items, key)))
    if len(values) == 1 and isinstance(values[0], Array | Table):
        return _reduced(ufunc, values[0])
    return reduce(partial(_better, ufunc), items_of(values[0]) if len(values) == 1 else values)


def _keys(items: Any, key: Any) -> Array:
    if not isinstance(items, Array | Table | range) and not (
        isinstance(items, tuple | list) and are_numbers(items)
    ):
        raise Untranslatable("key= can only order numbers or an array's rows. Use np.argsort or np.argmin")
    array = as_array(items)
    keys = mapped_over(key, [jnp.asarray(array.read(packed_window_of(array.shape)))], 1)
    if keys.ndim > 1:
        raise Untranslatable("a key must be one number. Use np.lexsort")
    return Array.of(Dense(keys), array.shape[:1])


def _better(ufunc: np.ufunc, best: Any, other: Any) -> Any:
    """Python keeps the first unless the other compares as better, which decides what a NaN does."""
    if isinstance(best, tuple | list):
        raise Untranslatable("tuples of traced values have no order. Compare the items")
    best, other = as_scalar(best), as_scalar(other)
    dtype, beats = common_dtype(best, other), jnp.greater if ufunc is np.maximum else jnp.less
    if dtype.kind in "biu" or not origins_of(best, other):
        result = apply_ufunc(ufunc, best, other)
    else:
        result = combine(lambda a, b: jnp.where(beats(b, a), cast(b, dtype), cast(a, dtype)), [best, other])
    return weakened(result) if is_weak(best) and is_weak(other) else result


def _reduced(ufunc: np.ufunc, items: Array | Table, dtype: Any = None) -> Any:
    result = reductions.reduce(ufunc, as_array(items), 0, dtype)
    return (
        weakened(result) if isinstance(items, Table) and getattr(items.shape.item, "weak", False) else result
    )


when_traced(max)(partial(_extreme, np.maximum))
when_traced(min)(partial(_extreme, np.minimum))


@when_traced(sum, math.fsum)
def summed(iterable: Any, start: Any = 0) -> Any:
    if isinstance(iterable, Array | Table):
        return apply_operator(ast.Add, start, _reduced(np.add, iterable, common_dtype(as_array(iterable), 0)))
    return reduce(partial(apply_operator, ast.Add), items_of(iterable), start)


@when_traced(math.prod)
def multiplied(iterable: Any, start: Any = 1) -> Any:
    return reduce(partial(apply_operator, ast.Mult), items_of(iterable), start)


def _logical(ufunc: np.ufunc, iterable: Any) -> Any:
    items = (
        iterable if isinstance(iterable, Array | Table) else as_array(list(map(truth, items_of(iterable))))
    )
    return weakened(_reduced(ufunc, items))


when_traced(all)(partial(_logical, np.logical_and))
when_traced(any)(partial(_logical, np.logical_or))


@when_traced(sorted)
def in_order(iterable: Any, key: Any = None, reverse: bool = False) -> Any:
    if key is not None:
        step = slice(None, None, -1 if reverse else 1)  # before and after, which keeps ties in their order
        order = call_back(np.argsort, get(_keys(iterable, key), step))
        return listed(get(get(get(as_array(iterable), step), order), step))
    ordered = call_back(np.sort, as_array(iterable))
    return listed(get(ordered, slice(None, None, -1)) if reverse else ordered)


def _mathematical(function: Any, dtype: type, *args: Any) -> Any:
    operands = [converted(as_scalar(arg), dtype) for arg in args]
    if function is np.log and len(operands) == 2:
        return weakened(apply_ufunc(np.divide, *(apply_ufunc(np.log, operand) for operand in operands)))
    if function is np.hypot:
        return weakened(reduce(partial(apply_ufunc, np.hypot), operands))
    return weakened(
        apply_ufunc(function, *operands) if isinstance(function, np.ufunc) else combine(function, operands)
    )


_SPECIAL = {
    "erf": jax.scipy.special.erf,
    "erfc": jax.scipy.special.erfc,
    "gamma": jax.scipy.special.gamma,
    "lgamma": jax.scipy.special.gammaln,
    "phase": jnp.angle,
}
_UNLIKE_NUMPY = {"remainder", "frexp", "ldexp", "modf", "nextafter"}

for _module, _dtype in ((math, float), (cmath, complex)):
    for _name in set(dir(_module)) - _UNLIKE_NUMPY:
        _twin = _SPECIAL.get(_name) or getattr(np, _name, None)
        if _name in _SPECIAL or isinstance(_twin, np.ufunc):
            when_traced(getattr(_module, _name))(partial(_mathematical, _twin, _dtype))
for _name in ("floor", "ceil", "trunc"):
    when_traced(getattr(math, _name))(
        partial(lambda f, x: to_int(apply_ufunc(f, as_scalar(x))), getattr(np, _name))
    )
when_traced(math.gcd)(partial(_mathematical, np.gcd, int))
when_traced(math.lcm)(partial(_mathematical, np.lcm, int))
when_traced(math.ldexp)(lambda x, i: weakened(apply_ufunc(np.ldexp, to_float(x), i)))


@when_traced(math.isqrt)
def integer_root(n: Any) -> Any:
    def root(value: Any) -> Any:
        guess = cast(jnp.sqrt(cast(value, float)), np.int64)
        return guess - (guess * guess > value)

    return weakened(combine(root, [to_int(n)]))


@when_traced(pow)
def power(base: Any, exp: Any, mod: Any = None) -> Any:
    if mod is None:
        return apply_operator(ast.Pow, base, exp)
    number, bits, modulus = (jnp.asarray(data_of(to_int(part)), np.int64) for part in (base, exp, mod))
    fits = (bits >= 0) & (abs(modulus) < math.isqrt(2**63))
    assume(fits, "pow needs an exponent of at least 0, and a modulus whose square fits in 64 bits")

    def by_one_bit(state: Any) -> Any:
        result, square, rest = state
        return jnp.where(rest & 1, result * square % modulus, result), square * square % modulus, rest >> 1

    result = lax.while_loop(lambda state: state[2] > 0, by_one_bit, (1 % modulus, number % modulus, bits))[0]
    return Scalar(result, True, origins_of(base, exp, mod))


@when_traced(math.factorial)
def factorial(n: Any) -> Any:
    largest = 20  # the last that fits in 64 bits
    assume(n.data <= largest, "a factorial needs more than 64 bits. Use math.gamma")
    return get([math.factorial(k) for k in range(largest + 1)], n)


@when_traced(math.isclose)
def is_close(a: Any, b: Any, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    def close(x: Any, y: Any, relative: Any, least: Any) -> Any:
        bound = jnp.maximum(relative * jnp.maximum(abs(x), abs(y)), least)
        return (x == y) | (jnp.isfinite(x - y) & (abs(x - y) <= bound))

    return weakened(combine(close, [a, b, rel_tol, abs_tol]))

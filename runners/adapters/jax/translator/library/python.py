"""What the shared interpreter leaves open of Python's built-in functions and `math`."""

import math
from functools import partial

import jax.scipy.special
import numpy as np
from jax import lax

from pybench.runners.adapters.jax.translator import affine, containers
from pybench.runners.adapters.jax.translator.assumptions import assume
from pybench.runners.adapters.jax.translator.containers import Counted, List, Table, counted, items_of, listed
from pybench.runners.adapters.jax.translator.elementwise import combine, converted
from pybench.runners.adapters.jax.translator.library.dispatch import call
from pybench.runners.adapters.jax.translator.library.registry import Rule, rule
from pybench.runners.adapters.jax.translator.library.shared import written_out
from pybench.runners.adapters.jax.translator.tracing import Untranslatable
from pybench.runners.adapters.jax.translator.ufuncs import apply_ufunc, weakened
from pybench.runners.adapters.jax.translator.values import (
    Scalar,
    as_array,
    as_index,
    as_scalar,
    data_of,
    from_index,
)
from pybench.runners.compiler.interpreter.frames import Value


@rule(range)
def traced_range(*bounds: Value) -> Counted:
    indices = [as_index(bound) for bound in bounds]
    start, stop, step = ([0, *indices, 1] if len(indices) == 1 else [*indices, 1])[:3]
    return Counted(affine.count_of(start, stop, step), lambda k: from_index(start + k * step))


@rule(len)
def length(value: Value) -> Value:
    return len(value) if isinstance(value, tuple | list) or not (walk := counted(value)) else walk.size()


rule(list)(listed)
rule(np.ndarray.tolist)(partial(listed, as_python_numbers=True))
rule(int.bit_length)(lambda n: weakened(combine(lambda data: 64 - lax.clz(abs(data)), [n])))


@rule(complex)
def to_complex(real: Value, imag: Value = None) -> Value:
    if imag is None:
        return weakened(converted(as_scalar(real), complex))
    return weakened(combine(lax.complex, [converted(as_scalar(part), float) for part in (real, imag)]))


def _special(twin: Rule, x: Value) -> Value:
    return weakened(combine(twin, [converted(as_scalar(x), float)]))


for _name, _twin in {"erf": "erf", "erfc": "erfc", "gamma": "gamma", "lgamma": "gammaln"}.items():
    rule(getattr(math, _name))(partial(_special, getattr(jax.scipy.special, _twin)))


@rule(pow)
def modular_power(base: Value, exp: Value, mod: Value) -> Value:
    fits = (data_of(exp) >= 0) & (abs(data_of(mod)) < math.isqrt(2**63))
    assume(fits, "pow needs an exponent of at least 0, and a modulus whose square fits in 64 bits")
    return written_out("pow", [base, exp, mod], {})


@rule(math.factorial)
def factorial(n: Scalar) -> Value:
    largest = 20  # the last that fits in 64 bits
    assume(n.data <= largest, "a factorial needs more than 64 bits. Use math.gamma")
    return containers.get([math.factorial(k) for k in range(largest + 1)], n)


@rule(list.append)
def append(items: List | Table, item: Value) -> None:
    items.append(item) if isinstance(items, Table) else containers.append(items, item)


@rule(list.extend)
def extend(items: List | Table, more: Value) -> None:
    for item in items_of(more):
        append(items, item)


@rule(list.pop)
def pop(items: List | Table, key: Value = -1) -> Value:
    return items.pop(key) if isinstance(items, Table) else containers.pop(items, key)


def _search(summary: Rule, items: List | Table, item: Value) -> Value:
    if (array := as_array(items)).ndim != 1:
        raise Untranslatable("only a list of numbers can be searched. Use an array")
    return weakened(call(summary, [apply_ufunc(np.equal, array, item)], {}))


rule(list.index)(partial(_search, np.argmax))
rule(list.count)(partial(_search, np.count_nonzero))

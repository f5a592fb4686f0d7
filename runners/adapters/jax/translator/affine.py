"""Traced integers as sums of symbols with known bounds.

This is how `A[i:i+3]` is known to have three elements, and `A[i]` never to meet `A[i-1]`.
"""

import math
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import jax.numpy as jnp
import numpy as np
from jax import lax

from pybench.runners.adapters.jax.translator.tracing import DATA, Origins, next_serial


@dataclass(eq=False)
class Symbol:
    value: Any
    origins: Origins
    lower: tuple["Index", ...] = ()
    upper: tuple["Index", ...] = ()
    """Inclusive bounds, in terms of older symbols."""
    serial: int = field(default_factory=next_serial)
    is_quotient: bool = False
    """It comes of dividing by a traced number, so that it is usually far below its bound."""

    def __post_init__(self) -> None:
        self.is_quotient |= any(map(has_quotient, self.lower + self.upper))

    @property
    def index(self) -> "Affine":
        return Affine(((self, 1),), 0)


@dataclass(frozen=True)
class Affine:
    """Never constant: arithmetic gives a plain int where the symbols cancel."""

    terms: tuple[tuple[Symbol, int], ...]
    constant: int

    def __add__(self, other: "Index") -> "Index":
        if isinstance(other, int):
            return Affine(self.terms, self.constant + other)
        factors = dict(self.terms)
        for symbol, factor in other.terms:
            factors[symbol] = factors.get(symbol, 0) + factor
        return _sum_of(factors, self.constant + other.constant)

    def __mul__(self, other: "Index") -> "Index":
        if isinstance(other, int):
            return _sum_of({symbol: factor * other for symbol, factor in self.terms}, self.constant * other)
        low, high = -math.inf, math.inf
        if lowest(self) >= 0 and lowest(other) >= 0:
            low, high = lowest(self) * lowest(other), highest(self) * highest(other)
        return _between(emit(self) * emit(other), index_origins(self, other), low, high)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> "Index":
        return self * -1

    def __sub__(self, other: "Index") -> "Index":
        return self + -other

    def __rsub__(self, other: int) -> "Index":
        return -self + other


Index: TypeAlias = int | Affine


def _sum_of(factors: dict[Symbol, int], constant: int) -> Index:
    terms = sorted((term for term in factors.items() if term[1]), key=lambda term: term[0].serial)
    return Affine(tuple(terms), constant) if terms else constant


def up_to(last: Index, value: Any, origins: Origins = DATA) -> Affine:
    """A traced integer that is known to lie between 0 and `last`."""
    return Symbol(value, origins, (0,), (last,)).index


def _between(value: Any, origins: Origins, low: float, high: float) -> Affine:
    return Symbol(value, origins, _finite(low), _finite(high)).index


def _finite(bound: float) -> tuple[int, ...]:
    return (int(bound),) if abs(bound) < 2**53 else ()


def emit(index: Index) -> Any:
    """The int64 that `index` stands for."""
    if isinstance(index, int):
        return np.int64(index)
    total = None
    for symbol, factor in index.terms:
        term = lax.convert_element_type(symbol.value, np.int64)
        term = term if factor == 1 else lax.mul(term, np.int64(factor))
        total = term if total is None else lax.add(total, term)
    assert total is not None
    return lax.add(total, np.int64(index.constant)) if index.constant else total


def terms_of(index: Index) -> dict[Symbol, int]:
    return {} if isinstance(index, int) else dict(index.terms)


def has_quotient(index: Index) -> bool:
    return any(symbol.is_quotient for symbol in terms_of(index))


def index_origins(*indices: Index) -> Origins:
    return frozenset().union(*(symbol.origins for index in indices for symbol in terms_of(index)))


def lowest(index: Index) -> float:
    """A lower bound, found by replacing each symbol, youngest first, by one of its own bounds."""
    if isinstance(index, int):
        return index
    symbol, factor = index.terms[-1]
    rest = index - symbol.index * factor
    bounds = symbol.lower if factor > 0 else symbol.upper
    return max((lowest(rest + bound * factor) for bound in bounds), default=-math.inf)


def highest(index: Index) -> float:
    return -lowest(-index)


def minimum(left: Index, right: Index) -> Index:
    if highest(left - right) <= 0:
        return left
    if lowest(left - right) >= 0:
        return right
    floor = _finite(min(lowest(left), lowest(right)))
    return Symbol(lax.min(emit(left), emit(right)), index_origins(left, right), floor, (left, right)).index


def maximum(left: Index, right: Index) -> Index:
    if lowest(left - right) >= 0:
        return left
    if highest(left - right) <= 0:
        return right
    ceiling = _finite(max(highest(left), highest(right)))
    return Symbol(lax.max(emit(left), emit(right)), index_origins(left, right), (left, right), ceiling).index


def floor_divide(left: Index, right: Index) -> Index:
    origins = index_origins(left, right)
    if not isinstance(right, int) or right <= 0:
        is_natural = lowest(left) >= 0 and lowest(right) >= 0
        lower, upper = ((0,), _finite(highest(left) // max(lowest(right), 1))) if is_natural else ((), ())
        value = jnp.where(emit(right) == 0, 0, emit(left) // emit(right))
        return Symbol(value, origins, lower, upper, is_quotient=True).index
    if isinstance(left, int):
        return left // right
    if all(factor % right == 0 for _, factor in left.terms):
        return _sum_of({symbol: factor // right for symbol, factor in left.terms}, left.constant // right)
    value = lax.div(emit(left), emit(right)) if lowest(left) >= 0 else emit(left) // emit(right)
    return _between(value, origins, lowest(left) // right, highest(left) // right)


def remainder(left: Index, right: Index) -> Index:
    value = jnp.remainder(emit(left), emit(right))
    bounds = ((0,), (right - 1,)) if lowest(right) > 0 else ()
    return Symbol(value, index_origins(left, right), *bounds).index


def from_the_end(index: Index, length: Index) -> Index:
    """Python's rule that a negative index counts from the end."""
    if lowest(index) >= 0:
        return index
    if highest(index) < 0:
        return index + length
    value = emit(index)
    return Symbol(lax.select(value < 0, value + emit(length), value), index_origins(index, length)).index


def count_of(start: Index, stop: Index, step: Index) -> Index:
    """`len(range(start, stop, step))`, except that it may be negative where the range is empty."""
    if isinstance(step, int):
        return floor_divide((stop - start) * (1 if step > 0 else -1) + abs(step) - 1, abs(step))
    if lowest(step) >= 0:
        return floor_divide(maximum(stop - start, 0) + maximum(step - 1, 0), step)
    return -floor_divide(start - stop, step)

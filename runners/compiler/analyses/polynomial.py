"""Integer polynomials in named variables: sizes, indices and loop bounds."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

Monomial: TypeAlias = tuple[str, ...]


@dataclass(frozen=True)
class Poly:
    terms: tuple[tuple[Monomial, int], ...]
    """Sorted, and without zero coefficients, so that equal polynomials compare equal."""

    @staticmethod
    def of(value: "Poly | int | str") -> "Poly":
        if isinstance(value, Poly):
            return value
        return _collect([((value,), 1) if isinstance(value, str) else ((), value)])

    @property
    def constant(self) -> int | None:
        return None if self.names else sum(coefficient for _, coefficient in self.terms)

    @property
    def names(self) -> set[str]:
        return {name for monomial, _ in self.terms for name in monomial}

    @property
    def degree(self) -> int:
        return max((len(monomial) for monomial, _ in self.terms), default=0)

    def __add__(self, other: "Poly | int") -> "Poly":
        return _collect([*self.terms, *Poly.of(other).terms])

    def __sub__(self, other: "Poly | int") -> "Poly":
        return self + -Poly.of(other)

    def __neg__(self) -> "Poly":
        return self * -1

    def __mul__(self, other: "Poly | int") -> "Poly":
        others = Poly.of(other).terms
        return _collect((tuple(sorted(m + n)), a * b) for m, a in self.terms for n, b in others)

    def substitute(self, values: Mapping[str, "Poly | int"]) -> "Poly":
        if not any(name in values for monomial, _ in self.terms for name in monomial):
            return self
        terms = (product(Poly.of(values.get(name, name)) for name in m) * c for m, c in self.terms)
        return sum(terms, ZERO)

    def divided_by(self, divisor: "Poly") -> "Poly | None":
        """The exact quotient by a single term, if there is one."""
        if len(divisor.terms) != 1:
            return None
        factors, scale = Counter(divisor.terms[0][0]), divisor.terms[0][1]
        if any(c % scale or factors - Counter(m) for m, c in self.terms):
            return None
        return _collect((tuple(sorted((Counter(m) - factors).elements())), c // scale) for m, c in self.terms)

    def slope(self, name: str) -> "Poly":
        """The derivative with respect to `name`."""
        held = [(list(m), c * m.count(name)) for m, c in self.terms if name in m]
        for factors, _ in held:
            factors.remove(name)
        return _collect((tuple(factors), c) for factors, c in held)

    def text(self, spell: Callable[[str], str] = str) -> str:
        parts = []
        for monomial, coefficient in sorted(self.terms, key=lambda term: (not term[0], term[1] < 0)):
            factors = [*([str(abs(coefficient))] if abs(coefficient) != 1 or not monomial else [])]
            parts.append(("- " if coefficient < 0 else "+ ") + " * ".join([*factors, *map(spell, monomial)]))
        return " ".join(parts).removeprefix("+ ") or "0"

    def __repr__(self) -> str:
        return self.text()


def product(factors: Iterable[Poly]) -> Poly:
    result = ONE
    for factor in factors:
        result = result * factor
    return result


def _collect(terms: Iterable[tuple[Monomial, int]]) -> Poly:
    sums: dict[Monomial, int] = {}
    for monomial, coefficient in terms:
        sums[monomial] = sums.get(monomial, 0) + coefficient
    return Poly(tuple(sorted(term for term in sums.items() if term[1])))


ZERO = Poly.of(0)
ONE = Poly.of(1)

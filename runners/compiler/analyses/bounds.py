"""What is known of the integers in a kernel, and what follows from it.

Symbols are the sizes and integers that a call is given. Proofs use their values in the arguments at
hand, and the lowered kernel holds their names only. Other arguments for which every proof goes the same
way lower to the same kernel, and so share its build.
"""

from pybench.runners.compiler.analyses.polynomial import Poly


class Facts:
    def __init__(self) -> None:
        self.symbols: dict[str, int] = {}
        self.clock = 0
        self._births: dict[str, int] = {}
        self._bounds: dict[str, tuple[Poly | None, Poly | None]] = {}
        self._derived: dict[object, Poly] = {}

    def new_name(self, prefix: str) -> str:
        self.clock += 1
        name = f"{prefix}{self.clock}"
        self._births[name] = self.clock
        return name

    def symbol(self, value: int, meaning: object) -> Poly:
        """A symbol that has `value` in this call. None is negative, since DaCe assumes as much."""
        if (meaning, value) not in self._derived:
            name = f"n{len(self.symbols)}"
            self.symbols[name] = abs(value)
            self._derived[meaning, value] = Poly.of(name) * (-1 if value < 0 else 1)
        return self._derived[meaning, value]

    def bound(self, name: str, lowest: Poly | None, highest: Poly | None) -> None:
        self._bounds[name] = (lowest, highest)

    def known(self, poly: Poly) -> int | None:
        return poly.substitute(self.symbols).constant

    def is_given(self, poly: Poly) -> bool:
        """It is fixed for the whole of a call."""
        return poly.names <= self.symbols.keys()

    def predates(self, poly: Poly, clock: int) -> bool:
        return all(self._births.get(name, 0) <= clock for name in poly.names)

    def equal(self, left: Poly, right: Poly | int) -> bool:
        return self.known(left - right) == 0

    def at_least(self, left: Poly, right: Poly | int) -> bool:
        """True only where it is proved."""
        lowest = self.lowest(left - right)
        return lowest is not None and (self.known(lowest) or 0) >= 0

    def differ(self, left: Poly, right: Poly) -> bool:
        return self.at_least(left, right + 1) or self.at_least(right, left + 1)

    def lowest(self, poly: Poly) -> Poly | None:
        """A lower bound in symbols alone. Younger names are bounded by older ones, so they go first."""
        while names := poly.names - self.symbols.keys():
            name = max(names, key=self._births.__getitem__)
            low, high = self._bounds.get(name, (None, None))
            slope = poly.slope(name)
            if self.known(slope) == 0:
                end: Poly | None = Poly.of(0)
            else:
                end = low if self.at_least(slope, 0) else high if self.at_least(-slope, 0) else None
            if end is None:
                return None
            poly = poly.substitute({name: end})
        return poly

    def highest(self, poly: Poly) -> Poly | None:
        lowest = self.lowest(-poly)
        return None if lowest is None else -lowest

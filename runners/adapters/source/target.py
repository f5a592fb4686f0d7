"""Which compiler a translation is for, and how far it may go."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Target:
    compiler: Literal["numba", "pythran"]
    parallel: bool = False
    thorough: bool = False
    """The compiler has refused the lighter translation, so every form that has a rewrite gets it."""

    @property
    def numba(self) -> bool:
        return self.compiler == "numba"

    @property
    def pythran(self) -> bool:
        return self.compiler == "pythran"

"""Compares a call's outputs with NumPy's: count, shape, dtype, then values."""

import inspect
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any

import numpy as np

from pybench.runners.adapter import Outputs
from pybench.runners.failures import Wrong
from pybench.runners.measure.arguments import Snapshot
from pybench.runners.measure.conditioning import Widening, is_hopeless, is_too_sensitive, widening_for
from pybench.runners.measure.outputs import Pair, leaves, paired
from pybench.runners.measure.perturbations import Perturbation, perturbations, time_limit
from pybench.runners.measure.tolerance import Mismatch, differs, mismatch, rtol_for_sums, typical_size

_TOO_SENSITIVE = (
    "nothing to check: rounding alone moves NumPy's own answer as much as this. Take fewer steps, "
    "a better conditioned problem or a wider dtype, or give the kernel an rtol and an atol"
)


class TooSensitive(Wrong):
    """The kernel is at fault, and not the framework."""


@dataclass(frozen=True)
class Reference:
    """The inputs, and what NumPy made of them."""

    function: Callable[..., Any]
    inputs: Snapshot
    names: tuple[str, ...]
    returned: Any
    changed: dict[int, Any]
    new_results: frozenset[int]
    """Which leaves of `returned` hold something, and are not the arguments themselves."""
    seconds: float
    rtol: float | None = None
    atol: float | None = None
    keywords: tuple[str, ...] = ()
    """As `Kernel.keywords`, for the processes that do not make the inputs."""
    _moves: dict[str, np.ndarray] = field(default_factory=dict, init=False)

    def check(self, outputs: Outputs) -> list[str]:
        """Raise `Wrong` unless `outputs` agree. Returns a note if a tolerance had to be widened."""
        if len(outputs.arguments) != len(self.names):
            raise Wrong(f"{len(outputs.arguments)} arguments came back, where there are {len(self.names)}")
        answer = list(self._answer_pairs(outputs))
        for pair in self._untouched_pairs(outputs):
            if found := mismatch(pair, self.rtol, self.atol):
                raise Wrong(str(found))
        mismatches = (mismatch(pair, self._rtol_of(pair), self.atol) for pair in answer)
        widenings = [self._widening(found) for found in mismatches if found]
        if widenings and sum(widening.is_noise for widening in widenings) == len(answer):
            raise TooSensitive(_TOO_SENSITIVE)
        return [str(max(widenings, key=lambda each: (each.is_notable, each.tolerance)))] if widenings else []

    def _answer_pairs(self, outputs: Outputs, same_dtype: bool = True) -> Iterator[Pair]:
        yield from paired("the result", self.returned, outputs.returned, same_dtype)
        for position, after in self.changed.items():
            yield from paired(
                f"argument {self.names[position]}", after, outputs.arguments[position], same_dtype
            )

    def _untouched_pairs(self, outputs: Outputs) -> Iterator[Pair]:
        for position, actual in enumerate(outputs.arguments):
            original = self.inputs.original(position)
            if position not in self.changed and isinstance(original, np.ndarray):
                yield from paired(f"argument {self.names[position]}", original, actual)

    def _rtol_of(self, pair: Pair) -> float | None:
        has_own = self.rtol is not None or self.atol is not None
        return self.rtol if has_own else rtol_for_sums(pair.expected.dtype, self._longest_sum)

    @cached_property
    def _longest_sum(self) -> int:
        """A guess: as many terms as the largest array has, or as an integer argument says."""
        counted = (leaf for leaf in self._data if isinstance(leaf, np.ndarray | np.integer | int))
        counts = (leaf.size if isinstance(leaf, np.ndarray) else abs(int(leaf)) for leaf in counted)
        return min(max(counts, default=0), sys.maxsize)

    @property
    def _data(self) -> Iterator[Any]:
        return leaves(
            [self.returned, *self.changed.values(), *map(self.inputs.original, range(len(self.names)))]
        )

    def _widening(self, found: Mismatch) -> Widening:
        """NumPy runs again only now, and only as often as it takes, so most checks pay nothing for this."""
        name = found.pair.name
        if found.pair.expected.dtype.kind not in "fc" or self.atol is not None or not self.is_steady:
            raise Wrong(str(found))
        while True:
            if name in self._moves:
                if widening := widening_for(found, self._moves[name], self._scale, self.rtol):
                    return widening
                if is_hopeless(found, self._scale):
                    break
            if not self._perturb_further():
                break
        if self.rtol is None and name in self._moves and is_too_sensitive(found, self._moves[name]):
            raise TooSensitive(f"{_TOO_SENSITIVE} ({found})")
        raise Wrong(str(found))

    @cached_property
    def is_steady(self) -> bool:
        """Whether NumPy gives this answer again. If not, what moves it is no rounding."""
        args = self.inputs.fresh()
        try:
            pairs = self._answer_pairs(Outputs(self.function(*args), args))
            return not any(differs(pair, self.rtol, self.atol) for pair in pairs)
        except Wrong:
            return False

    @cached_property
    def _scale(self) -> float:
        arrays = (
            np.asarray(leaf) for leaf in self._data if isinstance(leaf, np.ndarray | np.inexact | float)
        )
        return max((typical_size(array) for array in arrays if array.dtype.kind in "fc"), default=0.0)

    @cached_property
    def _untried(self) -> Iterator[tuple[Perturbation, ...]]:
        return perturbations(self.seconds)

    def _perturb_further(self) -> bool:
        if (opposites := next(self._untried, None)) is None:
            return False
        sides = [self._moves_under(perturbation) for perturbation in opposites]
        for name in set(sides[0]).intersection(*sides):
            move = reduce(np.minimum, (side[name] for side in sides))
            self._moves[name] = np.maximum(move, self._moves.get(name, 0))
        return True

    def _moves_under(self, perturbation: Perturbation) -> dict[str, np.ndarray]:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            try:
                args = perturbation.arguments(self.inputs.fresh())
                with perturbation.conditions(), time_limit(2 + 30 * self.seconds):
                    returned = self.function(*args)
                pairs = list(self._answer_pairs(Outputs(returned, args), same_dtype=False))
            except Exception:  # LAPACK has no long double, for one. Such a run says nothing of rounding.
                return {}
            return {
                name: np.nan_to_num(np.abs(moved - expected).astype(float).reshape(-1), posinf=0)
                for name, expected, moved in pairs
                if expected.dtype.kind in "fc"
            }


def run_reference(
    function: Callable[..., Any], inputs: Snapshot, rtol: float | None = None, atol: float | None = None
) -> Reference:
    args = inputs.fresh()
    start = time.perf_counter()
    returned = function(*args)
    seconds = time.perf_counter() - start
    changed = {position: args[position] for position in inputs.changed_in(args)}
    arrays = {id(arg) for arg in args if isinstance(arg, np.ndarray)}
    new = frozenset(i for i, leaf in enumerate(leaves(returned)) if np.size(leaf) and id(leaf) not in arrays)
    names = _argument_names(function, len(args))
    return Reference(function, inputs, names, returned, changed, new, seconds, rtol, atol)


def _argument_names(function: Callable[..., Any], count: int) -> tuple[str, ...]:
    try:
        names: Sequence[str] = list(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        names = ()
    return tuple(names[i] if i < len(names) else f"#{i + 1}" for i in range(count))

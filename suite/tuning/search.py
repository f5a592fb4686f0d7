"""Decides which candidate to try next, from the times so far. It measures nothing itself.

Each formulation is tried on each plain framework. Only those near the lead go on to their variants; options
are combined only where each helped alone; and fewer threads are tried only on the leader, if it uses several.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pybench.runners.failures import Status
from pybench.runners.registry import REFERENCE
from pybench.runners.worker.job import Variant
from pybench.suite.planning.plan import PlannedCase
from pybench.suite.records import ONE_CORE, Measurement

Tried = Mapping[PlannedCase, Measurement]

_REACH = 2.5  # what a variant may gain beyond using every thread
_HELPS = 1.1  # a smaller gain in one quick process is often noise
_NEAR = 1.25  # one quick process can be off by this much
_FINALISTS = 3


@dataclass(frozen=True)
class Search:
    candidates: Sequence[PlannedCase]
    """Of one workload but for the threads, of which the first candidate has the most."""

    def worth_trying(self, tried: Tried) -> list[PlannedCase]:
        """The most promising first. Empty when the search is over."""
        untried = [each for each in self.candidates if each not in tried]
        if on_numpy := [each for each in untried if each.variant.name == REFERENCE and self._has_most(each)]:
            return on_numpy
        if not tried[self.candidates[0]].ok:
            return []
        wide = [each for each in untried if self._has_most(each) and self._is_promising(each, tried)]
        if wide:
            return sorted(wide, key=lambda each: _best(self._steps_to(each), tried, if_none=0))
        threaded = [each for each in ranking(tried)[:1] if (tried[each].cpu_over_wall or 0) > ONE_CORE]
        return [each for each in untried if any(_is_same_code(each, other) for other in threaded)]

    def _has_most(self, candidate: PlannedCase) -> bool:
        return candidate.case.threads == self.candidates[0].case.threads

    def _steps_to(self, candidate: PlannedCase) -> list[PlannedCase]:
        """The same formulation and framework with only some of its options."""
        return [
            each
            for each in self.candidates
            if each.kernel is candidate.kernel
            and self._has_most(each)
            and _is_part_of(each.variant, candidate.variant)
        ]

    def _is_promising(self, candidate: PlannedCase, tried: Tried) -> bool:
        if _is_wrong_on_numpy(candidate, tried):
            return False
        if not (steps := self._steps_to(candidate)):
            return True
        if any(step not in tried for step in steps):
            return False
        if candidate.variant.options.get("partial"):
            return all(tried[step].status is Status.UNSUPPORTED for step in steps)
        if candidate.variant.options.get("auto_optimize") is False:
            return not any(tried[step].ok for step in steps)
        plain = _best((step for step in steps if not step.variant.options), tried)
        if any(_best([step], tried) * _HELPS > plain for step in steps if step.variant.options):
            return False
        return min(_on_all_threads(tried[step]) for step in steps) <= _REACH * _best(tried, tried)


def finalists(tried: Tried) -> list[PlannedCase]:
    """The leaders, fastest first, and then the best without fast-math if they all have it."""
    ranked = ranking(tried)
    hopeful = sorted(ranked, key=lambda each: _best([each], tried))[:_FINALISTS]
    near = [each for each in hopeful if _best([each], tried) <= _NEAR * _best(ranked, tried)]
    exact = [each for each in ranked if not needs_fast_math(each)]
    return list(dict.fromkeys([*ranked[:1], *near, *exact[:1]]))


def ranking(tried: Tried) -> list[PlannedCase]:
    return sorted((each for each in tried if tried[each].ok), key=lambda each: tried[each].median_s or 0)


def needs_fast_math(candidate: PlannedCase) -> bool:
    options: Mapping[str, Any] = candidate.variant.options
    return any(
        "fastmath" in f"{name} {value}".replace("-", "").replace("_", "")
        for name, value in options.items()
        if value
    )


def _best(among: Iterable[PlannedCase], tried: Tried, if_none: float = math.inf) -> float:
    return min(filter(None, (_fastest_sample(tried[each]) for each in among)), default=if_none)


def _fastest_sample(measurement: Measurement) -> float | None:
    """Nothing is dropped for its median, which a spell of noise in one quick process can double."""
    return measurement.min_s or measurement.median_s


def _on_all_threads(measurement: Measurement) -> float:
    """Its time if the work were shared evenly."""
    share = min((measurement.cpu_over_wall or 1) / measurement.case.threads, 1)
    return (_fastest_sample(measurement) or math.inf) * share


def _is_part_of(part: Variant, whole: Variant) -> bool:
    """A hand port or a pass is a program of its own, which no other time speaks for."""
    if part.framework != whole.framework or any(v.source or v.passes for v in (part, whole)):
        return False
    return part.options != whole.options and all(whole.options.get(k) == v for k, v in part.options.items())


def _is_wrong_on_numpy(candidate: PlannedCase, tried: Tried) -> bool:
    own = (each for each in tried if each.kernel is candidate.kernel and each.variant.name == REFERENCE)
    return not all(tried[each].ok for each in own)


def _is_same_code(one: PlannedCase, other: PlannedCase) -> bool:
    return one.kernel is other.kernel and one.variant is other.variant

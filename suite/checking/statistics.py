"""Decides whether one set of times is slower than another. Pure functions; docs/ci-checks.md explains them.

Noise on a shared machine only ever adds time, and comes in spells that outlast a process. So the process
is the independent unit, and both a process and a set of processes are judged by their fast end.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from statistics import fmean, median, pvariance

from pybench.suite.records import Process

_SAMPLE_QUANTILE = 0.1
_PROCESS_QUANTILE = 0.2
_ALARM_RISK = 0.01  # for a whole check: shared among its cases
_OTHER_RISK = 0.1
_LUCK = 1.02  # between equally quiet processes, from where their memory happens to lie
# How far above the true level the fastest of so few processes may be, though the probe saw no spell.
_FEW_PROCESSES = {1: 1.3, 2: 1.12, 3: 1.07, 4: 1.04}
_SPELL = 1.3  # in recordings, a spell slowed the probe by 1.4 times or more
_MOST_SENSITIVE = 1.2  # and slowed kernels by up to this power of what it did to the probe
# Where spells were the rule, threads ran 10 to 20% slower even between them. Replaying that recording, an
# allowance of 0.2 left 1.2% false alarms, and this one 0.2%.
_BETWEEN_SPELLS = 0.25
_NOISY_SPREAD = 1.15
_TRIMMED = 0.15  # of the pairs, at each end
# A few pairs may agree by chance. So this, or the noise within a pair if that is more, counts as one more.
_PRIOR_SPREAD = 0.02
# Past this error, neighbouring samples do not share their noise, as where JAX's threads come and go between
# cores. In recordings of that, medians spread by 15 to 22% among the pairs, and the fastest samples by 7%.
_UNSHARED_NOISE = 0.04
_ENOUGH_FOR_A_FLOOR = 10


class Verdict(StrEnum):
    """Worst first. `decide` gives four of these; the others say why a case has no ratio."""

    FAILED = "failed"
    SLOWER = "slower"
    INCONCLUSIVE = "inconclusive"
    NOT_COMPARABLE = "not comparable"
    UNCHANGED = "unchanged"
    FASTER = "faster"
    NEW = "new"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float

    def __truediv__(self, other: "Interval") -> "Interval":
        """Independent errors add in quadrature, each side of the interval on its own."""
        value = self.value / other.value
        down = math.hypot(math.log(self.value / self.low), math.log(other.high / other.value))
        up = math.hypot(math.log(self.high / self.value), math.log(other.value / other.low))
        return Interval(value, value * math.exp(-down), value * math.exp(up))


def level(processes: Sequence[Process], cases: int = 1) -> Interval:
    """The time of a call when the machine leaves it alone. More `cases` in a check lower the lower end."""
    floors = sorted(_low(process.seconds, _SAMPLE_QUANTILE) for process in calm(processes))
    lowest, rank, highest = _ranks(len(floors), _ALARM_RISK / cases)
    luck = _LUCK ** (1 / math.sqrt(len(floors)))
    allowance = _FEW_PROCESSES.get(len(floors), 1.0)
    return Interval(floors[rank], floors[lowest] / luck / allowance, floors[highest] * luck)


def paired_ratio(old: Sequence[Process], new: Sequence[Process], cases: int = 1) -> Interval:
    """New over old, where each process and its twin took their samples in turn.

    Noise that outlasts a sample then cancels, whatever caused it. What is left is each process's own luck,
    so the interval is one over the pairs: Yuen's, for a trimmed mean.
    """
    from scipy.special import stdtrit

    pairs = [_log_ratio(before.seconds, after.seconds) for before, after in zip(old, new, strict=True)]
    logs, own_error = sorted(log for log, _ in pairs), median(error for _, error in pairs)
    cut = int(_TRIMMED * len(logs))
    kept = logs[cut : len(logs) - cut]
    clipped, count = kept[:1] * cut + kept + kept[-1:] * cut, len(kept)
    squares = len(clipped) * pvariance(clipped) + max(own_error, _PRIOR_SPREAD) ** 2
    error, middle = math.sqrt(squares) / count, fmean(kept)
    risk = _ALARM_RISK / cases / 2  # halved, since a check looks again as it measures more
    low, high = (middle + stdtrit(count, share) * error for share in (risk, 1 - _OTHER_RISK))
    # One pair, among many cases, has a lower end so low that it would round to 0.
    return Interval(math.exp(middle), math.exp(max(low, middle - 10)), math.exp(high))


def _log_ratio(old: Sequence[float], new: Sequence[float]) -> tuple[float, float]:
    """From samples that followed each other, or else from each side's fastest. With its standard error."""
    logs = [math.log(after / before) for before, after in zip(old, new, strict=False)]
    middle = median(logs)
    error = 1.86 * median(abs(log - middle) for log in logs) / math.sqrt(len(logs))
    if error <= _UNSHARED_NOISE or len(logs) < _ENOUGH_FOR_A_FLOOR:
        return middle, error
    gaps = (math.log(sorted(side)[2] / min(side)) for side in (old, new))
    return math.log(min(new) / min(old)), math.hypot(*gaps)


def calm(processes: Sequence[Process], best_probe_s: float | None = None) -> list[Process]:
    """The processes that ran outside a slow spell, judged by the probe and never by their own times."""
    best = best_probe_s or best_probe(processes)
    return [p for p in processes if not (best and p.probe_s) or p.probe_s <= _SPELL * best]


def best_probe(processes: Iterable[Process]) -> float | None:
    return min((process.probe_s for process in processes if process.probe_s), default=None)


def machine_slowdown(
    old: Sequence[Process], new: Sequence[Process], same_probe: bool = True, threaded: bool = False
) -> float:
    """How much slower the machine itself was for `new`, by the probe and by the wait for a core."""
    use_probe = same_probe and all(process.probe_s for process in (*old, *new))
    best = best_probe([*old, *new]) if use_probe else None

    def drag(processes: Sequence[Process]) -> float:
        probe = _low([p.probe_s or 1 for p in calm(processes)], _PROCESS_QUANTILE) if use_probe else 1
        if threaded:
            probe *= 1 + _BETWEEN_SPELLS * (1 - len(calm(processes, best)) / len(processes))
        # A thread that waits holds up the others at their next barrier, so waiting counts double.
        return probe * (1 + 2 * _low([p.contention or 0 for p in processes], _PROCESS_QUANTILE))

    return drag(new) / drag(old)


def allow_for_machine(ratio: Interval, slowdown: float) -> Interval:
    """A kernel may or may not feel what slowed the machine, so the interval covers both."""
    felt = slowdown**_MOST_SENSITIVE
    return Interval(ratio.value, ratio.low / max(felt, 1), ratio.high / min(felt, 1))


def decide(ratio: Interval, threshold: float) -> Verdict:
    """A change needs an estimate beyond the threshold, and a whole interval beyond half of it."""
    if ratio.value > 1 + threshold:
        return Verdict.SLOWER if ratio.low > 1 + threshold / 2 else Verdict.INCONCLUSIVE
    if ratio.value < 1 / (1 + threshold) and ratio.high < 1 / (1 + threshold / 2):
        return Verdict.FASTER
    return Verdict.UNCHANGED if ratio.high <= 1 + 1.5 * threshold else Verdict.INCONCLUSIVE


def smallest_caught(ratio: Interval, threshold: float) -> float:
    """What `decide` needs, and room for an estimate that falls as short as one in ten does."""
    needed = max(1 + threshold, (1 + threshold / 2) * ratio.value / ratio.low)
    return needed * ratio.high / ratio.value


def is_noisy(processes: Sequence[Process]) -> bool:
    """Whether most of these processes were disturbed, which makes them a poor baseline."""
    floors = [_low(process.seconds, _SAMPLE_QUANTILE) for process in processes]
    waits = [process.contention or 0 for process in processes]
    return _low(floors, 0.5) > _NOISY_SPREAD * min(floors) or 1 + _low(waits, 0.5) > _NOISY_SPREAD


def _low(values: Sequence[float], quantile: float) -> float:
    return sorted(values)[math.ceil(quantile * len(values)) - 1]


@cache
def _ranks(count: int, low_risk: float) -> tuple[int, int, int]:
    """The estimate's rank among `count` processes, between the ranks that bound it.

    This is the bootstrap worked out exactly: a resample's k-th smallest value is at most the i-th
    smallest original if at least k of its draws are, which is a binomial tail.
    """
    from scipy.special import bdtrc  # a quarter of a second, which only a comparison should pay

    rank = math.ceil(_PROCESS_QUANTILE * count) - 1
    at_most = [float(bdtrc(rank, count, (i + 1) / count)) for i in range(count)]
    lowest = next(i for i, chance in enumerate(at_most) if chance > low_risk)
    highest = next(i for i, chance in enumerate(at_most) if chance >= 1 - _OTHER_RISK)
    return min(lowest, rank), rank, max(highest, rank)

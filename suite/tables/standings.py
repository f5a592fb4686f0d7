"""Says which framework is fastest on each workload, and how each fares over all of them."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pybench.suite.records import Measurement
from pybench.suite.store.latest import Result, by_workload, framework_order, grouped
from pybench.suite.tables.model import Cell, Table
from pybench.suite.text import format_ratio, listed

# Equally quiet processes of one build differ by a few percent, from where their memory happens to lie.
# Several processes show that in their medians; one alone does not.
_LUCK, _LUCK_OF_ONE_PROCESS = 1.015, 1.05


@dataclass(frozen=True)
class Standing:
    ranked: Sequence[Result]
    """The timed cases of one workload, the shortest median first."""

    @property
    def leaders(self) -> list[Result]:
        """The first, and all that it does not beat by more than the noise."""
        return [r for r in self.ranked if not beats(self.ranked[0].measurement, r.measurement)]

    def __str__(self) -> str:
        if len(self.ranked) < 2:
            timed = f"only {_name(self.ranked[0])}" if self.ranked else "no case"
            return f"{timed} has a time, so none is fastest"
        best, leaders = self.ranked[0], self.leaders
        beaten = next((result for result in self.ranked if result not in leaders), None)
        numpy = next((r for r in self.ranked if r.measurement.is_reference), None)
        others = dict.fromkeys(filter(None, (beaten, None if numpy in leaders else numpy)), None)
        leads = [
            f"{format_ratio(_median(other) / _median(best))} as fast as {_name(other)}" for other in others
        ]
        if len(leaders) == 1:
            verdict = f"{_name(best)} is fastest, by more than the noise"
        else:
            verdict = f"{listed(list(map(_name, leaders)))} tie for fastest, within the noise"
        return ": ".join(filter(None, (verdict, ", ".join(leads)))) + self._with_untimed_work()

    def _with_untimed_work(self) -> str:
        best = min(self.ranked, key=lambda r: _median(r) + (r.measurement.notable_untimed_s or 0))
        return "" if best in self.leaders else f". Counting the untimed work, {_name(best)} leads"


def standing_of(workload: Sequence[Result]) -> Standing:
    return Standing(sorted((r for r in workload if r.measurement.ok and not r.is_outdated), key=_median))


def verdict_lines(results: Sequence[Result], title: Callable[[Result], str]) -> list[str]:
    """One for each workload on which frameworks were compared."""
    return [f"{title(each[0])}: {standing_of(each)}" for each in by_workload(results) if len(each) > 1]


def framework_table(results: Sequence[Result]) -> Table:
    """Empty unless frameworks were compared on several kernels. `results` are of one machine."""
    results = [result for result in results if not result.measurement.same_as]  # the same code for all
    contests = [each for workload in by_workload(results) if len((each := standing_of(workload)).ranked) > 1]
    if len({contest.ranked[0].measurement.case.kernel for contest in contests}) < 2:
        return Table((), ())
    leaders = [list(map(_name, contest.leaders)) for contest in contests]
    entries = grouped((result for contest in contests for result in contest.ranked), _name)
    rows = []
    for name in sorted(entries, key=framework_order):
        speedups = [result.speedup for result in entries[name] if result.speedup]
        mean = statistics.geometric_mean(speedups) if speedups else None
        wins, ties = leaders.count([name]), sum(name in tied for tied in leaders if len(tied) > 1)
        counts = (Cell(str(count), count) for count in (wins, ties))
        timed = Cell(f"{len(entries[name])} of {len(contests)}", len(entries[name]))
        rows.append([Cell(name, kind="framework"), Cell(format_ratio(mean), mean), *counts, timed])
    return Table(("framework", "geometric mean vs numpy", "wins", "ties", "timed"), rows)


def beats(one: Measurement, other: Measurement) -> bool:
    return _noise_band(one)[1] < _noise_band(other)[0]


def _noise_band(measurement: Measurement) -> tuple[float, float]:
    """The middle half of the samples, stretched over each process's own median."""
    medians = [statistics.median(process.seconds) for process in measurement.processes]
    ends = [*medians, *filter(None, (measurement.q1_s, measurement.median_s, measurement.q3_s))]
    luck = _LUCK if len(medians) > 1 else _LUCK_OF_ONE_PROCESS
    return min(ends) / luck, max(ends) * luck


def _median(result: Result) -> float:
    assert result.measurement.median_s
    return result.measurement.median_s


def _name(result: Result) -> str:
    return result.measurement.label

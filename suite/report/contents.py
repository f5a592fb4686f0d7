"""What a report says, before it is laid out: the newest results of each machine, their history, caveats."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pybench.runners.failures import Status
from pybench.suite.planning.settings import Settings
from pybench.suite.records import Case, Run
from pybench.suite.report.history import Track, find_tracks
from pybench.suite.report.timeline import caveats_of, date_of, name_of, timeline
from pybench.suite.store.latest import Result, grouped, headline_runs, latest_results
from pybench.suite.tables.remarks import keys, workload_titles
from pybench.suite.tables.results import REWRITTEN
from pybench.suite.tables.standings import verdict_lines
from pybench.suite.text import counted

_RUNS_NAMED = 3
_BETWEEN_PARAMS = re.compile(r",(?=\w+=)")  # a space there lets a narrow column wrap
OUTDATED, UNVALIDATED = "older code", "not validated"


@dataclass(frozen=True)
class MachineResults:
    """Every table and chart is drawn from one of these, so none can mix machines."""

    name: str
    number: int
    hardware: Mapping[str, Any]
    results: Sequence[Result]
    tracks: Sequence[Track]

    @cached_property
    def kernels(self) -> dict[str, list[Result]]:
        """With each kernel's results, those of its rivals."""
        return grouped(self.results, lambda result: result.measurement.workload.kernel)

    @cached_property
    def _originals(self) -> dict[str, str]:
        return {r.measurement.case.kernel: name for name, results in self.kernels.items() for r in results}

    @property
    def versions(self) -> dict[str, str]:
        """Each package's versions among the results shown, which may come from several runs."""
        by_age = sorted(self.results, key=lambda result: result.run.info.started)
        used = dict.fromkeys(p for r in by_age for p in r.run.versions_of(r.measurement.case.kernel).items())
        by_package = grouped(used, lambda pair: pair[0])
        return {name: ", ".join(version for _, version in pairs) for name, pairs in by_package.items()}

    @property
    def verdicts(self) -> list[str]:
        return verdict_lines(self.results, workload_titles(self.results))

    @property
    def keys(self) -> list[str]:
        """What the marks on these results mean, and where a plain process would differ."""
        return list(keys(self.results, workload_titles(self.results)))

    def anchor(self, kernel: str) -> str:
        """Made of numbers alone, so that no name reaches an id or a link."""
        return f"kernel-{self.number}-{list(self.kernels).index(self._originals.get(kernel, kernel))}"

    def workload_text(self, case: Case) -> str:
        """The size, with the dtype and the threads where the kernel has several."""
        dtypes, threads = self._varieties[self._originals[case.kernel]]
        size = _BETWEEN_PARAMS.sub(", ", case.size_text if case.size else case.params)
        parts = (size, case.dtype * (dtypes > 1))
        return ", ".join(filter(None, (*parts, counted(case.threads, "thread") * (threads > 1))))

    @cached_property
    def _varieties(self) -> dict[str, tuple[int, int]]:
        cases = {name: [r.measurement.case for r in results] for name, results in self.kernels.items()}
        return {
            name: (len({case.dtype for case in own}), len({case.threads for case in own}))
            for name, own in cases.items()
        }


@dataclass(frozen=True)
class Report:
    runs: Sequence[Run]
    machines: Sequence[MachineResults]
    kept_apart: Sequence[str] = ()

    @property
    def results(self) -> list[Result]:
        return [result for machine in self.machines for result in machine.results]

    @property
    def title(self) -> str:
        kernels = list(dict.fromkeys(name for machine in self.machines for name in machine.kernels))
        return ", ".join(kernels) if len(kernels) <= 4 else counted(len(kernels), "kernel")

    @property
    def scope(self) -> str:
        count, newest = len({run.folder for run in self.runs}), date_of(self.runs[-1])
        if count == 1:
            return f"One run, started {newest}." if newest else "One run."
        return f"The newest result of each case, from {count:,} runs{f' up to {newest}' if newest else ''}."

    @property
    def tally(self) -> list[tuple[str, int]]:
        """How many cases have each status, `ok` first."""
        counts = Counter(result.measurement.status for result in self.results)
        return [(status.value, counts[status]) for status in Status if counts[status]]

    @property
    def caveats(self) -> list[str]:
        """What a reader must know before trusting the numbers."""
        by_caveat = grouped(((c, run) for run in self.runs for c in caveats_of(run)), lambda pair: pair[0])
        caveats = [f"{_some([name_of(run) for _, run in pairs])}: {c}." for c, pairs in by_caveat.items()]
        if outdated := sum(result.is_outdated for result in self.results):
            caveats.append(
                f"Marked “{OUTDATED}”: {counted(outdated, 'case')} measured before the kernel last changed."
            )
        if len({result.run.allocator for result in self.results if result.run.info.validated}) > 1:
            caveats.append("These cases were measured with different allocators. Run them again with one.")
        if len(self.machines) > 1:
            caveats.append(f"There are {len(self.machines)} machines, and each is compared only with itself.")
        return [*caveats, *self.kept_apart]


def gather(stored: Sequence[Run], settings: Settings) -> Report:
    shown, kept_apart = headline_runs(stored)
    headline = timeline(shown)
    # A check is a point in a case's history. A bisection's runs are not: they jump between commits.
    checks = [run for run in stored if run.info.command == "check" and all(run is not each for each in shown)]
    runs = timeline([*shown, *checks]) if checks else headline
    tracks = find_tracks(runs, settings)
    hardware = {name: facts for run in runs for name, facts in run.info.machines.items()}
    by_machine = grouped(latest_results(headline), lambda result: result.measurement.case.machine)
    machines = []
    for number, (name, results) in enumerate(by_machine.items()):
        own = [tracks[case] for r in results if (case := r.measurement.case.identity) in tracks]
        machines.append(MachineResults(name or "unnamed", number, hardware.get(name, {}), results, own))
    return Report(runs, machines, kept_apart)


def flags_of(result: Result) -> tuple[str, ...]:
    """Shown wherever the result's time is."""
    flags = {
        OUTDATED: result.is_outdated,
        UNVALIDATED: not result.run.info.validated,
        REWRITTEN: result.measurement.rewritten,
    }
    return tuple(flag for flag, applies in flags.items() if applies)


def conditions_of(results: Sequence[Result]) -> str:
    """The dtype and the threads, where all share them. Where they differ, each workload names its own."""
    cases = [result.measurement.case for result in results]
    kinds = ({case.dtype for case in cases}, {counted(case.threads, "thread") for case in cases})
    return ", ".join(text for texts in kinds if len(texts) == 1 for text in texts if text)


def _some(names: Sequence[str]) -> str:
    others = len(names) - _RUNS_NAMED
    named = ", ".join(names[:_RUNS_NAMED]) + (f" and {counted(others, 'other')}" if others > 0 else "")
    return f"Runs {named}" if len(names) > 1 else f"Run {named}"

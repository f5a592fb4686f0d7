"""Runs a search within its budget, and stores it as an ordinary run."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pybench.suite.errors import Stopped
from pybench.suite.execution.execute import NORMAL, QUICK, Effort, Executor, References
from pybench.suite.execution.progress import Progress
from pybench.suite.execution.workers import Workers, open_workers
from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.plan import PlannedCase, plan_warnings
from pybench.suite.planning.provenance import describe_run
from pybench.suite.planning.settings import Settings
from pybench.suite.records import Measurement, Run
from pybench.suite.store.writer import RunWriter, new_run_folder, open_writer
from pybench.suite.tuning.candidates import plan_candidates
from pybench.suite.tuning.search import Search, finalists, ranking

_SCREENING = replace(QUICK, explains=False)
_SEARCH_SHARE = 0.75  # of the budget; the rest is kept for the finalists
_SLOW_REFERENCE_SECONDS = 1.0  # a call this long has little noise, and would eat the finalists' time


@dataclass
class Tuning:
    search: Search
    tried: dict[PlannedCase, Measurement] = field(default_factory=dict)
    confirmed: set[PlannedCase] = field(default_factory=set)
    """Measured again, in fresh processes."""
    interruption: BaseException | None = None

    @property
    def reference(self) -> PlannedCase:
        return self.search.candidates[0]

    def unconfirmed_leader(self) -> bool:
        return any(each not in self.confirmed for each in ranking(self.tried)[:1])


def tune(
    options: RunOptions, budget: float, settings: Settings, output: Path, progress: Progress
) -> tuple[Run, Tuning]:
    start = time.monotonic()
    # Or one endless build would take all the time.
    options = replace(options, timeout=options.timeout or max(budget / 3, 30))
    with open_workers(options, settings) as workers:
        tuning = Tuning(Search(plan_candidates(options, settings, workers.start)))
        for warning in plan_warnings(tuning.search.candidates):
            progress.warn(warning)
        folder = new_run_folder(output)
        with open_writer(folder, describe_run(tuning.search.candidates, options, folder, "tune")) as writer:
            tuner = _Tuner(tuning, workers, writer, progress)
            try:
                with workers.time_limit(start + _SEARCH_SHARE * budget - time.monotonic()):
                    tuner.screen()
                with workers.time_limit(start + budget - time.monotonic()):
                    tuner.confirm(QUICK if options.quick else NORMAL)
            except (KeyboardInterrupt, Stopped) as cause:
                tuning.interruption = cause
            writer.info = replace(writer.info, planned=len(tuning.tried))
            return writer.finish(), tuning


@dataclass(frozen=True)
class _Tuner:
    tuning: Tuning
    workers: Workers
    writer: RunWriter
    progress: Progress
    references: References = field(default_factory=dict)

    def screen(self) -> None:
        """As many at a time as can be built side by side, so that each choice rests on the newest times."""
        while promising := self.tuning.search.worth_trying(self.tuning.tried):
            self._measure(promising[: self.workers.slots], _SCREENING)

    def confirm(self, effort: Effort) -> None:
        """The first measurement of a leader is partly luck, so it is replaced and never pooled."""
        tuning = self.tuning
        while tuning.unconfirmed_leader():
            again = [each for each in finalists(tuning.tried) if each not in tuning.confirmed]
            is_quick = (tuning.tried[tuning.reference].median_s or 0) < _SLOW_REFERENCE_SECONDS
            if is_quick and tuning.reference not in tuning.confirmed:
                again = list(dict.fromkeys([tuning.reference, *again]))
            self.progress.say("measuring the finalists again")
            self._measure(again, effort)

    def _measure(self, batch: Sequence[PlannedCase], effort: Effort) -> None:
        tried = self.tuning.tried
        self.progress.expect(len(batch))
        executor = Executor(self.workers, self.progress, list(tried.values()), self.references)
        for finished in executor.measure(batch, effort):
            if tried.pop(finished.planned, None):
                self.tuning.confirmed.add(finished.planned)
                self.writer.revise(list(tried.values()))
            tried[finished.planned] = self.writer.add(finished.measurement, finished.log)
            self.progress.finished(tried[finished.planned])

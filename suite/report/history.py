"""Follows each case through the runs, and finds its steps by the verdicts of `pybench compare`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from pybench.suite.checking.compare import compare_runs
from pybench.suite.checking.comparison import Judgement
from pybench.suite.checking.statistics import Verdict
from pybench.suite.planning.settings import Settings
from pybench.suite.records import Case, Measurement, Run

_STEPS = (Verdict.SLOWER, Verdict.FASTER)


@dataclass(frozen=True)
class Step:
    since: Run
    judgement: Judgement
    changes: tuple[str, ...]
    """What else differs between the two runs: versions, source, a variant's definition."""


@dataclass
class Visit:
    """One case in one run."""

    run: Run
    measurement: Measurement
    judgement: Judgement | None = None
    """Against the last visit that had a date and samples."""
    step: Step | None = None

    @property
    def version(self) -> str:
        """That of the case's framework, such as "jax 0.10.2"."""
        case = self.measurement.case
        framework = case.framework.partition(":")[0]
        version = self.run.versions_of(case.kernel).get(framework)
        return f"{framework} {version}" if version else ""


@dataclass
class Track:
    visits: list[Visit] = field(default_factory=list)

    @property
    def case(self) -> Case:
        return self.visits[-1].measurement.case

    @property
    def has_steps(self) -> bool:
        return any(visit.step for visit in self.visits)


def find_tracks(runs: Sequence[Run], settings: Settings) -> dict[Case, Track]:
    """The cases that are in several of `runs` (oldest first) and were timed in one, by their identity.

    A visit is judged against the one before it, and then against the first since the last step. The second
    catches a slow drift, and a step that fell on a run too noisy to judge.
    """
    tracks: dict[Case, Track] = defaultdict(Track)
    previous: dict[Case, Visit] = {}
    level_start: dict[Case, Visit] = {}
    for run in runs:
        visits = {measurement.case.identity: Visit(run, measurement) for measurement in run.measurements}
        # A run without a date has no known place in the order, so a step to or from it might be backwards.
        sampled = {case: v for case, v in visits.items() if v.measurement.processes and run.info.started}
        for references in (previous, level_start):
            pending = {c: references[c] for c, v in sampled.items() if c in references and not v.step}
            for case, judgement in _judge(pending, run, settings):
                visit = sampled[case]
                visit.judgement = visit.judgement or judgement
                if judgement.verdict in _STEPS:
                    visit.step = _step(pending[case], visit, judgement, settings)
        for case, visit in sampled.items():
            if not visit.judgement or visit.step or visit.judgement.verdict is Verdict.NOT_COMPARABLE:
                level_start[case] = visit
        previous |= sampled
        for case, visit in visits.items():
            tracks[case].visits.append(visit)
    return {
        case: track
        for case, track in tracks.items()
        if len(track.visits) > 1 and any(visit.measurement.ok for visit in track.visits)
    }


def _judge(earlier: Mapping[Case, Visit], run: Run, settings: Settings) -> Iterator[tuple[Case, Judgement]]:
    """The new side is a machine's whole share of the run, since the risk of a false alarm is shared by it."""
    sides: dict[tuple[int, str], list[Visit]] = defaultdict(list)
    for case, visit in earlier.items():
        sides[id(visit.run), case.machine].append(visit)
    for (_, machine), visits in sides.items():
        old = replace(visits[0].run, measurements=tuple(visit.measurement for visit in visits))
        new = replace(run, measurements=tuple(m for m in run.measurements if m.case.machine == machine))
        wanted = {measurement.case.identity for measurement in old.measurements}
        for judgement in compare_runs(old, new, settings, "").judgements:
            if judgement.metric == "time" and (case := judgement.case.identity) in wanted:
                yield case, judgement


def _step(before: Visit, after: Visit, judgement: Judgement, settings: Settings) -> Step:
    return Step(before.run, judgement, compare_runs(_alone(before), _alone(after), settings, "").notices)


def _alone(visit: Visit) -> Run:
    """The visit's run, less what concerns only other cases."""
    info, case = visit.run.info, visit.measurement.case
    kernels = {name: record for name, record in info.kernels.items() if name == case.kernel}
    variants = {name: digest for name, digest in info.variants.items() if name == case.framework}
    return Run(visit.run.folder, replace(info, kernels=kernels, variants=variants), (visit.measurement,))

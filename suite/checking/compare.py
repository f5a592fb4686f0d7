"""Pairs the cases of two runs, and gives each pair its verdict."""

from collections.abc import Iterator, Mapping
from typing import Any

from pybench.runners.registry import REFERENCE
from pybench.suite import statistics
from pybench.suite.checking.comparison import Comparison, Judgement, worst_first
from pybench.suite.records import BROKEN, Case, Measurement, Run
from pybench.suite.settings import Settings
from pybench.suite.statistics import Interval, Verdict

RELATIVE_NOTICE = (
    "--relative compares each framework's ratio to NumPy. It cannot see a change that slows NumPy as much "
    "as the framework, as a slower algorithm does; a slower NumPy looks like a faster framework; and other "
    "hardware can shift the ratio by itself."
)
# Below these differences a single reading of compile time or of peak memory says nothing.
_GATE_FLOORS = {"compile": 0.1, "memory": 4 << 20}


def compare_runs(old: Run, new: Run, settings: Settings, title: str, relative: bool = False) -> Comparison:
    judge = _Judge(old, new, settings, relative)
    judgements = [judgement for measurement in new.measurements for judgement in judge.judge(measurement)]
    judgements += judge.unmatched()
    is_other_hardware = any(
        j.verdict is Verdict.NOT_COMPARABLE and "hardware" in j.remark for j in judgements
    )
    obstacle = hardware_obstacle(old, new.info.machines, judge.new_machines) if is_other_hardware else ""
    notices = [*_changes(old, new), *([RELATIVE_NOTICE] if relative else [])]
    return Comparison(title, worst_first(judgements), tuple(notices), obstacle)


def hardware_obstacle(old: Run, descriptions: Mapping[str, Mapping[str, Any]], machines: set[str]) -> str:
    """Names how the old run's hardware differs from `machines`. Empty if it does not."""
    old_machines = {measurement.case.machine for measurement in old.measurements}
    differences = [
        f"{name} was {value}, now {now.get(name)}"
        for then in old.info.machines.values()
        for now in descriptions.values()
        for name, value in then.items()
        if name in now and value != now[name]
    ]
    if old_machines == machines and (len(machines) > 1 or not differences):
        return ""
    differences.append(f"machine {', '.join(sorted(old_machines))}, now {', '.join(sorted(machines))}")
    return (
        f"The old times are from other hardware ({'; '.join(dict.fromkeys(differences))}). Use "
        "`check --against GIT_REF`, which measures both sides here, or --relative, "
        "which compares ratios to NumPy."
    )


class _Judge:
    def __init__(self, old: Run, new: Run, settings: Settings, relative: bool) -> None:
        self.old, self.new, self.settings, self.relative = old, new, settings, relative
        self.new_machines = {measurement.case.machine for measurement in new.measurements}
        self.old_cases = {_anywhere(m.case): m for m in old.measurements}
        self.new_cases = {_anywhere(m.case): m for m in new.measurements}
        self.old_in_plan = {m.case.in_plan: m for m in old.measurements}
        self.lone_old = {key: m for key, m in self.old_cases.items() if key not in self.new_cases}
        self.lone_by_name = {(m.case.kernel, m.case.framework): m for m in self.lone_old.values()}

    def judge(self, new: Measurement) -> Iterator[Judgement]:
        case = new.case
        old = self.old_cases.get(_anywhere(case))
        if (
            old is None
            and (twin := self.old_in_plan.get(case.in_plan))
            and not (twin.case.dtype and case.dtype)
        ):
            old = twin  # a case that failed before its inputs were made has no dtype
            self.lone_old.pop(_anywhere(twin.case), None)
        if not new.ok:
            has_failed = new.status in BROKEN or (old is not None and old.ok)
            yield Judgement(
                case, Verdict.FAILED if has_failed else Verdict.SKIPPED, f"{new.status}: {new.message}"
            )
        elif old is None:
            yield self._without_twin(new)
        elif not old.ok:
            yield Judgement(case, Verdict.NEW, f"was {old.status}, so there is no old time", new=new.median_s)
        elif obstacle := self._obstacle(old, new):
            yield Judgement(case, Verdict.NOT_COMPARABLE, obstacle)
        else:
            yield self._time(old, new)
            yield from self._gates(old, new)

    def unmatched(self) -> list[Judgement]:
        return [
            Judgement(m.case, Verdict.SKIPPED, "not measured on the new side") for m in self.lone_old.values()
        ]

    def _without_twin(self, new: Measurement) -> Judgement:
        other = self.lone_by_name.get((new.case.kernel, new.case.framework))
        if other is None:
            return Judgement(new.case, Verdict.NEW, "there is no old time", new=new.median_s)
        self.lone_old.pop(_anywhere(other.case), None)
        changes = [
            f"{name} was {getattr(other.case, name)}, now {getattr(new.case, name)}"
            for name in ("params", "dtype", "threads", "device")
            if getattr(other.case, name) != getattr(new.case, name)
        ]
        return Judgement(new.case, Verdict.NOT_COMPARABLE, "; ".join(changes))

    def _obstacle(self, old: Measurement, new: Measurement) -> str:
        if old.case.machine != new.case.machine and not self.relative:
            return "the old time is from other hardware"
        if old.inputs and new.inputs and old.inputs != new.inputs:
            return f"the inputs were {old.inputs}, now {new.inputs}"
        if not old.processes or not new.processes:
            return "a verdict needs samples.csv, and it has no samples of this case"
        if self.relative and not all(self._numpy_times(new.case)):
            return "--relative needs NumPy's time for this case on both sides"
        return ""

    def _numpy_times(self, case: Case) -> list[Interval | None]:
        key = _anywhere(case)._replace(framework=REFERENCE, device="cpu")
        sides = (self.old_cases.get(key), self.new_cases.get(key))
        return [statistics.level(side.processes) if side and side.processes else None for side in sides]

    def _time(self, old: Measurement, new: Measurement) -> Judgement:
        case, cases = new.case, len(self.new_cases)
        if self.relative and case.framework == REFERENCE:
            return Judgement(case, Verdict.SKIPPED, "NumPy is the yardstick of --relative")
        before, after = statistics.level(old.processes), statistics.level(new.processes, cases)
        threshold, slowdown = self.settings.thresholds_for(case.kernel).time, 1.0
        if self.relative:
            numpy_before, numpy_after = self._numpy_times(case)
            assert numpy_before and numpy_after
            ratio = (after / numpy_after) / (before / numpy_before)
        else:
            # The probe is Python and NumPy code itself, so an upgrade would pass for a busy machine.
            then, now = self.old.versions_of(case.kernel), self.new.versions_of(case.kernel)
            same_probe = all(then.get(name) == now.get(name) for name in ("python", "numpy"))
            slowdown = statistics.machine_slowdown(old.processes, new.processes, same_probe)
            ratio = statistics.allow_for_machine(after / before, slowdown)
        verdict = statistics.decide(ratio, threshold)
        remark = _why_unsure(old, new, slowdown) if verdict is Verdict.INCONCLUSIVE else ""
        return Judgement(case, verdict, remark, "time", ratio, before.value, after.value, threshold)

    def _gates(self, old: Measurement, new: Measurement) -> Iterator[Judgement]:
        limits = self.settings.thresholds_for(new.case.kernel)
        gates: list[tuple[str, float | None, float | None, float | None]] = [
            ("compile", None if self.relative else limits.compile, old.compile_s, new.compile_s),
            ("memory", limits.memory, old.peak_memory_bytes, new.peak_memory_bytes),
        ]
        for metric, threshold, before, after in gates:
            if threshold and before and after:
                ratio = Interval(*[after / before] * 3)
                matters = abs(after - before) > _GATE_FLOORS[metric]
                verdict = statistics.decide(ratio, threshold) if matters else Verdict.UNCHANGED
                yield Judgement(new.case, verdict, "", metric, ratio, before, after, threshold)


def _anywhere(case: Case) -> Case:
    return case._replace(size="", machine="")


def _why_unsure(old: Measurement, new: Measurement, slowdown: float) -> str:
    if slowdown > 1.05:
        return f"the machine itself was {slowdown - 1:.0%} slower; try again when it is quiet"
    if slowdown < 1 / 1.05:
        return "the machine was busier for the old times; measure them again when it is quiet"
    if min(len(old.processes), len(new.processes)) < 5:
        counts = f"{len(old.processes)} old and {len(new.processes)} new"
        return (
            f"too few processes to tell ({counts}); `baseline save` and `check`, without --quick, take enough"
        )
    return "too close to the threshold for this much noise"


def _changes(old: Run, new: Run) -> Iterator[str]:
    shared = [name for name in new.info.kernels if name in old.info.kernels]
    versions = {
        f"{package} changed from {then} to {now}": None
        for sides in [(old.versions_of(k), new.versions_of(k)) for k in shared]
        or [(old.info.versions, new.info.versions)]
        for package, then in sides[0].items()
        if (now := sides[1].get(package, then)) != then
    }
    yield from versions
    if edited := [name for name in shared if new.code_of(name) and old.code_of(name) != new.code_of(name)]:
        yield f"the source files changed for: {', '.join(edited)}"
    for name, fingerprint in new.info.variants.items():
        if old.info.variants.get(name, fingerprint) != fingerprint:
            yield f"the definition of {name} changed"
    if old.info.seed != new.info.seed:
        yield f"the seed changed from {old.info.seed} to {new.info.seed}"
    for side, run in (("old", old), ("new", new)):
        if not run.info.finished:
            yield f"the {side} run is unfinished"
        if not run.info.validated:
            yield f"the {side} run's answers were not validated"

"""Pairs the cases of two runs, and gives each pair its verdict."""

from collections.abc import Iterator

from pybench.runners.registry import REFERENCE
from pybench.runners.worker.job import SYSTEM
from pybench.suite.checking import statistics
from pybench.suite.checking.comparison import Comparison, Judgement, worst_first
from pybench.suite.checking.differences import changes, doubts, hardware_differences, hardware_obstacle
from pybench.suite.checking.statistics import Interval, Verdict
from pybench.suite.planning.settings import Settings
from pybench.suite.records import BROKEN, MANY_PAGE_FAULTS, ONE_CORE, Case, Measurement, Run
from pybench.suite.store.format import LOG_MARK

RELATIVE_NOTICE = (
    "--relative compares each framework's ratio to NumPy. It cannot see a change that slows NumPy as much "
    "as the framework, as a slower algorithm does; a slower NumPy looks like a faster framework; and other "
    "hardware can shift the ratio by itself."
)
# Below these differences a single reading of compile time or of peak memory says nothing.
_GATE_FLOORS = {"compile": 0.1, "memory": 4 << 20}
NOT_OWN_CODE = "not_own_code"
"""In a kernel's record: why what ran is not the code of the run's commit."""
_OTHER_HARDWARE = "the old time is from other hardware"


def compare_runs(old: Run, new: Run, settings: Settings, title: str, relative: bool = False) -> Comparison:
    judge = _Judge(old, new, settings, relative)
    judgements = [judgement for measurement in new.measurements for judgement in judge.judge(measurement)]
    judgements += judge.unmatched()
    old_machines, machines = ({m.case.machine for m in run.measurements} for run in (old, new))
    is_elsewhere = bool(old_machines and machines) and old_machines.isdisjoint(machines) and not relative
    is_other_hardware = is_elsewhere or any(judgement.remark == _OTHER_HARDWARE for judgement in judgements)
    obstacle = hardware_obstacle(old, new.info.machines, machines) if is_other_hardware else ""
    notices = [
        *changes(old, new),
        *doubts(old, "old"),
        *doubts(new, "new"),
        *([RELATIVE_NOTICE] if relative else []),
    ]
    return Comparison(title, worst_first(judgements), tuple(notices), obstacle)


class _Judge:
    def __init__(self, old: Run, new: Run, settings: Settings, relative: bool) -> None:
        self.old, self.new, self.settings, self.relative = old, new, settings, relative
        self.is_paired = bool(old.info.pairing) and old.info.pairing == new.info.pairing
        self.old_cases = {_anywhere(m.case): m for m in old.measurements}
        self.new_cases = {_anywhere(m.case): m for m in new.measurements}
        self.old_in_plan = {m.case.in_plan: m for m in old.measurements}
        self.lone_old = {key: m for key, m in self.old_cases.items() if key not in self.new_cases}
        self.lone_by_name = {(m.case.kernel, m.case.framework): m for m in self.lone_old.values()}
        self.lone_by_label = {(*m.case[:2], m.case.size): m for m in self.lone_old.values()}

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
        before = old or self._forerunner(case)
        if not new.ok:
            has_failed = new.status in BROKEN or (before is not None and before.ok)
            yield Judgement(
                case, Verdict.FAILED if has_failed else Verdict.SKIPPED, f"{new.status}: {new.message}"
            )
        elif before is None:
            yield Judgement(case, Verdict.NEW, "there is no old time", new=new.median_s)
        elif foreign := self._foreign_code(case.kernel):
            yield Judgement(case, Verdict.NOT_COMPARABLE, foreign)
        elif not before.ok:
            remark = f"there is no old time: it was {before.status} ({before.message.partition(LOG_MARK)[0]})"
            yield Judgement(case, Verdict.NEW, remark, new=new.median_s)
        elif old is None:
            yield Judgement(case, Verdict.NOT_COMPARABLE, _differences(before.case, case))
        elif obstacle := self._obstacle(old, new):
            yield Judgement(case, Verdict.NOT_COMPARABLE, obstacle)
        else:
            yield self._time(old, new)
            yield from self._gates(old, new)

    def unmatched(self) -> list[Judgement]:
        """A run may cover part of another on purpose. One that was cut short must not pass for whole."""
        verdict, remark = (
            (Verdict.SKIPPED, "not measured on the new side")
            if self.new.info.finished
            else (Verdict.NOT_COMPARABLE, "the new run is unfinished, and lacks this case")
        )
        return [Judgement(m.case, verdict, remark) for m in self.lone_old.values()]

    def _forerunner(self, case: Case) -> Measurement | None:
        """An old case that has no twin, and is this one but for its size, dtype, threads or device."""
        name = (case.kernel, case.framework)
        other = self.lone_by_label.get((*name, case.size)) or self.lone_by_name.get(name)
        if other:
            self.lone_old.pop(_anywhere(other.case), None)
        return other

    def _foreign_code(self, kernel: str) -> str:
        reasons = (run.info.kernels.get(kernel, {}).get(NOT_OWN_CODE) for run in (self.old, self.new))
        return str(next(filter(None, reasons), ""))

    def _obstacle(self, old: Measurement, new: Measurement) -> str:
        if not self.relative and not self._is_same_hardware(old.case.machine, new.case.machine):
            return _OTHER_HARDWARE
        if old.inputs and new.inputs and old.inputs.lower() != new.inputs.lower():
            return f"the inputs were {old.inputs}, now {new.inputs}"
        small_pages = old if self.old.allocator == SYSTEM else new
        if self.old.allocator != self.new.allocator and (small_pages.page_faults or 0) >= MANY_PAGE_FAULTS:
            return (
                f"the allocator was {self.old.allocator}, now {self.new.allocator}, and this case allocates "
                f"much. Measure it with --allocator {self.old.allocator}"
            )
        if not old.processes or not new.processes:
            return "a verdict needs samples.csv, and it has no samples of this case"
        if self.relative and not all(self._numpy_times(new.case)):
            return "--relative needs NumPy's time for this case on both sides"
        return ""

    def _is_same_hardware(self, old: str, new: str) -> bool:
        return old == new and not hardware_differences(
            self.old.info.machines.get(old, {}), self.new.info.machines.get(new, {})
        )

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
        elif self.is_paired and len(old.processes) == len(new.processes):
            ratio = statistics.paired_ratio(old.processes, new.processes, cases)
        else:
            # The probe is Python and NumPy code itself, so an upgrade would pass for a busy machine.
            then, now = self.old.versions_of(case.kernel), self.new.versions_of(case.kernel)
            same_probe = all(then.get(name) == now.get(name) for name in ("python", "numpy"))
            threaded = any((side.cpu_over_wall or 0) > ONE_CORE for side in (old, new))
            slowdown = statistics.machine_slowdown(old.processes, new.processes, same_probe, threaded)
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


def _differences(old: Case, new: Case) -> str:
    names = ("params", "dtype", "threads", "device")
    pairs = ((name, getattr(old, name), getattr(new, name)) for name in names)
    return "; ".join(f"{name} was {then}, now {now}" for name, then, now in pairs if then != now)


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

"""Picks the newest measurement of each case from several runs. Runs are never pooled."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from pybench.runners.registry import BUILT_IN
from pybench.suite.records import BENCHMARK_COMMAND, Case, Measurement, Run
from pybench.suite.text import counted

_KEPT_APART = {"check": "checks", "bisect": "checks", BENCHMARK_COMMAND: "timed blocks"}
_Item = TypeVar("_Item")
_Key = TypeVar("_Key", bound=Hashable)


@dataclass(frozen=True, eq=False)
class Result:
    measurement: Measurement
    run: Run
    speedup: float | None = None
    """Over NumPy, where that was timed on the same machine, workload and code."""
    is_outdated: bool = False
    """A newer run measured other code under this kernel's name."""


def headline_runs(runs: Sequence[Run]) -> tuple[list[Run], list[str]]:
    """The runs that belong in one table, and what is said of the others.

    A check measures a change that may have been refused, and a block's labels are no frameworks. So either
    kind is shown only where there is nothing else.
    """
    kinds = grouped(runs, lambda run: _KEPT_APART.get(run.info.command, ""))
    shown = next((kind for kind in ("", *_KEPT_APART.values()) if kind in kinds), "")
    return kinds.pop(shown, []), [
        f"Kept apart from these results: {counted(len(others), 'run')} of {kind}, such as "
        f"{others[-1].folder.resolve().name}. Name one alone to see it."
        for kind, others in kinds.items()
    ]


def latest_results(runs: Iterable[Run]) -> list[Result]:
    """`runs` are oldest first. The results are grouped by workload, with NumPy's first and rivals last."""
    newest: dict[Case, Result] = {}
    newest_run: dict[Case, Run] = {}
    by_plan: dict[tuple[Case, str], Case] = {}
    for run in runs:
        for measurement in run.measurements:
            case = measurement.case
            # A case that failed before its inputs were made has no dtype. It stands for the same case.
            earlier = by_plan.get((case.in_plan, case.machine))
            if earlier and not (earlier.dtype and case.dtype):
                del newest[earlier]
            by_plan[case.in_plan, case.machine] = case.identity
            newest[case.identity] = Result(measurement, run)
            newest_run[case.workload] = run
    measurements = {case: result.measurement for case, result in newest.items()}
    numpy = {m.workload: newest[case] for case, m in measurements.items() if m.is_reference}
    place = {key: rank for rank, key in enumerate(dict.fromkeys(m.workload for m in measurements.values()))}

    def order(case: Case) -> tuple[object, ...]:
        rival = case.kernel * bool(measurements[case].same_as)
        return place[measurements[case].workload], rival, framework_order(case.framework), case.device

    return [
        replace(
            newest[case],
            speedup=_speedup(newest[case], numpy.get(measurements[case].workload)),
            is_outdated=newest[case].run.has_other_code(case.kernel, newest_run[case.workload]),
        )
        for case in sorted(newest, key=order)
    ]


def by_workload(results: Iterable[Result]) -> list[list[Result]]:
    return list(grouped(results, lambda result: result.measurement.workload).values())


def grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    groups: dict[_Key, list[_Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def framework_order(name: str) -> tuple[int, str]:
    """NumPy first, and each variant after its framework."""
    frameworks, framework = list(BUILT_IN), framework_of(name)
    return frameworks.index(framework) if framework in frameworks else len(frameworks), name


def framework_of(label: str) -> str:
    """Without the variant, the device or the rival."""
    return label.partition(" ")[0].partition(":")[0]


def _speedup(result: Result, numpy: Result | None) -> float | None:
    kernel, seconds = result.measurement.workload.kernel, result.measurement.median_s
    if numpy is None or result.run.has_other_code(kernel, numpy.run):
        return None
    return numpy.measurement.median_s / seconds if numpy.measurement.median_s and seconds else None

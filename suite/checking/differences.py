"""Says how two runs differ apart from their times: in hardware, in software, and in how far to trust them."""

from collections.abc import Iterator, Mapping
from statistics import median
from typing import Any

from pybench.suite.records import Measurement, Run
from pybench.suite.text import counted

_ROUNDING = 1.1  # more than a spreadsheet that keeps two digits can do to a median


def hardware_obstacle(old: Run, descriptions: Mapping[str, Mapping[str, Any]], machines: set[str]) -> str:
    """Names how the old run's hardware differs from `machines`. Empty if it does not."""
    old_machines = {measurement.case.machine for measurement in old.measurements}
    differences = [
        difference
        for then in old.info.machines.values()
        for now in descriptions.values()
        for difference in hardware_differences(then, now)
    ]
    if old_machines != machines:
        differences.append(f"machine {', '.join(sorted(old_machines))}, now {', '.join(sorted(machines))}")
    elif not differences:
        return ""
    return (
        f"The old times are from other hardware ({'; '.join(dict.fromkeys(differences))}). Use "
        "`check --against GIT_REF`, which measures both sides here, or --relative, "
        "which compares ratios to NumPy."
    )


def hardware_differences(then: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    return [
        f"{name} was {value}, now {now[name]}"
        for name, value in then.items()
        if now.get(name, value) != value
    ]


def changes(old: Run, new: Run) -> Iterator[str]:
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
    if old.allocator != new.allocator:
        yield f"the allocator changed from {old.allocator} to {new.allocator}"
    if old.info.seed != new.info.seed:
        yield f"the seed changed from {old.info.seed} to {new.info.seed}"


def doubts(run: Run, side: str) -> Iterator[str]:
    if not run.info.finished:
        yield f"the {side} run is unfinished"
    if not run.info.validated:
        yield f"the {side} run's answers were not validated"
    if edited := [str(m.case) for m in run.measurements if _disagrees_with_samples(m)]:
        yield (
            f"in the {side} run, summary.csv and samples.csv disagree on {counted(len(edited), 'case')} "
            f"(the first is {edited[0]}): one was edited. The verdicts come from samples.csv"
        )


def _disagrees_with_samples(measurement: Measurement) -> bool:
    seconds = [sample for process in measurement.processes for sample in process.seconds]
    stated = measurement.median_s
    return bool(seconds and stated and not 1 / _ROUNDING < median(seconds) / stated < _ROUNDING)

"""Puts stored runs in the shape that a report needs, and says when and on what each was made."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from pybench.suite.records import Case, Run
from pybench.suite.text import counted


def timeline(runs: Sequence[Run]) -> list[Run]:
    """Oldest first. A run without a date counts as older than any with one."""
    parts = [part for run in _without_merged_shards(runs) for part in _split_by_age(run)]
    return list(_with_dtypes(sorted(parts, key=lambda run: run.info.started)))


def name_of(run: Run) -> str:
    """Never a path: a report is passed on."""
    name = run.folder.resolve().name
    return f"{name} (baseline)" if run.info.command == "baseline" else name


def date_of(run: Run) -> str:
    try:
        return f"{datetime.fromisoformat(run.info.started).astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    except (ValueError, OverflowError):
        return run.info.started


def commit_of(run: Run) -> str:
    commit, dash, state = (run.info.commit or "").partition("-")
    return f"{commit[:7]}{dash}{state}"


def caveats_of(run: Run) -> list[str]:
    info = run.info
    if not info.started and not info.machines and info.validated and info.finished:
        return ["no run.json, so its date, its versions and whether it finished are unknown"]
    progress = f" ({len(run.measurements):,} of {counted(info.planned, 'case')})" if info.planned else ""
    caveats = {
        f"unfinished{progress}": not info.finished,
        "kernels kept from before its last update have no date": info.command == "baseline"
        and not info.started,
        "answers not validated": not info.validated,
        "no samples.csv": any(m.ok for m in run.measurements)
        and not any(m.processes for m in run.measurements),
    }
    return [caveat for caveat, applies in caveats.items() if applies]


def _without_merged_shards(runs: Sequence[Run]) -> Iterator[Run]:
    """A shard beside the run that it was merged into would show as history, though it was measured once."""
    merges = [{m.case: m for m in run.measurements} for run in runs if run.info.command == "merge"]
    for run in runs:
        is_merged = (all(rows.get(m.case) == m for m in run.measurements) for rows in merges)
        if not (run.info.flags.get("shard") and any(is_merged)):
            yield run


def _split_by_age(run: Run) -> Iterator[Run]:
    """An updated baseline bears the update's date and commit, which the kernels that it kept do not share."""
    records = run.info.kernels if run.info.command == "baseline" else {}
    kept = {name for name, record in records.items() if "versions" in record}
    if old := tuple(m for m in run.measurements if m.case.kernel in kept):
        yield Run(run.folder, replace(run.info, started="", commit=None), old)
    yield replace(run, measurements=tuple(m for m in run.measurements if m.case.kernel not in kept))


def _with_dtypes(runs: Iterable[Run]) -> Iterator[Run]:
    """A case that failed before its inputs were made has no dtype. It belongs beside those that have one."""
    known: dict[Case, str] = {}

    def completed(case: Case) -> Case:
        return case._replace(dtype=known.get(case.workload, ""))

    for run in runs:
        cases = [measurement.case for measurement in run.measurements]
        known |= {case.workload._replace(dtype=""): case.dtype for case in cases if case.dtype}
        rows = (m if m.ok or m.case.dtype else replace(m, case=completed(m.case)) for m in run.measurements)
        yield replace(run, measurements=tuple(rows))

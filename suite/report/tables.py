"""The report's tables as plain values, for the page and for Markdown alike."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from pybench.runners.registry import REFERENCE
from pybench.suite.checking.comparison import HEADINGS
from pybench.suite.records import Case, Run
from pybench.suite.report.contents import MachineResults, by_workload, flags_of
from pybench.suite.report.history import Step, Visit
from pybench.suite.report.timeline import caveats_of, commit_of, date_of, name_of
from pybench.suite.store.latest import Result, framework_order
from pybench.suite.summary import SUMMARY_HEADINGS, summary_cells
from pybench.suite.text import format_bytes, format_ratio, format_seconds

_SUBJECT = ("kernel", "size", "framework")


@dataclass(frozen=True)
class Cell:
    text: str = ""
    number: float | None = None
    """What it sorts by, since "900 µs" is less than "1.10 ms"."""
    detail: str = ""
    """Said in smaller type."""
    kind: str = ""
    """How it is set: as a subject, framework, status or prose; a gap where a time would be; a row's best."""
    anchor: str = ""
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def __bool__(self) -> bool:
        return bool(self.rows)

    @property
    def numeric(self) -> list[bool]:
        columns = zip(*self.rows, strict=True)
        return [any(cell.number is not None or cell.kind == "gap" for cell in column) for column in columns]


def overview_table(machine: MachineResults) -> Table:
    """A row for each workload and a column for each framework. Empty if no frameworks can be compared."""
    workloads = by_workload(machine.results)
    if all(len(results) == 1 for results in workloads):
        return Table((), ())
    labels = sorted({_label(result) for results in workloads for result in results}, key=framework_order)
    has_speedups = any(result.speedup for results in workloads for result in results)
    rows = []
    for results in workloads:
        times = [r.measurement.median_s for r in results if r.measurement.median_s and not r.is_outdated]
        best = min(times) if len(times) > 1 else None
        cells = {_label(result): _standing(result, best, has_speedups) for result in results}
        subject = _subject(machine, results[0].measurement.case)[:2]
        rows.append([*subject, *(cells.get(label, Cell()) for label in labels)])
    return _table([*_SUBJECT[:2], *labels], rows)


def case_table(machine: MachineResults) -> Table:
    headings = ("status", "median", "spread", "vs numpy", "peak memory")
    return _result_table(machine, machine.results, headings)


def compile_table(machine: MachineResults) -> Table:
    compiled = [result for result in machine.results if result.measurement.compile_s]
    return _result_table(machine, compiled, ("compile", "first call", "median", "vs numpy", "break-even"))


def failure_table(machine: MachineResults) -> Table:
    failed = [result for result in machine.results if not result.measurement.ok]
    return _result_table(machine, failed, ("status", "reason"))


def note_table(machine: MachineResults) -> Table:
    return _result_table(machine, [r for r in machine.results if r.measurement.notes], ("notes",))


def step_table(machine: MachineResults) -> Table:
    """Newest first."""
    steps = [(visit, visit.step) for track in machine.tracks for visit in track.visits if visit.step]
    steps.sort(key=lambda pair: pair[0].run.info.started, reverse=True)
    headings = (*_SUBJECT, "verdict", "new / old", "old", "new", "from", "to", "what changed")
    return _table(headings, [_step_row(machine, visit, step) for visit, step in steps])


def run_table(runs: Sequence[Run]) -> Table:
    """Newest first."""
    rows = [
        [
            Cell(name_of(run), kind="subject"),
            Cell(date_of(run)),
            Cell(commit_of(run)),
            Cell(f"{len(run.measurements):,}", len(run.measurements)),
            Cell("; ".join(caveats_of(run)), kind="prose"),
        ]
        for run in reversed(runs)
    ]
    return _table(("run", "started", "commit", "cases", "caveats"), rows)


def _table(headings: Sequence[str], rows: Sequence[Sequence[Cell]]) -> Table:
    """Columns that are empty throughout are left out."""
    shown = [index for index in range(len(headings)) if any(row[index].text for row in rows)]
    return Table([headings[index] for index in shown], [[row[index] for index in shown] for row in rows])


def _label(result: Result) -> str:
    return result.measurement.case.framework_text


def _subject(machine: MachineResults, case: Case, flags: tuple[str, ...] = ()) -> list[Cell]:
    return [
        Cell(case.kernel, kind="subject", anchor=machine.anchor(case.kernel)),
        Cell(machine.workload_text(case), kind="subject"),
        Cell(case.framework_text, kind="framework", flags=flags),
    ]


def _standing(result: Result, best: float | None, has_speedups: bool) -> Cell:
    measurement = result.measurement
    if not measurement.ok:
        return Cell(measurement.status.value, kind="gap", flags=flags_of(result))
    is_best = measurement.median_s == best and not result.is_outdated
    time = Cell(format_seconds(measurement.median_s), kind="best" * is_best, flags=flags_of(result))
    if measurement.case.framework == REFERENCE or not has_speedups:
        return replace(time, number=measurement.median_s)
    if not result.speedup:
        return time  # without a number: the rest of its column sorts by speed-up
    return replace(time, text=format_ratio(result.speedup), number=result.speedup, detail=time.text)


def _result_table(machine: MachineResults, results: Sequence[Result], headings: Sequence[str]) -> Table:
    rows = []
    for result, texts in zip(results, summary_cells(results), strict=True):
        cells = _result_cells(result, dict(zip(SUMMARY_HEADINGS, texts, strict=True)))
        subject = _subject(machine, result.measurement.case, flags_of(result))
        rows.append([*subject, *(cells[heading] for heading in headings)])
    return _table([*_SUBJECT, *headings], rows)


def _result_cells(result: Result, summary: dict[str, str]) -> dict[str, Cell]:
    measurement = result.measurement
    median, q1, q3 = measurement.median_s, measurement.q1_s, measurement.q3_s
    numbers = {
        "median": median,
        "spread": (q3 - q1) / median if median and q1 and q3 else None,
        "vs numpy": result.speedup,
        "compile": measurement.compile_s,
        "break-even": measurement.break_even_calls or (math.inf if summary["break-even"] else None),
    }
    return {heading: Cell(summary[heading], number) for heading, number in numbers.items()} | {
        "status": Cell(summary["status"], kind="status"),
        "first call": _amount(measurement.first_call_s, format_seconds),
        "peak memory": _amount(measurement.peak_memory_bytes, format_bytes),
        "reason": Cell(measurement.message, kind="prose"),
        "notes": Cell(measurement.notes, kind="prose"),
    }


def _amount(value: float | None, text_of: Callable[[float], str]) -> Cell:
    return Cell() if value is None else Cell(text_of(value), value)


def _step_row(machine: MachineResults, visit: Visit, step: Step) -> list[Cell]:
    judgement = step.judgement
    texts = dict(zip(HEADINGS, judgement.cells(), strict=True))
    return [
        *_subject(machine, visit.measurement.case),
        Cell(texts["verdict"], kind="status"),
        Cell(texts["ratio"], judgement.ratio.value if judgement.ratio else None, texts["interval"]),
        Cell(texts["old"], judgement.old),
        Cell(texts["new"], judgement.new),
        *(Cell(commit_of(run) or name_of(run), detail=date_of(run)[:10]) for run in (step.since, visit.run)),
        Cell("; ".join(step.changes), kind="prose"),
    ]

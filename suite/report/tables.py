"""The report's tables as plain values, for the page and for Markdown alike."""

from collections.abc import Sequence
from dataclasses import replace

from pybench.suite.checking.comparison import HEADINGS
from pybench.suite.records import Case, Run
from pybench.suite.report.contents import MachineResults, flags_of
from pybench.suite.report.history import Step, Visit
from pybench.suite.report.timeline import caveats_of, commit_of, date_of, name_of
from pybench.suite.store.latest import Result, by_workload, framework_order, grouped
from pybench.suite.tables.model import Cell, Table
from pybench.suite.tables.results import TIME_HEADINGS, result_cells
from pybench.suite.tables.standings import framework_table, standing_of
from pybench.suite.text import format_ratio, format_seconds

_SUBJECT = ("kernel", "size", "framework")


def overview_table(machine: MachineResults) -> Table:
    """A row for each workload and rival, and a column for each framework. Empty with nothing to compare."""
    workloads = by_workload(machine.results)
    if all(len(results) == 1 for results in workloads):
        return Table((), ())
    labels = sorted({_label(result) for results in workloads for result in results}, key=framework_order)
    has_speedups = any(result.speedup for results in workloads for result in results)
    rows = []
    for results in workloads:
        standing = standing_of(results)
        leaders = standing.leaders if len(standing.ranked) > 1 else []
        for own in grouped(results, lambda result: result.measurement.case.kernel).values():
            cells = {_label(result): _standing(result, result in leaders, has_speedups) for result in own}
            kernel, size, _ = _subject(machine, own[0].measurement.case)
            if original := own[0].measurement.same_as:
                kernel = replace(kernel, detail=f"rival of {original}")
            rows.append([kernel, size, *(cells.get(label, Cell()) for label in labels)])
    return Table([*_SUBJECT[:2], *labels], rows)


def totals_table(machine: MachineResults) -> Table:
    return framework_table(machine.results)


def case_table(machine: MachineResults) -> Table:
    headings = ("status", *TIME_HEADINGS, "peak memory")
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
    return Table(headings, [_step_row(machine, visit, step) for visit, step in steps])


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
    return Table(("run", "started", "commit", "cases", "caveats"), rows)


def _label(result: Result) -> str:
    return result.measurement.case.framework_text


def _subject(machine: MachineResults, case: Case, flags: tuple[str, ...] = ()) -> list[Cell]:
    return [
        Cell(case.kernel, kind="subject", anchor=machine.anchor(case.kernel)),
        Cell(machine.workload_text(case), kind="subject"),
        Cell(case.framework_text, kind="framework", flags=flags),
    ]


def _standing(result: Result, is_best: bool, has_speedups: bool) -> Cell:
    measurement = result.measurement
    if not measurement.ok:
        return Cell(measurement.status.value, kind="gap", flags=flags_of(result))
    text = " ".join(
        filter(None, (format_seconds(measurement.median_s), result_cells(result)["untimed"].text))
    )
    time = Cell(text, kind="best" * is_best, flags=flags_of(result))
    if measurement.is_reference or not has_speedups:
        return replace(time, number=measurement.median_s)
    if not result.speedup:
        return time  # without a number: the rest of its column sorts by speed-up
    return replace(time, text=format_ratio(result.speedup), number=result.speedup, detail=time.text)


def _result_table(machine: MachineResults, results: Sequence[Result], headings: Sequence[str]) -> Table:
    rows = []
    for result in results:
        cells = result_cells(result)
        subject = _subject(machine, result.measurement.case, flags_of(result))
        rows.append([*subject, *(cells[heading] for heading in headings)])
    return Table([*_SUBJECT, *headings], rows)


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

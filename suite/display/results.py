"""The closing table of a run, and that of a comparison."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pybench.suite.checking.comparison import HEADINGS, Comparison
from pybench.suite.display.terminal import say, show_table, status_style
from pybench.suite.records import Measurement, Run
from pybench.suite.store.format import LOG_MARK
from pybench.suite.store.latest import latest_results
from pybench.suite.summary import NUMERIC_HEADINGS, SUMMARY_HEADINGS, summary_cells
from pybench.suite.text import counted

_MANY_CASES = 4


def show_run(run: Run) -> None:
    results = latest_results([run])
    rows = summary_cells(results)
    say()
    show_table(SUMMARY_HEADINGS, rows, NUMERIC_HEADINGS)
    say()
    # Under the table, unwrapped: a reason is worth more than the width that a cell could give it.
    for line in _note_lines([result.measurement for result in results], run):
        say(line, "dim")
    for measurement in run.measurements:
        if not measurement.ok:
            reason = _with_log_path(measurement.message, run.folder)
            say(
                f"{_subject(measurement, run)}: {measurement.status}: {reason}",
                status_style(measurement.status),
            )


def show_comparison(comparison: Comparison, run_folder: Path | None) -> None:
    """All but the conclusion, which is the command's last line."""
    say()
    rows = [judgement.cells() for judgement in comparison.judgements]
    if rows:
        show_table(HEADINGS, rows, HEADINGS[2:], comparison.title)
        say()
    for judgement in comparison.judgements:
        if judgement.remark:
            remark = (
                f"{judgement.subject}: {judgement.verdict}: {_with_log_path(judgement.remark, run_folder)}"
            )
            say(remark, status_style(judgement.verdict) or "dim")
    for notice in comparison.notices:
        say(f"note: {notice}")


def _note_lines(measurements: Sequence[Measurement], run: Run) -> Iterator[str]:
    """Each case's own notes, then once each note that many cases share."""
    notes = [(_subject(each, run), each.notes.split("; ")) for each in measurements if each.notes]
    subjects: dict[str, list[str]] = {}
    for subject, own in notes:
        for note in own:
            subjects.setdefault(note, []).append(subject)
    shared = {note: cases for note, cases in subjects.items() if len(cases) >= _MANY_CASES}
    for subject, own in notes:
        if rest := [note for note in own if note not in shared]:
            yield f"{subject}: {'; '.join(rest)}"
    for note, cases in shared.items():
        yield f"{note}: {', '.join(cases)}"


def _subject(measurement: Measurement, run: Run) -> str:
    several = len(run.info.flags.get("threads", ())) > 1
    return str(measurement.case) + (f" on {counted(measurement.case.threads, 'thread')}" if several else "")


def _with_log_path(message: str, folder: Path | None) -> str:
    return message.replace(f"{LOG_MARK}logs/", f"{LOG_MARK}{folder}/logs/") if folder else message

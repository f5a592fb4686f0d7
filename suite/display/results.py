"""The closing table of a run, and that of a comparison."""

from pathlib import Path

from pybench.suite.checking.comparison import HEADINGS, Comparison
from pybench.suite.display.terminal import say, show_table, status_style
from pybench.suite.records import Measurement, Run
from pybench.suite.store.format import LOG_MARK
from pybench.suite.store.latest import latest_results
from pybench.suite.summary import NUMERIC_HEADINGS, SUMMARY_HEADINGS, summary_cells
from pybench.suite.text import counted


def show_run(run: Run) -> None:
    results = latest_results([run])
    rows = summary_cells(results)
    say()
    show_table(SUMMARY_HEADINGS, rows, NUMERIC_HEADINGS)
    say()
    # Under the table, unwrapped: a reason is worth more than the width that a cell could give it.
    for measurement in (result.measurement for result in results):
        if measurement.notes:
            say(f"{_subject(measurement, run)}: {measurement.notes}", "dim")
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


def _subject(measurement: Measurement, run: Run) -> str:
    several = len(run.info.flags.get("threads", ())) > 1
    return str(measurement.case) + (f", {counted(measurement.case.threads, 'thread')}" if several else "")


def _with_log_path(message: str, folder: Path | None) -> str:
    return message.replace(f"{LOG_MARK}logs/", f"{LOG_MARK}{folder}/logs/") if folder else message

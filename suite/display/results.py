"""The closing table of a run, and that of a comparison."""

from pathlib import Path

from pybench.runners.machine import versions
from pybench.suite.checking.comparison import HEADINGS, Comparison
from pybench.suite.display.terminal import say, show_table, status_style
from pybench.suite.planning.environments import differing
from pybench.suite.records import Run
from pybench.suite.store.format import with_log_path
from pybench.suite.store.latest import grouped, latest_results
from pybench.suite.tables.model import Table
from pybench.suite.tables.remarks import remarks, workload_titles
from pybench.suite.tables.results import summary_table
from pybench.suite.tables.standings import framework_table, verdict_lines
from pybench.suite.text import counted


def show_run(run: Run, verbose: bool = False, with_verdicts: bool = True) -> None:
    results = latest_results([run])
    title = workload_titles(results)
    say()
    show_table(summary_table(results))
    say()
    if with_verdicts and (verdicts := verdict_lines(results, title)):
        say("\n".join(verdicts) + "\n", "bold")
    machines = grouped(results, lambda result: result.measurement.case.machine)
    for machine, own in machines.items():
        if totals := framework_table(own):
            show_table(totals, machine * (len(machines) > 1))
            say()
    # Under the table, unwrapped: a reason is worth more than the width that a cell could give it.
    for line in remarks(results, title, verbose):
        say(line, "dim")
    if others := differing(versions(), run.info.versions):
        say(f"Measured with other versions than this environment has: {', '.join(others)}")
    several = len({measurement.case.threads for measurement in run.measurements}) > 1
    for failed in (measurement for measurement in run.measurements if not measurement.ok):
        subject = f"{failed.case}" + f" on {counted(failed.case.threads, 'thread')}" * several
        say(
            f"{subject}: {failed.status}: {with_log_path(failed.message, run.folder)}",
            status_style(failed.status),
        )


def show_comparison(comparison: Comparison, run_folder: Path | None) -> None:
    """All but the conclusion, which is the command's last line."""
    say()
    if table := Table(HEADINGS, (judgement.cells() for judgement in comparison.judgements), HEADINGS[2:]):
        show_table(table, comparison.title)
        say()
    for judgement in comparison.judgements:
        if judgement.remark:
            remark = with_log_path(judgement.remark, run_folder) if run_folder else judgement.remark
            say(
                f"{judgement.subject}: {judgement.verdict}: {remark}",
                status_style(judgement.verdict) or "dim",
            )
    for notice in filter(None, (*comparison.notices, comparison.sensitivity())):
        say(f"note: {notice}")

"""`pybench check` and `pybench compare`."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pybench.suite.commands.options import (
    Command,
    decorated,
    output_option,
    python_of,
    run_options,
    verbose_option,
)
from pybench.suite.errors import BadInput, Exit
from pybench.suite.files import require_writable
from pybench.suite.planning.options import RunOptions, parse_percent

if TYPE_CHECKING:
    from pybench.suite.checking.comparison import Comparison

_FILES = {"markdown": "Markdown", "junit": "JUnit XML", "json": "JSON", "plot": "a plot (.png, .svg or .pdf)"}
threshold_option = click.option(
    "--threshold", metavar="PERCENT", help="How much slower is a regression.  [default: 10]"
)


@dataclass(frozen=True)
class Judging:
    threshold: float | None
    strict: bool
    relative: bool
    files: dict[str, Path]


def judging_options(command: Command) -> Command:
    @functools.wraps(command)
    def gather(threshold: str | None, strict: bool, relative: bool, **values: Any) -> Any:
        files = {kind: file for kind in _FILES if (file := values.pop(kind))}
        for kind, file in files.items():
            require_writable(file, f"--{kind}")
        if "plot" in files and files["plot"].suffix.lower() not in (".png", ".svg", ".pdf"):
            raise BadInput(f"--plot takes a file that ends in .png, .svg or .pdf; not {files['plot']}")
        percent = None if threshold is None else parse_percent(threshold, "--threshold")
        return command(judging=Judging(percent, strict, relative, files), **values)

    file = click.Path(dir_okay=False, path_type=Path)
    decorators = [
        threshold_option,
        click.option("--strict", is_flag=True, help="Exit 4 when a case is inconclusive."),
        click.option(
            "--relative", is_flag=True, help="Compare ratios to NumPy, for times from other hardware."
        ),
        *(
            click.option(f"--{kind}", type=file, help=f"Write the verdicts as {what}.")
            for kind, what in _FILES.items()
        ),
    ]
    return decorated(gather, decorators)


@click.command()
@click.option("--baseline", metavar="NAME|PATH", help="Judge by this stored baseline.")
@click.option("--against", metavar="GIT_REF", help="Judge by this commit's kernels, measured now.")
@click.option(
    "--against-python",
    metavar="PATH",
    callback=python_of,
    help="Judge by this other environment, measured now.",
)
@judging_options
@run_options
@output_option
@click.option("--no-plots", is_flag=True, help="Do not draw the ratios into the run's folder.")
@verbose_option
def check(
    baseline: str | None,
    against: str | None,
    against_python: str | None,
    judging: Judging,
    options: RunOptions,
    output: Path,
    no_plots: bool,
    verbose: bool,
) -> Exit:
    """Measure, and exit 1 on a slow-down.

    \b
    Examples:
      pybench check --baseline main
      pybench check --against origin/main --kernel my.py --junit perf.xml
      pybench check --python next/bin/python --against-python .venv/bin/python --kernel my.py
    """
    from pybench.suite.checking.against import check_against
    from pybench.suite.checking.baselines import load_baseline
    from pybench.suite.checking.check import check_baseline
    from pybench.suite.display.progress import show_progress
    from pybench.suite.planning.resolving import resolve
    from pybench.suite.planning.settings import load_settings

    settings = load_settings().with_threshold(judging.threshold)
    is_measured_now = against is not None or against_python is not None
    with show_progress(verbose) as progress:
        if baseline is not None and not is_measured_now:
            stored = load_baseline(baseline, output)
            outcome = check_baseline(stored, options, settings, output, progress, judging.relative)
        elif is_measured_now and baseline is None and not judging.relative:
            resolved = resolve(options, settings)
            outcome = check_against(against, against_python, resolved, settings, output, progress)
        else:
            raise BadInput(
                "give either --baseline NAME (with --relative if need be), "
                "or --against GIT_REF, --against-python PATH or both"
            )
    if outcome.run and not no_plots:
        judging = replace(
            judging, files={"plot": outcome.run.folder / "plots" / "ratios.png"} | judging.files
        )
    return _report(outcome.comparison, judging, outcome.run.folder if outcome.run else None)


@click.command()
@click.argument("old")
@click.argument("new")
@judging_options
def compare(old: str, new: str, judging: Judging) -> Exit:
    """Judge the stored run NEW by the run OLD.

    \b
    Each is a run's folder or a baseline's name:
      pybench compare main results/20270105T093000Z-4f1c2a
    """
    from pybench.suite.checking.baselines import locate_run
    from pybench.suite.checking.compare import compare_runs
    from pybench.suite.planning.settings import load_settings
    from pybench.suite.store.reader import load_run

    settings = load_settings().with_threshold(judging.threshold)
    before, after = (load_run(locate_run(name, Path("results"))) for name in (old, new))
    title = f"{after.folder.resolve().name} against {before.folder.resolve().name}"
    return _report(compare_runs(before, after, settings, title, judging.relative), judging, None)


def _report(comparison: "Comparison", judging: Judging, run_folder: Path | None) -> Exit:
    from pybench.suite.checking.exports import write_exports
    from pybench.suite.display.results import show_comparison
    from pybench.suite.display.terminal import say

    code = comparison.exit_code(judging.strict)
    if not code and comparison.exit_code(strict=True):
        notice = "an inconclusive case does not fail the check; with --strict it exits 4"
        comparison = comparison.with_notices(notice)
    show_comparison(comparison, run_folder)
    if run_folder:
        say(f"Results: {run_folder}")
    for line in write_exports(comparison, judging.files, judging.strict):
        say(line)
    say(comparison.conclusion(), "bold red" if code else "bold")
    return code

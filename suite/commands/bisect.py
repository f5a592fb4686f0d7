"""`pybench bisect`."""

from pathlib import Path

import click

from pybench.suite.commands.check import threshold_option
from pybench.suite.commands.options import run_options, verbose_option
from pybench.suite.errors import Exit
from pybench.suite.planning.options import RunOptions, parse_percent


@click.command()
@click.option("--good", required=True, metavar="GIT_REF", help="A commit that was still fast.")
@click.option("--bad", default="HEAD", show_default=True, metavar="GIT_REF", help="A later one.")
@threshold_option
@run_options
@click.option(
    "--output", type=click.Path(path_type=Path), metavar="DIR", help="Keep each step's runs in this folder."
)
@click.option("--no-plots", is_flag=True, hidden=True, expose_value=False)
@verbose_option
def bisect(
    good: str, bad: str, threshold: str | None, options: RunOptions, output: Path | None, verbose: bool
) -> Exit:
    """Find the first slow commit, and exit 1 with its hash.

    The checkout is left alone. The exit code is 0 if nothing got slower, and 4 if it cannot tell.

    \b
    Example:
      pybench bisect --good v1.2 --kernel bench/ --frameworks numpy
    """
    from pybench.suite.checking import bisection
    from pybench.suite.display.progress import show_progress
    from pybench.suite.display.results import show_comparison
    from pybench.suite.display.terminal import say
    from pybench.suite.git import subject_of
    from pybench.suite.planning.resolving import resolve
    from pybench.suite.planning.settings import load_settings

    percent = None if threshold is None else parse_percent(threshold, "--threshold")
    settings = load_settings().with_threshold(percent)
    with show_progress(verbose, lists_cases=verbose) as progress:
        finding = bisection.bisect(good, bad, resolve(options, settings), settings, output, progress)
    if finding.comparison:
        show_comparison(finding.comparison, None)
    if finding.commit:
        say(f"{finding.commit[:10]} {subject_of(finding.commit)}")
    say(finding.conclusion, "bold red" if finding.code else "bold")
    return finding.code

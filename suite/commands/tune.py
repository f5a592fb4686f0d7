"""`pybench tune`."""

from pathlib import Path

import click

from pybench.suite.commands.options import output_option, run_options, verbose_option
from pybench.suite.commands.run import no_plots_option, show_files
from pybench.suite.errors import Exit, Stopped
from pybench.suite.planning.options import RunOptions, parse_seconds


@click.command()
@click.option("--budget", default="120", show_default=True, metavar="SECONDS", help="With the builds.")
@run_options
@output_option
@no_plots_option
@verbose_option
def tune(options: RunOptions, budget: str, output: Path, no_plots: bool, verbose: bool) -> Exit:
    """Find the fastest framework, rival, variant and thread count for one kernel.

    \b
    Examples:
      pybench tune --kernel heat3d
      pybench tune --kernel my.py:relax --size M --budget 300
      pybench tune --kernel my.py:relax --frameworks numba,jax --threads 1
    """
    from pybench.suite.display.progress import show_progress
    from pybench.suite.display.results import show_run
    from pybench.suite.display.terminal import say
    from pybench.suite.planning.resolving import resolve
    from pybench.suite.planning.settings import load_settings
    from pybench.suite.tuning import tuner
    from pybench.suite.tuning.verdict import verdict

    seconds, settings = parse_seconds(budget, "--budget"), load_settings()
    with show_progress(verbose) as progress:
        result, tuning = tuner.tune(resolve(options, settings), seconds, settings, output, progress)
    if result.measurements:
        show_run(result, verbose, with_verdicts=False)
    numpy = tuning.tried.get(tuning.reference)
    if numpy and numpy.ok:
        say("\n".join(["", *verdict(tuning), ""]))
    show_files(result, with_plots=not no_plots and not tuning.interruption)
    if tuning.interruption:
        raise Stopped(f"{str(tuning.interruption) or 'interrupted'}. What was measured is saved")
    if numpy is None:
        say("The budget ran out before NumPy had a time. Give a larger --budget, or a smaller --size")
        return Exit.NOTHING_TO_JUDGE
    return Exit.OK if numpy.ok else Exit.FAILED_CASE

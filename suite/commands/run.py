"""`pybench run` and `pybench plot`."""

from collections.abc import Sequence
from pathlib import Path

import click

from pybench.suite.commands.options import many_machine_options, output_option, verbose_option
from pybench.suite.errors import BadInput, Exit
from pybench.suite.execution.cluster.address import Scheduler
from pybench.suite.planning.options import RunOptions
from pybench.suite.records import Run

no_plots_option = click.option("--no-plots", is_flag=True, help="Do not draw the plots.")


@click.command()
@many_machine_options
@output_option
@click.option("--resume", metavar="RUN", help="Measure what an interrupted run still lacks.")
@no_plots_option
@verbose_option
def run(
    options: RunOptions,
    scheduler: Scheduler | None,
    output: Path,
    resume: str | None,
    no_plots: bool,
    verbose: bool,
) -> Exit:
    """Compile, validate and time kernels, then plot them.

    \b
    Examples:
      pybench run --kernel heat3d --frameworks jax,dace
      pybench run --kernel my.py --size S --quick
      pybench run --kernel go_fast --sweep N=100,1000,5000
      pybench run --kernel slow_f --threads 1,2 --dtype float32
      pybench run --kernel all --scheduler tcp://head-node:8786
    """
    from pybench.suite.display.progress import show_progress
    from pybench.suite.display.results import show_run
    from pybench.suite.execution.running import resume_run, start_run
    from pybench.suite.planning.resolving import resolve
    from pybench.suite.planning.settings import load_settings

    settings = load_settings()
    with show_progress(verbose) as progress:
        if resume is None:
            result = start_run(resolve(options, settings), settings, output, progress, scheduler)
        else:
            result = resume_run(resume, output, options, settings, progress, scheduler)
    show_run(result, verbose)
    show_files(result, with_plots=not no_plots)
    return report_failures(result)


def show_files(result: Run, with_plots: bool) -> None:
    from pybench.suite.display.terminal import say

    say(f"Results: {result.folder}")
    if with_plots and result.measurements:
        try:
            draw_plots([result], result.folder / "plots", "png")
        except BadInput as error:
            say(f"warning: the results are saved, but not the plots: {error}", stderr=True)


def report_failures(result: Run) -> Exit:
    from pybench.suite.display.terminal import say
    from pybench.suite.execution.running import failed_cases

    if failed := failed_cases(result, result.info.flags.get("frameworks", ())):
        say(f"Failed: {', '.join(f'{m.case} ({m.status})' for m in failed)}", "bold red")
    return Exit.FAILED_CASE if failed else Exit.OK


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path), metavar="PATH...")
@click.option("--output", type=click.Path(path_type=Path), metavar="DIR", help="[default: PATH/plots]")
@click.option("--format", "extension", type=click.Choice(["png", "svg", "pdf"], False), default="png")
def plot(paths: tuple[Path, ...], output: Path | None, extension: str) -> None:
    """Draw stored results, taking the newest of each case.

    \b
    Examples:
      pybench plot results/
      pybench plot results/baselines/main --format svg --output figures
    """
    from pybench.suite.display.terminal import say
    from pybench.suite.store.latest import headline_runs
    from pybench.suite.store.reader import load_runs

    paths = paths or (Path("results"),)
    runs, notes = headline_runs(load_runs(paths, prefer_plain_runs=True))
    for note in notes:
        say(f"note: {note}", stderr=True)
    if not any(each.measurements for each in runs):
        raise BadInput(
            f"there is no measured case in {', '.join(map(str, paths))}. Make some with `pybench run`"
        )
    for unfinished in (each for each in runs if not each.info.finished):
        say(f"warning: {unfinished.folder} is unfinished, so cases may be missing", stderr=True)
    draw_plots(runs, output or (paths[0] if paths[0].is_dir() else paths[0].parent) / "plots", extension)


def draw_plots(runs: Sequence[Run], folder: Path, extension: str) -> None:
    from pybench.suite.display.terminal import say
    from pybench.suite.plots.files import save_plots
    from pybench.suite.store.latest import latest_results

    files = save_plots(latest_results(runs), folder, extension)
    say(f"Plots: {folder}")
    for file in files if len(files) <= 12 else ():
        say(f"  {file.name}")

"""`pybench baseline` and its subcommands."""

from pathlib import Path

import click

from pybench.suite.commands.options import output_option, run_options, verbose_option
from pybench.suite.errors import BadInput, Exit
from pybench.suite.planning.options import RunOptions
from pybench.suite.tables.model import Table


@click.group()
def baseline() -> None:
    """Save, list, show and remove baselines."""


@baseline.command()
@click.argument("name")
@run_options
@output_option
@verbose_option
@click.option("--force", is_flag=True, help="Replace an existing baseline.")
@click.option("--update", is_flag=True, help="Replace only the cases that --kernel and the others choose.")
def save(name: str, options: RunOptions, output: Path, verbose: bool, force: bool, update: bool) -> Exit:
    """Measure, and store the times as the baseline NAME.

    \b
    Examples:
      pybench baseline save main --kernel my.py --frameworks numpy,numba
      pybench baseline save main --update --kernel smooth
    """
    from pybench.suite.checking.baselines import baseline_folder, save_baseline, update_baseline
    from pybench.suite.display.progress import show_progress
    from pybench.suite.display.results import show_run
    from pybench.suite.display.terminal import say
    from pybench.suite.execution.running import failed_cases
    from pybench.suite.planning.resolving import resolve
    from pybench.suite.planning.settings import load_settings

    if force and update:
        raise BadInput("--force replaces all of a baseline and --update only part of it. Choose one")
    settings = load_settings()
    with show_progress(verbose) as progress:
        if update:
            result = update_baseline(name, options, settings, output, progress)
        else:
            result = save_baseline(name, resolve(options, settings), settings, output, progress, force)
    show_run(result, verbose)
    failed = failed_cases(result, options.frameworks)
    names = ", ".join(f"{measurement.case} ({measurement.status})" for measurement in failed)
    if result.folder != baseline_folder(name, output):
        say(
            f"The baseline was not saved. Mend or leave out: {names}. The run is in {result.folder}",
            "bold red",
        )
    else:
        say(
            f"Saved the baseline {name} in {result.folder}"
            + (f", with no times for {names}" if failed else "")
        )
    return Exit.FAILED_CASE if failed else Exit.OK


@baseline.command("list")
@output_option
def list_baselines(output: Path) -> None:
    """List the stored baselines."""
    from pybench.suite.checking.baselines import baseline_names, load_baseline
    from pybench.suite.display.terminal import say, show_table

    rows = []
    for name in baseline_names(output):
        try:
            stored = load_baseline(name, output)
        except BadInput as error:
            say(f"warning: {error}", stderr=True)
            continue
        info, cases = stored.info, str(len(stored.measurements))
        rows.append(
            [
                name,
                info.started[:16].replace("T", " "),
                cases,
                (info.commit or "")[:10],
                ", ".join(info.machines),
            ]
        )
    if rows:
        show_table(Table(("baseline", "saved (UTC)", "cases", "commit", "machine"), rows, ("cases",)))
    else:
        say(f"There is no baseline in {output / 'baselines'}. Make one with `pybench baseline save NAME`.")


@baseline.command()
@click.argument("name")
@output_option
@verbose_option
def show(name: str, output: Path, verbose: bool) -> None:
    """Show the cases of the baseline NAME."""
    from pybench.suite.checking.baselines import load_baseline
    from pybench.suite.display.results import show_run
    from pybench.suite.display.terminal import say

    stored = load_baseline(name, output)
    say(f"{stored.folder}: saved {stored.info.started[:16]} UTC on {', '.join(stored.info.machines)}")
    say(", ".join(f"{package} {version}" for package, version in stored.info.versions.items()), "dim")
    show_run(stored, verbose)


@baseline.command()
@click.argument("name")
@output_option
def remove(name: str, output: Path) -> None:
    """Delete the baseline NAME."""
    from pybench.suite.checking.baselines import remove_baseline
    from pybench.suite.display.terminal import say

    say(f"Removed {remove_baseline(name, output)}")

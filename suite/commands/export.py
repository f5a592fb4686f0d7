"""`pybench export`."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pybench.suite.commands.options import case_options
from pybench.suite.errors import Exit, JobFailed
from pybench.suite.planning.options import RunOptions

if TYPE_CHECKING:
    from pybench.suite.export.exporting import Exported


@click.command()
@case_options
@click.option(
    "--output", type=click.Path(path_type=Path), required=True, metavar="DIR", help="Where to write it."
)
@click.option("--no-checks", is_flag=True, help="Leave out the checks of indices, shapes and factorisations.")
def export(options: RunOptions, output: Path, no_checks: bool) -> Exit:
    """Write a kernel's compiled code as a package that does not need pybench.

    DIR/NAME_fast defines NAME with the original's signature, and DIR/test_NAME_fast.py compares the two.
    `--frameworks best` takes the fastest in the newest run under results/.

    \b
    Examples:
      pybench export --kernel my.py:smooth --frameworks numba --output fast
      pybench export --kernel heat3d --frameworks best --output fast
    """
    from pybench.suite.display.explanations import show_failure
    from pybench.suite.display.terminal import say
    from pybench.suite.execution.workers import open_workers
    from pybench.suite.export import choosing
    from pybench.suite.export.exporting import export_case
    from pybench.suite.export.folder import require_room
    from pybench.suite.planning.resolving import resolve
    from pybench.suite.planning.settings import load_settings

    settings, code = load_settings(), Exit.OK
    # The settings' lists of kernels, frameworks and sizes are for runs, which take many.
    lists = {name: getattr(options, name) for name in ("kernels", "frameworks", "sizes", "sweeps", "threads")}
    resolved = replace(resolve(options, settings), **lists)
    runs = choosing.stored_runs(resolved)
    with open_workers(resolved, settings) as workers:
        planned = choosing.plan_exports(resolved, settings, runs, workers.start)
        for each in (each for each in planned if not each.kernel.failure):
            require_room(output, choosing.exported_name(each.kernel))
        for each in planned:
            say(f"Exporting {each.case} ...", stderr=True)
            try:
                reported = choosing.reported(each, runs, each.case.framework)
                _show(export_case(each, output, not no_checks, reported, workers), output)
            except JobFailed as failure:
                show_failure(each.case, failure.status, str(failure), failure.log)
                code = Exit.FAILED_CASE
    return code


def _show(exported: "Exported", output: Path) -> None:
    from pybench.suite.display.terminal import say
    from pybench.suite.text import format_ratio, format_seconds

    name, facts, trial = exported.name, exported.facts, exported.trial
    say(
        f"Wrote {output / f'{name}_fast'}/ and {output / f'test_{name}_fast.py'}, which passes.",
        "bold",
    )
    say(f"  Use:       from {name}_fast import {name}")
    say(f"  Needs:     NumPy{' and ' * bool(facts['needs'])}{facts['needs']}")
    say(f"  Built for: {facts['built_for']}")
    if facts["needs_to_build"]:
        script = shlex.quote(str(output / f"{name}_fast" / "build.py"))
        say(f"  Built by:  python {script} (done here; it needs {facts['needs_to_build']})")
    times = f"{format_seconds(trial.seconds)}, against NumPy's {format_seconds(trial.original_s)}"
    say(f"  Speed-up:  {format_ratio(trial.original_s / trial.seconds)} in a plain process ({times})")
    if exported.run_s:
        ratio = format_ratio(trial.seconds / exported.run_s)
        say(f"  Time:      {ratio} the {format_seconds(exported.run_s)} that `run` reported")
    for reason in exported.reasons:
        say(f"  Slower:    {reason}")
    if trial.seconds > trial.original_s:
        say("warning: at this size the original is faster", stderr=True)

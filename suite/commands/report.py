"""`pybench report`."""

from pathlib import Path

import click


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path), metavar="PATH...")
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE.html|FILE.md",
    help="[default: PATH/report.html]",
)
def report(paths: tuple[Path, ...], output: Path | None) -> None:
    """Write stored results as one offline page, or as Markdown.

    The page shows the newest of each case, and its history where there are several runs or baselines.

    \b
    Examples:
      pybench report results/
      pybench report results/baselines/main results/baselines/next --output history.html
      pybench report results/ --output comment.md
    """
    from pybench.suite.display.terminal import say
    from pybench.suite.planning.settings import load_settings
    from pybench.suite.report.files import write_report

    paths = paths or (Path("results"),)
    file = output or (paths[0] if paths[0].is_dir() else paths[0].parent) / "report.html"
    for caveat in write_report(paths, file, load_settings()).caveats:
        say(f"note: {caveat}", stderr=True)
    say(f"Report: {file}")

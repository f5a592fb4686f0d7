"""`pybench merge`."""

from pathlib import Path

import click

from pybench.suite.commands.options import output_option
from pybench.suite.errors import BadInput, Exit


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="PATH...")
@output_option
def merge(paths: tuple[Path, ...], output: Path) -> Exit:
    """Join the runs that --shard made into one.

    \b
    Each PATH is a shard, or a folder that holds shards:
      pybench merge downloads/ --output results
    """
    from pybench.suite.commands.run import report_failures
    from pybench.suite.display.terminal import say
    from pybench.suite.execution.merge import merge_shards
    from pybench.suite.text import counted

    merged = merge_shards(paths, output)
    for warning in merged.warnings:
        say(f"warning: {warning}", stderr=True)
    say(f"Merged {counted(len(merged.run.measurements), 'case')} from {counted(merged.shards, 'shard')}")
    say(f"Results: {merged.run.folder}")
    code = report_failures(merged.run)
    if merged.gaps:
        raise BadInput(
            f"the merged run is marked unfinished: {'; '.join(merged.gaps)}. "
            "Run or resume those, then merge again"
        )
    return code

"""`pybench capture`."""

import re
import shlex
import signal
from pathlib import Path

import click

from pybench.suite.errors import BadInput, Exit

_EXAMPLE = "pybench capture -- python simulate.py"
_NONE_CALLED = "The command called no function of yours. Move its work into one, or name an installed one"


class _WithCommand(click.Command):
    """Click would drop the `--` that tells the names from the command."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta["command"] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "-- COMMAND..."]


@click.command(cls=_WithCommand)
@click.argument("names", nargs=-1, metavar="[package.module:NAME]...")
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    default="captured.py",
    show_default=True,
    metavar="FILE.py",
    help="The kernel file to write. Its data goes in FILE_data/, at most 256 MB for each kernel.",
)
@click.pass_context
def capture(context: click.Context, names: tuple[str, ...], output: Path) -> int:
    """Run a program once, and make kernels of the functions where its time goes.

    If the command fails, nothing is written, and the exit code is the command's.

    \b
    Examples:
      pybench capture -- python simulate.py --steps 100
      pybench capture plume.solver:Solver.step --output bench.py -- pytest
      pybench run --kernel captured.py
    """
    from pybench.suite.cache import scratch_space
    from pybench.suite.capture.command import run_command
    from pybench.suite.capture.findings import read_findings
    from pybench.suite.capture.kernel_file import data_folder, require_new, write_kernel_file
    from pybench.suite.capture.showing import show_findings
    from pybench.suite.display.terminal import say
    from pybench.suite.planning.settings import load_settings

    if not (command := context.meta["command"]):
        raise BadInput(f"there is no command. Give it after --, as in: {_EXAMPLE}")
    named = [_name(part) for name in names for part in ([name] if "/" in name else name.split(","))]
    require_new(output)
    with scratch_space(load_settings().cache_limit) as spool:
        code, seconds = run_command(command, named, spool)
        if code:
            ending = f"exit code {code}" if code > 0 else f"signal {signal.strsignal(-code)!r}"
            say(
                f"error: the command failed, with {ending}, so nothing was written. Mend it first",
                stderr=True,
            )
            return code if code > 0 else 128 - code
        findings = read_findings(spool, seconds, named)
        if findings is None:
            raise BadInput(
                f"{command[0]} started no Python that could be watched. That takes Python 3.11 or later, "
                "without -I, -E or -S, and with PYTHONPATH passed on"
            )
        show_findings(findings, named)
        kept = [each for each in findings.functions if each.call]
        if not kept:
            advice = "The reasons are above" if findings.functions or named else _NONE_CALLED
            raise BadInput(f"no call could be kept, so nothing was written. {advice}")
        require_new(output)  # the program may have made it
        try:
            write_kernel_file(output, findings, command)
        except OSError as error:
            raise BadInput(f"cannot write {output}: {error.strerror}. Choose another --output") from error
    say(
        f"Wrote {output} and {data_folder(output)}/. Next: pybench run --kernel {shlex.quote(str(output))}",
        stderr=True,
    )
    return Exit.OK if {each.given for each in kept} >= set(named) else Exit.FAILED_CASE


def _name(text: str) -> str:
    if not (match := re.fullmatch(r"\s*(.+?)::?\s*([\w.]+)\s*", text)):
        raise BadInput(f"{text!r} is not package.module:NAME or SCRIPT.py:NAME. Put the command after --")
    return f"{match[1]}:{match[2]}"

"""The `pybench` command: the group, and the one place where an outcome becomes an exit code."""

import contextlib
import gc
import io
import os
import signal
import sys
import traceback
from typing import NoReturn

import click

from pybench.suite.cache import cache_root
from pybench.suite.commands import (
    baseline,
    bisect,
    capture,
    catalog,
    check,
    explain,
    export,
    merge,
    report,
    run,
    tune,
)
from pybench.suite.errors import BadInput, Exit, Stopped
from pybench.suite.text import printable

_COMMANDS_BY_PURPOSE: dict[str, tuple[click.Command, ...]] = {
    "Find the fastest way": (capture.capture, run.run, tune.tune),
    "Take it into your program": (export.export,),
    "Show and share results": (run.plot, report.report, merge.merge),
    "Find out why": (explain.inspect_kernel, explain.profile),
    "Catch a slow-down": (check.check, bisect.bisect, baseline.baseline, check.compare),
    "Look at this installation": (catalog.list_kernels, explain.doctor, catalog.cache),
}


class _GroupedByPurpose(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for purpose, commands in _COMMANDS_BY_PURPOSE.items():
            with formatter.section(purpose):
                formatter.write_dl([(f"{each.name:<8}", each.get_short_help_str(100)) for each in commands])


@click.group(
    cls=_GroupedByPurpose,
    commands=[command for commands in _COMMANDS_BY_PURPOSE.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="pybench-suite", prog_name="pybench")
def pybench() -> None:
    """Write a kernel once in NumPy; validate and time it on JAX, Numba, Pythran and DaCe.

    \b
    Examples:
      pybench run --kernel heat3d --frameworks jax,dace
      pybench capture -- python simulate.py
      pybench run --kernel captured.py
      pybench export --kernel captured.py --frameworks best --output fast
      pybench check --kernel captured.py --against main

    \b
    Exit codes:
      0 all is well     2 bad usage or input   4 nothing to judge by   130 interrupted
      1 a regression    3 a case failed       70 a fault in pybench
    """


def main() -> NoReturn:
    _prepare_process()
    try:
        code = pybench.main(prog_name="pybench", standalone_mode=False) or Exit.OK
    except click.ClickException as error:
        error.show()
        code = Exit.BAD_INPUT
    except BadInput as error:
        code = _complain(f"error: {error}", Exit.BAD_INPUT)
    except Stopped as stopped:
        code = _complain(str(stopped), Exit.INTERRUPTED)
    except (click.Abort, KeyboardInterrupt):
        code = _complain("interrupted", Exit.INTERRUPTED)
    except SystemExit as leaving:
        # Click and rich answer a closed pipe with exit 1, which here would mean a regression.
        code = Exit.INTERRUPTED if leaving.code == 1 else leaving.code
    except Exception:
        message = f"{traceback.format_exc()}\nThis is a fault in pybench itself. Please report it."
        code = _complain(message, Exit.INTERNAL_FAULT)
    gc.freeze()  # or leaving would spend a fifth of a second collecting pandas and matplotlib
    sys.exit(code)


def _prepare_process() -> None:
    # Matplotlib would otherwise write its font list under the home folder.
    os.environ.setdefault("MPLCONFIGDIR", str(cache_root() / "matplotlib"))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)


def _complain(message: str, code: Exit) -> Exit:
    with contextlib.suppress(OSError):
        click.echo(printable(message), err=True)
    return code

"""The options that several commands share."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from pybench.suite.errors import BadInput
from pybench.suite.options import RunOptions, parse_options

Command = Callable[..., Any]

output_option = click.option(
    "--output",
    type=click.Path(path_type=Path),
    default="results",
    show_default=True,
    metavar="DIR",
    help="The folder of runs and baselines.",
)


def _complete_kernel(context: click.Context, option: click.Parameter, start: str) -> list[str]:
    from pybench.kernels.catalog import bundled_files

    folder = Path(start[: start.rfind("/") + 1])
    paths = [f"{path}/" if path.is_dir() else str(path) for path in sorted(folder.glob("[!._]*"))]
    names = ["all", *bundled_files(), *(path for path in paths if path.endswith((".py", "/")))]
    return [name for name in names if name.startswith(start)]


def _complete_framework(context: click.Context, option: click.Parameter, start: str) -> list[str]:
    from pybench.suite.settings import load_settings
    from pybench.suite.variants import known_variants

    done = start[: start.rfind(",") + 1]
    try:
        return [done + name for name in known_variants(load_settings()) if (done + name).startswith(start)]
    except BadInput:
        return []


_CASE_OPTIONS = (
    click.option(
        "--kernel",
        "-k",
        "kernels",
        multiple=True,
        metavar="K",
        shell_complete=_complete_kernel,
        help="A bundled name, all, FILE.py, FILE.py:NAME or a folder. Repeat it, or use commas.",
    ),
    click.option(
        "--frameworks",
        "--framework",
        "-f",
        "frameworks",
        multiple=True,
        metavar="F,F",
        shell_complete=_complete_framework,
        help="numpy, jax, numba, pythran, dace, or a variant such as numba:parallel.",
    ),
    click.option(
        "--size", "sizes", multiple=True, metavar="S", help="A preset (S, M, L), or N=70,TSTEPS=100."
    ),
    click.option(
        "--threads", multiple=True, metavar="T,T", help="Thread counts.  [default: all usable cores]"
    ),
    click.option("--dtype", metavar="D", help="Convert the floating-point inputs, as to float32."),
    click.option(
        "--device", metavar="PLATFORM[:I]", help="cpu, gpu, or another that JAX lists.  [default: cpu]"
    ),
    click.option(
        "--seed", type=click.IntRange(min=0), metavar="N", help="The seed of the inputs.  [default: 0]"
    ),
    click.option(
        "--timeout", metavar="SECONDS", help="The limit for each build and each call.  [default: 300]"
    ),
    click.option("--memory-limit", metavar="8G", help="The limit for each worker.  [default: 80% of memory]"),
)
_RUN_OPTIONS = (
    click.option(
        "--sweep", "sweeps", multiple=True, metavar="N=1,2,3", help="Each of these values of a parameter."
    ),
    click.option("--quick", is_flag=True, help="One process and few samples."),
    click.option("--no-cache", is_flag=True, help="Ignore the builds of earlier runs."),
)


def case_options(command: Command) -> Command:
    """Adds the options that choose cases, and passes them on as `options: RunOptions`."""
    return _with_options(command, _CASE_OPTIONS)


def run_options(command: Command) -> Command:
    """As `case_options`, with those that only measuring takes."""
    return _with_options(command, (*_CASE_OPTIONS[:3], *_RUN_OPTIONS, *_CASE_OPTIONS[3:]))


def _with_options(command: Command, decorators: Sequence[Callable[[Command], Command]]) -> Command:
    @functools.wraps(command)
    def parse_then_run(**values: Any) -> Any:
        typed = {name: values.pop(name) for name in vars(RunOptions()) if name in values}
        return command(options=parse_options(**typed), **values)

    return decorated(parse_then_run, decorators)


def decorated(command: Command, decorators: Sequence[Callable[[Command], Command]]) -> Command:
    """As if `decorators` stood above `command`, in this order."""
    for decorate in reversed(decorators):
        command = decorate(command)
    return command

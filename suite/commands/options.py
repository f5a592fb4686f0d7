"""The options that several commands share."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from pybench.suite.errors import BadInput
from pybench.suite.execution.cluster.address import DEFAULT_WAIT_SECONDS, Scheduler
from pybench.suite.planning.options import RunOptions, parse_options, parse_seconds

Command = Callable[..., Any]

output_option = click.option(
    "--output",
    type=click.Path(path_type=Path),
    default="results",
    show_default=True,
    metavar="DIR",
    help="The folder of runs and baselines.",
)
verbose_option = click.option(
    "--verbose", "-v", is_flag=True, help="Show every note, and each step as it starts."
)


def _complete_kernel(context: click.Context, option: click.Parameter, start: str) -> list[str]:
    from pybench.kernels.catalog import bundled_files

    folder = Path(start[: start.rfind("/") + 1])
    paths = [f"{path}/" if path.is_dir() else str(path) for path in sorted(folder.glob("[!._]*"))]
    names = ["all", *bundled_files(), *(path for path in paths if path.endswith((".py", "/")))]
    return [name for name in names if name.startswith(start)]


def _complete_framework(context: click.Context, option: click.Parameter, start: str) -> list[str]:
    from pybench.suite.planning.settings import load_settings
    from pybench.suite.planning.variants import known_variants

    done = start[: start.rfind(",") + 1]
    try:
        return [done + name for name in known_variants(load_settings()) if (done + name).startswith(start)]
    except BadInput:
        return []


def _spell_shard(context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    if text is None or context.resilient_parsing:
        return None
    from pybench.suite.planning.shards import parse_shard

    return str(parse_shard(text))


def python_of(context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    if text is None or context.resilient_parsing:
        return None
    from pybench.suite.planning.environments import find_python

    return find_python(text, option.opts[0])


_CASE_OPTIONS = (
    click.option(
        "--kernel",
        "-k",
        "kernels",
        multiple=True,
        metavar="K",
        shell_complete=_complete_kernel,
        help="A bundled name, all, FILE.py[:NAME], package.module:NAME or a folder. Repeat, or use commas.",
    ),
    click.option(
        "--frameworks",
        "--framework",
        "-f",
        "frameworks",
        multiple=True,
        metavar="F,F",
        shell_complete=_complete_framework,
        help="numpy, jax, numba, pythran, dace, torch, cupy, or a variant such as numba:parallel.",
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
    click.option(
        "--allocator",
        metavar="level|system",
        help="level gives every framework the huge pages that NumPy gets.  [default: level]",
    ),
    click.option("--no-cache", is_flag=True, help="Ignore the builds of earlier runs."),
    click.option(
        "--python", metavar="PATH", callback=python_of, help="Measure in this other Python environment."
    ),
)
_MEASURING_OPTIONS = (*_CASE_OPTIONS[:3], *_RUN_OPTIONS, *_CASE_OPTIONS[3:])
_MANY_MACHINE_OPTIONS = (
    click.option(
        "--shard",
        metavar="I/N",
        callback=_spell_shard,
        help="Measure only part I of N, counting from 1. `pybench merge` joins the parts.",
    ),
    click.option(
        "--scheduler", metavar="ADDRESS", help="Measure on a Dask cluster: its address or scheduler file."
    ),
    click.option(
        "--scheduler-wait", metavar="SECONDS", help="How long to wait for a first worker.  [default: 30]"
    ),
)


def case_options(command: Command) -> Command:
    """Adds the options that choose cases, and passes them on as `options: RunOptions`."""
    return _with_options(command, _CASE_OPTIONS)


def run_options(command: Command) -> Command:
    """As `case_options`, with those that only measuring takes. They measure on this machine alone."""
    refused = [
        click.option(flag, hidden=True, expose_value=False, callback=_refuse_many_machines)
        for flag in ("--shard", "--scheduler")
    ]
    return _with_options(command, (*_MEASURING_OPTIONS, *refused))


def many_machine_options(command: Command) -> Command:
    """As `run_options`, with a shard in `options`, and `scheduler: Scheduler | None`."""

    @functools.wraps(command)
    def gather(scheduler: str | None, scheduler_wait: str | None, **values: Any) -> Any:
        if scheduler is None and scheduler_wait is not None:
            raise BadInput("--scheduler-wait has no use without --scheduler. Add that, or leave it out")
        if scheduler is not None and values["options"].python:
            raise BadInput("--python does not reach a cluster. Start its workers in that environment instead")
        wait = parse_seconds(scheduler_wait or DEFAULT_WAIT_SECONDS, "--scheduler-wait")
        return command(scheduler=None if scheduler is None else Scheduler(scheduler, wait), **values)

    return _with_options(gather, (*_MEASURING_OPTIONS, *_MANY_MACHINE_OPTIONS))


def _refuse_many_machines(context: click.Context, option: click.Parameter, value: str | None) -> None:
    if value is not None and not context.resilient_parsing:
        raise BadInput(
            f"{option.opts[0]} is for `pybench run` only: a verdict needs both sides measured on one "
            "machine. To split a baseline or a check among jobs, give each job its own --kernel"
        )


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

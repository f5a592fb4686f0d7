"""`pybench.run`: the command line's comparison, from Python."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from pybench.kernels.definition import Kernel, Param
from pybench.suite.api.definitions import as_call, define
from pybench.suite.api.kernel_results import KernelResults
from pybench.suite.api.messages import Messages
from pybench.suite.api.results import PathLike, Results
from pybench.suite.api.sending import pack
from pybench.suite.errors import BadInput
from pybench.suite.execution.execute import NORMAL, QUICK, Executor
from pybench.suite.execution.progress import Progress
from pybench.suite.execution.running import announce
from pybench.suite.execution.workers import Workers, open_workers
from pybench.suite.labels import plain
from pybench.suite.planning.discovery import KernelInfo, find_kernels
from pybench.suite.planning.options import parse_options
from pybench.suite.planning.plan import PlannedCase, plan_cases
from pybench.suite.planning.provenance import describe_run
from pybench.suite.planning.resolving import resolve
from pybench.suite.planning.settings import load_settings
from pybench.suite.planning.sizes import format_params
from pybench.suite.planning.variants import resolve_variants
from pybench.suite.records import RUN_COMMAND, Run

_Kernel: TypeAlias = PathLike | Callable[..., Any]
_Size: TypeAlias = str | Mapping[str, Param]


def run(
    kernel: _Kernel | Sequence[_Kernel],
    args: Sequence[Any] | None = None,
    frameworks: str | Sequence[str] | None = None,
    *,
    kwargs: Mapping[str, Any] | None = None,
    size: _Size | Sequence[_Size] | None = None,
    sweep: str | Mapping[str, Iterable[Param]] | None = None,
    threads: int | Sequence[int] | None = None,
    dtype: Any = None,
    device: str | None = None,
    timeout: float | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    quick: bool = False,
    no_cache: bool = False,
    quiet: bool = False,
    allocator: str | None = None,
) -> Results:
    """Compile, validate and time a kernel on each framework, in fresh processes.

    `kernel` is whatever `--kernel` takes, a function marked with @kernel, a plain function with its
    `args` and `kwargs`, or a list of those. The other keywords are the options of `pybench run`. A case
    that fails is a row with its `status` and `message`. No results are written until `.save(path)`.
    """
    wanted, args = _listed(kernel), () if args is None and kwargs is not None else args
    if not wanted:
        raise BadInput("no kernel was given. Give a function, a file or a bundled kernel's name")
    specs = [os.fspath(each) for each in wanted if isinstance(each, str | os.PathLike)]
    if specs and not (args is None and rtol is None and atol is None):
        raise BadInput(f"{specs[0]} brings its own inputs and tolerances. Give a function, or choose a size=")
    if args is not None and not (size is None and sweep is None):
        raise BadInput("args already have their size. Leave out size and sweep, or use @kernel(inputs=...)")
    given = None if args is None else as_call(args, kwargs)
    functions = [each for each in wanted if not isinstance(each, str | os.PathLike)]
    definitions = [define(function, given, rtol, atol) for function in functions]
    originals = (each.original.function for each in definitions if each.original)
    definitions[:0] = [define(f, given, rtol, atol) for f in dict.fromkeys(originals) if f not in functions]
    settings = load_settings()
    typed = parse_options(
        frameworks=list(map(str, _listed(frameworks))),
        threads=list(map(str, _listed(threads))),
        dtype=None if dtype is None else str(plain(dtype)),
        device=device,
        timeout=timeout,
        sizes=tuple(map(_size_text, _listed(size))),
        sweeps=_sweep_texts(sweep),
        quick=bool(quick),
        no_cache=bool(no_cache),
        allocator=allocator,
    )
    options = replace(resolve(typed, settings), kernels=tuple(specs))
    variants = resolve_variants(options.frameworks, settings)
    progress = Progress() if quiet else Messages()
    with open_workers(options, settings) as workers:
        kernels = _kernels(specs, definitions, workers)
        planned = plan_cases(kernels, variants, options)
        homes = {k.name: _home(d) for k, d in zip(kernels[::-1], definitions[::-1], strict=False)}
        info = describe_run([_at_home(each, homes) for each in planned], options, Path(), RUN_COMMAND)
        announce(planned, progress)
        finished = []
        for each in Executor(workers, progress).measure(planned, QUICK if quick else NORMAL):
            progress.finished(each.measurement)
            finished.append(each)
    measured = Run(Path.cwd(), replace(info, finished=True), tuple(each.measurement for each in finished))
    return KernelResults([measured], {each.measurement.case: each.log for each in finished})


def _kernels(specs: Sequence[str], definitions: Sequence[Kernel], workers: Workers) -> list[KernelInfo]:
    """Those of the specs, then those of the definitions. A name that is taken gets a number."""
    kernels = find_kernels(specs, workers.start, with_rivals=True) if specs else []
    for definition in definitions:
        packed = pack(definition, workers.scratch)
        namesakes = sum(kernel.function == packed.function for kernel in kernels)
        kernels.append(replace(packed, name=f"{packed.name}#{namesakes + 1}") if namesakes else packed)
    return kernels


def _home(definition: Kernel) -> Path:
    """The file that a saved run names. A notebook's cell has none, and its parcel will be gone."""
    file = Path(definition.function.__code__.co_filename)
    return file.absolute() if file.is_file() and "ipykernel" not in file.parent.name else Path("<notebook>")


def _at_home(planned: PlannedCase, homes: Mapping[str, Path]) -> PlannedCase:
    kernel = planned.kernel
    return replace(planned, kernel=replace(kernel, file=homes.get(kernel.name, kernel.file)))


def _listed(value: Any) -> list[Any]:
    is_several = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    return list(value) if is_several else [] if value is None else [value]


def _size_text(size: Any) -> str:
    is_values = isinstance(size, Mapping)
    return format_params({name: plain(value) for name, value in size.items()}) if is_values else str(size)


def _sweep_texts(sweep: Any) -> tuple[str, ...]:
    if not isinstance(sweep, Mapping):
        return tuple(map(str, _listed(sweep)))
    return tuple(
        ",".join(_size_text({name: value}) for value in _listed(values)) for name, values in sweep.items()
    )

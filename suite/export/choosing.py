"""Decides which case of each kernel is exported, and finds the time that `run` reported for it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pybench.runners.registry import REFERENCE
from pybench.runners.worker.job import Variant
from pybench.suite.errors import BadInput
from pybench.suite.planning.discovery import KernelInfo, StartJob, find_kernels
from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.plan import PlannedCase, plan_cases
from pybench.suite.planning.settings import Settings
from pybench.suite.planning.variants import known_variants, resolve_variants
from pybench.suite.records import Measurement, Run
from pybench.suite.store.reader import load_runs

BEST = "best"
RESULTS = Path("results")


def stored_runs(options: RunOptions) -> list[Run]:
    """Newest first. Only `best` cannot do without them."""
    try:
        return load_runs([RESULTS], prefer_plain_runs=True)[::-1]
    except BadInput as error:
        if options.frameworks == (BEST,):
            raise BadInput(f"best is taken from the runs under {RESULTS}/, but {error}") from None
        return []


def plan_exports(
    options: RunOptions, settings: Settings, runs: Sequence[Run], start: StartJob
) -> list[PlannedCase]:
    if not options.kernels:
        raise BadInput("name the kernel with --kernel, such as --kernel heat3d; `pybench list` shows them")
    variants = [] if options.frameworks == (BEST,) else resolve_variants(options.frameworks, settings)
    if len(options.frameworks) != 1 or len(variants) > 1:
        raise BadInput("export takes one framework. Give --frameworks numba, say, or --frameworks best")
    if variants and (obstacle := _obstacle(variants[0])):
        raise BadInput(
            f"{variants[0].name} cannot be exported, since {obstacle}. Choose numba, pythran, jax or dace"
        )
    planned = []
    for kernel in find_kernels(options.kernels, start):
        cases = plan_cases([kernel], variants or [Variant(REFERENCE)], options)
        if len(cases) > 1:
            raise BadInput("export takes one size and one number of threads. Leave out the others")
        planned.append(cases[0] if variants or kernel.failure else _best(cases[0], settings, runs))
    names = [exported_name(each.kernel) for each in planned]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise BadInput(f"two of these kernels are called {twice}. Export each to a folder of its own")
    return planned


def exported_name(kernel: KernelInfo) -> str:
    return kernel.function.rpartition(".")[2]


def reported(planned: PlannedCase, runs: Sequence[Run], framework: str) -> tuple[Run, Measurement] | None:
    """The newest time for this code, size, dtype and number of threads on this machine."""
    wanted = planned.case._replace(framework=framework).identity
    for run, measurement in _rows(planned.kernel, runs):
        found = measurement.case.identity._replace(dtype=run.info.flags.get("dtype") or "")
        if found == wanted and _has_timed(run, planned.kernel):
            return run, measurement
    return None


def _has_timed(run: Run, kernel: KernelInfo) -> bool:
    stored = run.info.kernels.get(kernel.name, {})
    return stored.get("code") in (None, kernel.code) or stored.get("own_code") == kernel.own_code


def _best(asked: PlannedCase, settings: Settings, runs: Sequence[Run]) -> PlannedCase:
    """It is exported at its own size, dtype and number of threads, unless others were asked for."""
    options, name, known = asked.options, asked.kernel.name, known_variants(settings)
    rows = list(_rows(asked.kernel, runs))
    if not rows:
        raise BadInput(
            f"no run under {RESULTS}/ has timed {name}. Make one with `pybench run`, or name a framework"
        )
    run = rows[0][0]
    timed = [each for its_run, each in rows if its_run is run and each.case.device == "cpu"]
    usable = [x for x in timed if x.case.framework in known and not _obstacle(known[x.case.framework])]
    if not usable:
        raise BadInput(f"{run.folder} has no ok case of {name} that can be exported. Run it on a compiler")
    usable = [x for x in usable if options.sizes and x.case.params == asked.case.params] or usable
    usable = [x for x in usable if x.case.threads in options.threads] or usable
    case = min(usable, key=lambda each: each.median_s or 0).case
    options = replace(
        options,
        sizes=options.sizes
        or ((case.size if case.size in asked.kernel.sizes else case.params,) if case.params else ()),
        threads=options.threads or ((case.threads,) if case.threads != run.info.usable_cores else ()),
        dtype=options.dtype or run.info.flags.get("dtype"),
    )
    return plan_cases([asked.kernel], resolve_variants([case.framework], settings), options)[0]


def _rows(kernel: KernelInfo, runs: Sequence[Run]) -> Iterator[tuple[Run, Measurement]]:
    return (
        (run, each)
        for run in runs
        for each in run.measurements
        if each.case.kernel == kernel.name and each.ok
    )


def _obstacle(variant: Variant) -> str | None:
    if variant.framework == REFERENCE:
        return "it is the code that you have"
    if variant.source or variant.options.get("unaided"):
        return "it is your own source under the framework's decorator"
    return "it leaves a part to Python" if variant.options.get("partial") else None

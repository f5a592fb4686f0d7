"""Plans a baseline's cases again, on today's code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pybench.runners.failures import Status
from pybench.runners.worker.job import Variant
from pybench.suite.errors import JobFailed
from pybench.suite.planning.discovery import KernelInfo, StartJob, find_kernels, split_specs
from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.plan import PlannedCase, plan_case
from pybench.suite.planning.provenance import find_again
from pybench.suite.planning.settings import Settings
from pybench.suite.planning.sizes import (
    ONLY_SIZE,
    Size,
    check_names,
    parse_params,
    parse_sizes,
    resolve_sizes,
)
from pybench.suite.planning.variants import known_variants, resolve_variants
from pybench.suite.records import Case, Run


@dataclass(frozen=True)
class Replan:
    cases: list[PlannedCase]
    without_baseline: list[str]
    """Kernels in the baseline's files that it does not hold."""


def is_gone(kernel: KernelInfo) -> bool:
    """Whether its file is missing or no longer defines it, rather than failing to import."""
    return str(kernel.failure).startswith("the kernel is gone")


def replan(
    baseline: Run, given: RunOptions, options: RunOptions, settings: Settings, start: StartJob
) -> Replan:
    """The baseline's cases. Any kernels, frameworks, sizes or threads that are `given` replace its own."""
    held, others = find_again(baseline, start)
    kernels = _chosen(given.kernels, held, others, start) if given.kernels else held
    requests = parse_sizes(options.sizes, options.sweeps)
    is_resized = bool(given.sizes or given.sweeps)
    if is_resized and not any(kernel.failure for kernel in kernels):
        check_names(parse_sizes(given.sizes, given.sweeps), kernels)
        requests = parse_sizes(given.sizes, given.sweeps)
    named = resolve_variants(given.frameworks, settings) if given.frameworks else []
    stored = [measurement.case for measurement in baseline.measurements]
    by_kernel: dict[str, list[Case]] = {}
    for case in stored:
        by_kernel.setdefault(case.kernel, []).append(case)
    variants = {} if named else _variants(stored, settings)
    planned: dict[Case, PlannedCase] = {}
    for kernel in kernels:
        is_held = kernel.name in by_kernel
        for case in by_kernel.get(kernel.name, stored):
            keeps_size = is_held and (kernel.failure or not is_resized)
            for size in [_size_now(kernel, case)] if keeps_size else resolve_sizes(kernel, requests):
                for threads in given.threads or (case.threads,):
                    for variant in named or [variants.get(case.framework, Variant(case.framework))]:
                        is_defined = named or variant.name in variants
                        subject = kernel if is_defined else _without_variant(kernel, variant.name)
                        each = plan_case(subject, size, variant, threads, options)
                        planned.setdefault(each.case.in_plan, each)
    return Replan(list(planned.values()), [k.name for k in others if not k.is_bundled and k not in kernels])


def _variants(stored: Sequence[Case], settings: Settings) -> dict[str, Variant]:
    """Those of the stored cases' variants that are still defined."""
    known = known_variants(settings)
    names = [name for name in dict.fromkeys(case.framework for case in stored) if name in known]
    return {variant.name: variant for variant in resolve_variants(names, settings)} if names else {}


def _without_variant(kernel: KernelInfo, name: str) -> KernelInfo:
    gone = JobFailed(Status.ERROR, f"{name} is no longer defined. Restore it, or save the baseline again")
    return replace(kernel, failure=kernel.failure or gone)


def _size_now(kernel: KernelInfo, case: Case) -> Size:
    """A preset is looked up again, so that an edited one shows as not comparable instead of being ignored."""
    if case.size in kernel.sizes:
        return Size(case.size, kernel.sizes[case.size])
    is_stale = not kernel.failure and (
        case.size == ONLY_SIZE or set(parse_params(case.params)) - set(kernel.parameters)
    )
    return (
        resolve_sizes(kernel, parse_sizes(()))[0] if is_stale else Size(case.size, parse_params(case.params))
    )


def _chosen(
    specs: Sequence[str], held: list[KernelInfo], others: list[KernelInfo], start: StartJob
) -> list[KernelInfo]:
    """A kernel in the baseline's files may be named without its file. It keeps its name in the baseline."""
    by_name = {kernel.name: kernel for kernel in (*others, *held)}
    names = split_specs(specs)
    chosen = [by_name[name] for name in names if name in by_name]
    if rest := [name for name in names if name not in by_name]:
        for kernel in find_kernels(rest, start):
            same_file = [k for k in held if k.file == kernel.file]
            twins = [k for k in same_file if k.function == kernel.function or not kernel.function]
            clashes = any(k.name == kernel.name for k in held)
            chosen += twins or [
                replace(kernel, name=f"{kernel.file.name}:{kernel.name}") if clashes else kernel
            ]
        # Naming a file or a folder must not hide that it has lost one of the baseline's kernels.
        places = [Path(spec).resolve() for spec in rest if Path(spec).exists()]
        chosen += [k for k in held if is_gone(k) and any(map(k.file.is_relative_to, places))]
    return chosen

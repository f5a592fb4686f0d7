"""Lists the cases that a run will measure."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from pybench.kernels.definition import Param
from pybench.runners import system
from pybench.runners.machine import this_machine
from pybench.runners.registry import REFERENCE
from pybench.runners.worker.job import SYSTEM, Job, Origin, Variant
from pybench.suite.errors import BadInput
from pybench.suite.limits import MAX_CASES
from pybench.suite.planning.discovery import KernelInfo, StartJob, find_kernels
from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.settings import Settings
from pybench.suite.planning.sizes import Size, check_names, format_params, parse_sizes, resolve_sizes
from pybench.suite.planning.variants import resolve_variants
from pybench.suite.records import Case


@dataclass(frozen=True, eq=False)
class PlannedCase:
    case: Case
    kernel: KernelInfo
    params: Mapping[str, Param]
    variant: Variant
    options: RunOptions
    origin: Origin = field(default_factory=Origin)

    def job(self, task: str) -> Job:
        return Job(
            task=task,
            file=str(self.kernel.file),
            function=self.kernel.function,
            params=dict(self.params),
            dtype=self.options.dtype,
            seed=self.options.seed or 0,
            allocator=self.options.allocator or SYSTEM,
            variant=self.variant,
            device=self.case.device,
            threads=self.case.threads,
            python=self.options.python,
            origin=self.origin,
        )


def plan_run(
    options: RunOptions, settings: Settings, start: StartJob, with_rivals: bool = False
) -> list[PlannedCase]:
    variants = resolve_variants(options.frameworks, settings)
    return plan_cases(find_kernels(options.kernels, start, with_rivals), variants, options)


def plan_cases(
    kernels: Sequence[KernelInfo], variants: Sequence[Variant], options: RunOptions
) -> list[PlannedCase]:
    requests = parse_sizes(options.sizes, options.sweeps)
    if not any(kernel.failure for kernel in kernels):
        check_names(requests, kernels)
    threads = options.threads or (system.usable_cores(),)
    planned = []
    for kernel in kernels:
        if kernel.failure:
            planned.append(plan_case(kernel, Size("", {}), variants[0], threads[0], options))
            continue
        sizes = resolve_sizes(kernel, requests)
        if len(planned) + len(sizes) * len(threads) * len(variants) > MAX_CASES:
            raise BadInput(f"this makes more than {MAX_CASES:,} cases, the most for one run. Split it up")
        planned += [
            plan_case(kernel, size, variant, count, options)
            for size in sizes
            for count in threads
            for variant in variants
        ]
    return planned


def plan_case(
    kernel: KernelInfo, size: Size, variant: Variant, threads: int, options: RunOptions
) -> PlannedCase:
    case = Case(
        kernel=kernel.name,
        framework=variant.name,
        size=size.label,
        params=format_params(size.params),
        dtype=options.dtype or "",
        threads=threads,
        device="cpu" if variant.framework == REFERENCE else options.device or "cpu",
        machine=this_machine().id,
    )
    return PlannedCase(case, kernel, size.params, variant, options)


def group_cases(planned: Iterable[PlannedCase]) -> list[list[PlannedCase]]:
    """The cases of each kernel and size, then its rivals'. They are compared, so they are timed together."""
    groups: dict[tuple[str, str], list[PlannedCase]] = {}
    for each in planned:
        groups.setdefault((each.kernel.same_as or each.case.kernel, each.case.params), []).append(each)
    return [sorted(group, key=lambda each: each.kernel.same_as) for group in groups.values()]


def plan_warnings(planned: Sequence[PlannedCase]) -> list[str]:
    warnings = [] if system.IS_LINUX else ["this is not Linux, so processes are not pinned to cores"]
    most, usable = max((each.case.threads for each in planned), default=0), system.usable_cores()
    if most > usable:
        warnings.append(
            f"{most} threads were asked for, but only {usable} core(s) can be used; they will share"
        )
    return warnings

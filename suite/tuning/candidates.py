"""Lists every way to run a kernel that `tune` may try."""

from collections.abc import Sequence
from dataclasses import replace

from pybench.runners.registry import REFERENCE
from pybench.runners.system import usable_cores
from pybench.runners.worker.job import Variant
from pybench.suite.errors import BadInput
from pybench.suite.planning.discovery import StartJob, find_kernels
from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.plan import PlannedCase, group_cases, plan_cases
from pybench.suite.planning.settings import Settings
from pybench.suite.planning.variants import known_variants, resolve_variants

_FOR_COMPARISON = ("unaided", "eager", "jit")
"""Options that show what a framework costs without something. They are tried only by name."""


def plan_candidates(options: RunOptions, settings: Settings, start: StartJob) -> list[PlannedCase]:
    """The first is the original on NumPy, with the most threads."""
    if not options.kernels:
        raise BadInput("tune needs a kernel. Name one with --kernel")
    threads = options.threads or (usable_cores(), max(usable_cores() // 2, 1), 1)
    options = replace(options, threads=tuple(sorted(set(threads), reverse=True)))
    kernels = find_kernels(options.kernels, start, with_rivals=True)
    groups = group_cases(plan_cases(kernels, _variants(options.frameworks, settings), options))
    if len(groups) > 1:
        found = ", ".join(f"{group[0].case.kernel} {group[0].case.size}" for group in groups[:4])
        raise BadInput(
            f"tune takes one kernel at one size, but there are {len(groups)}: {found}. "
            "Choose with --kernel FILE.py:NAME and --size"
        )
    return groups[0]


def _variants(names: Sequence[str], settings: Settings) -> list[Variant]:
    """A plain framework stands for its variants too."""
    named = [variant.name for variant in resolve_variants(names, settings)]
    more = [
        name
        for name, variant in known_variants(settings).items()
        if variant.framework in named and not any(map(variant.options.get, _FOR_COMPARISON))
    ]
    return resolve_variants([REFERENCE, *named, *more], settings)

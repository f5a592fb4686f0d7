"""Settles a run's options, once, from what the user gave, what a stored run had, and the settings."""

from dataclasses import replace

from pybench.suite.errors import BadInput
from pybench.suite.planning.discovery import portable_spec, split_specs
from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.settings import Settings
from pybench.suite.records import Run


def resolve(given: RunOptions, settings: Settings) -> RunOptions:
    return _over(given, settings.run)


def resolve_over_baseline(given: RunOptions, baseline: Run, settings: Settings) -> RunOptions:
    """The settings supply only the limits: the baseline has already said what is measured, and how."""
    stored = replace(RunOptions.of(baseline), no_cache=False, shard=None)
    limits = RunOptions(timeout=settings.run.timeout, memory_limit=settings.run.memory_limit)
    return _over(_over(given, stored), limits)


def resolve_resumed(given: RunOptions, run: Run) -> RunOptions:
    """The first command may be typed again with --resume added. Only the limits may differ."""
    stored = RunOptions.of(run)
    options = _over(replace(given, kernels=tuple(map(portable_spec, split_specs(given.kernels)))), stored)
    free = ("timeout", "memory_limit", "python")
    if changed := [
        name for name, value in vars(options).items() if value != vars(stored)[name] and name not in free
    ]:
        raise BadInput(
            f"a resumed run keeps its options, but these differ: {', '.join(changed)}. Leave them out"
        )
    return options


def _over(options: RunOptions, defaults: RunOptions) -> RunOptions:
    given = {name: value for name, value in vars(options).items() if value or (name, value) == ("seed", 0)}
    return replace(defaults, **given)

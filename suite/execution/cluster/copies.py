"""Runs a job on a worker's host, with copies of the modules that the client found."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib.machinery import ModuleSpec, PathFinder
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from pybench.runners.worker.job import Job


def run_with_copies(job: Job, report_phase: Callable[[str], None]) -> Any:
    """`job.extra` holds the real job's `task` and `extra`, and the folders of its `modules`."""
    sys.meta_path.insert(1, _CopyFinder(job.extra["modules"]))  # behind the finder that loads users' code
    real = replace(job, task=job.extra["task"], extra=job.extra["extra"])
    return resolve_name(real.task)(real, report_phase)


class _CopyFinder:
    """Finds exactly the modules that the client found, however they came to be on its path."""

    def __init__(self, modules: Mapping[str, Sequence[str]]) -> None:
        self._modules = modules

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self._modules:
            return None
        spec = PathFinder.find_spec(name, self._modules[name])
        if spec and spec.submodule_search_locations:
            # A namespace package would otherwise look for its folders again whenever sys.path changes.
            spec.submodule_search_locations = list(spec.submodule_search_locations)
        return spec

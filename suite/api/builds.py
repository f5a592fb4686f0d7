"""The builds of one compiled function. Each is made by a worker, loaded here, and compared with NumPy.

A worker builds as for a run, so the cache is shared and no compiler changes or ends this process.
"""

import contextlib
from collections.abc import Hashable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from pybench.kernels.definition import Kernel
from pybench.runners.adapter import Adapter, Request
from pybench.runners.compiler.frontend.closure import collect
from pybench.runners.compiler.trees import leaves_of
from pybench.runners.failures import OtherBuildNeeded, Unsupported, Wrong
from pybench.runners.machine import this_machine
from pybench.runners.measure.arguments import Arguments, Snapshot, exact_signature
from pybench.runners.measure.evidence import require_evidence
from pybench.runners.measure.validation import run_reference
from pybench.runners.system import usable_cores
from pybench.runners.worker.job import Job, Variant
from pybench.runners.worker.keywords import Keywords, call_of
from pybench.runners.worker.loading import load_request, with_keywords
from pybench.suite.api.definitions import define
from pybench.suite.api.hosting import HostedBuild
from pybench.suite.api.sending import pack
from pybench.suite.cache import cache_root
from pybench.suite.execution.workers import open_workers
from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.settings import Settings

_MOST_BUILDS = 64

Stored: TypeAlias = tuple[object, dict[Hashable, tuple[Path, bool, Any]]]
"""For another process: what the proved builds hold for, and each folder, `is_specialised` and `form`."""


@dataclass(frozen=True)
class Recipe:
    variant: Variant
    options: RunOptions
    settings: Settings
    checks: bool


class OriginalRaises(Exception):
    """NumPy has no answer to compare a build with. The argument is its exception."""


class Builds:
    def __init__(self, definition: Kernel, recipe: Recipe) -> None:
        self._definition, self._recipe = definition, recipe
        self._loaded: dict[Hashable, HostedBuild] = {}
        self._adopted: dict[Hashable, tuple[Path, bool, Any]] = {}
        self._fingerprint = self._current_fingerprint()

    def validated(
        self, args: Arguments, keywords: Keywords, needs_evidence: bool
    ) -> tuple[HostedBuild, bool]:
        """A build for these arguments, and whether it is proved for all of their kind."""
        definition = with_keywords(self._definition, len(args), keywords)
        with contextlib.suppress(
            Unsupported, OtherBuildNeeded
        ):  # NumPy may have its own word for these arguments
            if (build := self._known(definition, args)) and build.is_proved and build.terms(args):
                return build, True
        try:
            reference = run_reference(definition.function, Snapshot(args), definition.rtol, definition.atol)
        except Exception as error:
            raise OriginalRaises(error) from None
        try:
            require_evidence(reference)
            is_proof = True
        except Wrong:
            if needs_evidence:
                raise
            is_proof = False
        build = self._known(definition, args) or self._new(definition, args, keywords)
        build.check(reference)
        build.is_proved |= is_proof
        return build, is_proof

    def forget_outdated(self) -> None:
        if (now := self._current_fingerprint()) != self._fingerprint:
            self._fingerprint, self._loaded, self._adopted = now, {}, {}

    def stored(self) -> Stored:
        proved = {key: (x.folder, x.is_specialised, x.form) for key, x in self._loaded.items() if x.is_proved}
        return (self._fingerprint, this_machine().id), proved

    def adopt(self, stored: Stored) -> None:
        if stored[0] == (self._fingerprint, this_machine().id):
            self._adopted = stored[1]

    def _known(self, definition: Kernel, args: Arguments) -> HostedBuild | None:
        adapter, request = load_request(definition, args, self._job())
        for key in _keys(definition, adapter, request):
            if key in self._adopted and self._adopted[key][0].is_dir():
                folder, is_specialised, form = self._adopted.pop(key)
                build = self._loaded[key] = HostedBuild(
                    adapter, request, folder, self._recipe.variant, is_specialised
                )
                build.form, build.is_proved = form, True
            if key in self._loaded:
                return self._loaded[key]
        return None

    def _new(self, definition: Kernel, args: Arguments, keywords: Keywords) -> HostedBuild:
        adapter, request = load_request(definition, args, job := self._job())
        with open_workers(self._recipe.options, self._recipe.settings) as workers:
            sent = pack(
                define(self._definition.function, call_of(args, keywords), None, None), workers.scratch
            )
            built = workers.start(replace(job, file=str(sent.file), function=sent.function)).result()
            build = HostedBuild(
                adapter, request, Path(built["folder"]), self._recipe.variant, built["specialised"]
            )
        remember(self._loaded, _keys(definition, adapter, request)[build.is_specialised], build, _MOST_BUILDS)
        return build

    def _job(self) -> Job:
        return Job(
            "pybench.runners.worker.tasks:build",
            function=self._definition.function.__name__,
            variant=self._recipe.variant,
            device=self._recipe.options.device or "cpu",
            threads=usable_cores(),
            cache=str(cache_root()),
            checked=self._recipe.checks,
        )

    def _current_fingerprint(self) -> object:
        try:
            return collect(self._definition.function).fingerprint()
        except Unsupported:  # any change counts then
            return object()


def _keys(definition: Kernel, adapter: Adapter, request: Request) -> tuple[Hashable, Hashable]:
    """That of a build for all such arguments, and that of a specialised one."""
    general = definition.keywords, adapter.signature(request)
    return general, (general, exact_signature(tuple(leaves_of(request.args))))


def remember(table: dict[Hashable, Any], key: Hashable, value: Any, most: int) -> None:
    if len(table) >= most:
        del table[next(iter(table))]
    table[key] = value

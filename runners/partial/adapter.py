"""`F:partial` as an adapter around F's.

Which helpers a kernel reaches depends on its data, so they are chosen anew in each run. Their builds come
from the cache. What this adapter itself builds is only a list of them.
"""

import hashlib
import json
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pybench.runners.adapter import Adapter, Build, Compiled, Request
from pybench.runners.adapters.reporting import WARNING
from pybench.runners.build_cache import BuildCache, StoredBuild
from pybench.runners.explanation import Inspection, Profile
from pybench.runners.failures import Failure, Unsupported, Wrong
from pybench.runners.measure.arguments import Arguments, Snapshot, exact_signature
from pybench.runners.partial.calls import Dispatcher, LiveCall
from pybench.runners.partial.choosing import CHANGED_GLOBAL, Attempt, Chooser, build_key
from pybench.runners.partial.lifting import request_for
from pybench.runners.partial.shares import time_in_numpy
from pybench.runners.partial.survey import Helper, survey
from pybench.runners.partial.swapping import Swap
from pybench.runners.registry import PARTLY_COMPILED

_PLAN = "helpers.json"
_WORTH_A_BUILD, _MUCH = 0.01, 0.3  # of the kernel's time
_SHORT_CALL_SECONDS = 50e-6  # passing arguments in and out takes 5 µs on Numba, and 50 µs on JAX
_NOT_ONE_PROGRAM = "a partial build is several programs. Make one of its helpers the kernel"


class PartialAdapter(Adapter):
    def __init__(self, whole: Adapter, cache: BuildCache) -> None:
        self._whole, self._cache = whole, cache

    def signature(self, request: Request) -> str:
        return exact_signature(request.args)

    def build(self, request: Request, folder: Path) -> Build:
        stored = self._build(request, folder, lambda _: None)
        return Build(tuple(stored.notes), stored.specialised, stored.rewritten)

    def build_in(self, scratch: Path, request: Request, report_phase: Callable[[str], None]) -> StoredBuild:
        """In the place of the cache's own step, which could not say that the parts were cached."""
        return self._build(request, Path(tempfile.mkdtemp(dir=scratch)), report_phase)

    def load(self, request: Request, folder: Path) -> Compiled:
        return _PartlyCompiled(self._whole, request, json.loads(next(folder.rglob(_PLAN)).read_text()))

    def inspect(self, request: Request, folder: Path) -> Inspection:
        raise Unsupported(_NOT_ONE_PROGRAM)

    def profile(self, request: Request, folder: Path) -> Profile:
        raise Unsupported(_NOT_ONE_PROGRAM)

    def _build(self, request: Request, folder: Path, report_phase: Callable[[str], None]) -> StoredBuild:
        if request.as_written:
            raise Failure("partial goes with neither unaided nor a source. Take one out of the variant")
        report_phase("a NumPy call")
        helpers, chooser = survey(request), Chooser(self._whole, request, self._cache, report_phase)
        attempts = chooser.try_all([helper for helper in helpers if helper.share >= _WORTH_A_BUILD])
        if not _chosen(attempts):
            attempts += chooser.try_all([helper for helper in helpers if helper.share < _WORTH_A_BUILD])
        if not (chosen := _chosen(attempts)):
            raise _nothing_compiled(attempts)
        report_phase("a NumPy call")
        notes = [*_what_is_compiled([each.helper for each in chosen], request), *_what_is_left(attempts)]
        plan = {
            each.helper.identity: [(key, stored.folder, only) for stored, key, only in each.builds.values()]
            for each in chosen
        }
        builds = [built.stored for each in chosen for built in each.builds.values()]
        # Named for its parts, since the name stands for the build in the results.
        folder /= hashlib.sha256(repr([Path(each.folder).name for each in builds]).encode()).hexdigest()
        folder.mkdir()
        (folder / _PLAN).write_text(json.dumps(plan))
        return StoredBuild(
            str(folder),
            sum(each.compile_s for each in builds),
            [*notes, *(note for each in builds for note in each.notes)],
            specialised=True,
            rewritten=any(each.rewritten for each in builds),
            cached=all(each.cached for each in builds),
        )


def _chosen(attempts: Sequence[Attempt]) -> list[Attempt]:
    return [each for each in attempts if each.is_reached and not each.refusal]


def _nothing_compiled(attempts: Sequence[Attempt]) -> Failure:
    """With the reason of the innermost helper that takes much time, which is the one to mend."""
    refused = [(each.helper, each.refusal) for each in attempts if each.refusal]
    if wrong := [(helper, refusal) for helper, refusal in refused if isinstance(refusal, Wrong)]:
        return Wrong(f"in {wrong[0][0].name}, {wrong[0][1]}")
    if not refused:
        return Unsupported("the kernel calls no function of yours that could be compiled. Give it a helper")
    if len(refused) == 1:
        return Unsupported(f"it has no helper to compile, and is refused itself: {refused[0][1]}")
    helper, refusal = [refused[1], *(pair for pair in refused[1:] if pair[0].share > _MUCH)][-1]
    log = "\n".join(f"{helper.name}: {refusal}\n{refusal.log}" for helper, refusal in refused)
    return Unsupported(f"none of its helpers can be compiled. In {helper.name}: {refusal}", log)


def _what_is_compiled(helpers: list[Helper], request: Request) -> list[str]:
    times = sorted(zip(time_in_numpy(helpers, request), (helper.name for helper in helpers), strict=True))
    total = sum(share for (share, _), _ in times)
    names = [f"{name} ({_percent(share)})" if len(times) > 1 else name for (share, _), name in times[::-1]]
    notes = [f"{PARTLY_COMPILED}{', '.join(names)}, {_percent(total)} of NumPy's time"]
    if short := [name for (share, call), name in times if call < _SHORT_CALL_SECONDS and share > total / 4]:
        notes.append(
            f"{WARNING}each call of {', '.join(short)} is so short that passing its arguments in and out "
            "is much of this time. Give it more work in one call"
        )
    return notes


def _what_is_left(attempts: Sequence[Attempt]) -> list[str]:
    return [
        f"{WARNING}{each.helper.name} is left to Python, since its build is wrong: {each.refusal}"
        if isinstance(each.refusal, Wrong)
        else f"{each.helper.name} is left to Python: {each.refusal}"
        for each in attempts
        if each.refusal
    ]


def _percent(share: float) -> str:
    return "under 1%" if share < 0.01 else f"{min(share, 1):.0%}"


class _PartlyCompiled(Compiled):
    """One call of the kernel loads all that it needs. After that, nothing is loaded or compiled."""

    def __init__(self, adapter: Adapter, kernel: Request, plan: dict[str, list[list[str]]]) -> None:
        self._adapter, self._kernel, self._plan = adapter, kernel, plan
        self._loaded: dict[str, tuple[Compiled, Helper, int]] = {}
        dispatchers = [Dispatcher(helper) for helper in survey(kernel) if helper.identity in plan]
        self._swap = Swap(dispatchers)
        for each in dispatchers:
            each.supply = partial(self._load, each.helper)
        self.call(Snapshot(kernel.args).fresh())
        for each in dispatchers:
            each.supply, each.helper.example = None, ()
        if len([each for each in dispatchers if each.calls]) < len(plan):
            raise Unsupported("the kernel calls other helpers from run to run. Keep no state between calls")

    def call(self, prepared: Arguments) -> Any:
        with self._swap:
            return self._kernel.function(*prepared)

    def diagnose(self) -> None:
        for compiled, helper, digest in self._loaded.values():
            if helper.globals_digest() != digest:
                raise Unsupported(f"{helper.name}: {CHANGED_GLOBAL}")
            compiled.diagnose()

    def _load(self, helper: Helper, values: Arguments) -> list[LiveCall]:
        with self._swap.undone():
            request = request_for(helper, values, self._kernel)
            wanted, calls = build_key(self._adapter, request, values), []
            answer = request.function(*Snapshot(request.args).fresh())
            for folder, only_for in (
                entry[1:] for entry in self._plan[helper.identity] if entry[0] == wanted
            ):
                if folder not in self._loaded:
                    compiled = self._adapter.load(request, Path(folder))
                    self._loaded[folder] = compiled, helper, helper.globals_digest()
                calls.append(LiveCall(self._loaded[folder][0], values, answer, only_for))
        if not calls:
            raise Unsupported(f"{helper.name} gets other arguments from run to run. Keep them fixed")
        return calls

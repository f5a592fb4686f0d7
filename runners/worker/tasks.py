"""Building and timing a case. Each runs in a fresh worker, and answers with plain data."""

import gc
import hashlib
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from pybench.kernels.definition import Kernel
from pybench.runners.adapter import Compiled, Outputs
from pybench.runners.adapters.packing import unpacked
from pybench.runners.build_cache import StoredBuild
from pybench.runners.compiler.frontend.closure import collect
from pybench.runners.compiler.known_limits import refuse_known_limits
from pybench.runners.failures import Failure, Unsupported, Wrong
from pybench.runners.measure.arguments import Arguments, Snapshot, exact_signature
from pybench.runners.measure.timing import Timer
from pybench.runners.measure.validation import Reference, TooSensitive
from pybench.runners.partial.adapter import PartialAdapter
from pybench.runners.partial.hint import with_hint
from pybench.runners.registry import REFERENCE
from pybench.runners.worker.installed import loaded_files
from pybench.runners.worker.job import Job, Variant
from pybench.runners.worker.loading import (
    ReportPhase,
    build_cache,
    load_kernel,
    load_request,
    make_inputs,
    with_keywords,
)
from pybench.runners.worker.pausing import Alternation, pause, shift_heap
from pybench.runners.worker.references import FIRST, SECOND, load_reference

_Judge = Callable[[Reference, Outputs, bool], list[str]]

_UNSTEADY = (
    "the kernel's answer differs from call to call, so it cannot be checked. "
    "Draw random numbers in inputs(), fill all of np.empty, and keep no state between calls"
)


def build(job: Job, report_phase: ReportPhase) -> dict[str, Any]:
    """Makes its own inputs, so that it can run before the reference, or beside it."""
    kernel, args = make_inputs(load_kernel(job, report_phase), job, report_phase)
    args = Snapshot(args).fresh()
    report_phase("reading the kernel")
    gc.set_threshold(100_000)  # compilers make millions of small objects: collecting took a fifth of a build
    adapter, request = load_request(kernel, args, job)
    if isinstance(adapter, PartialAdapter):
        return _describe(adapter.build_in(Path(job.scratch), request, report_phase), args)
    try:
        return _describe(build_cache(job).get_or_build(adapter, request, report_phase), args)
    except Unsupported as refusal:
        report_phase("looking for helpers")
        raise with_hint(refusal, job.variant.framework, adapter, request) from refusal.__cause__


def time_calls(job: Job, report_phase: ReportPhase) -> dict[str, Any]:
    """`job.extra` is what `build` answered, or empty for NumPy."""
    return _time(*_load_reference(job, report_phase), job, report_phase)


def time_last_build(job: Job, report_phase: ReportPhase) -> dict[str, Any] | None:
    """As `time_calls`, with what `build` would answer under "build". None if `build` must run after all."""
    kernel, reference = _load_reference(job, report_phase)
    found = _confirm_build(kernel, reference.inputs.fresh(), job)
    return found and _time(kernel, reference, replace(job, extra=found), report_phase) | {"build": found}


def _load_reference(job: Job, report_phase: ReportPhase) -> tuple[Kernel, Reference]:
    kernel = load_kernel(job, report_phase)
    report_phase("loading")
    if job.alternates:
        shift_heap()
    reference = load_reference(kernel, job, FIRST)
    assert reference
    return with_keywords(kernel, len(reference.names), reference.keywords), reference


def _confirm_build(kernel: Kernel, args: Arguments, job: Job) -> dict[str, Any] | None:
    stored = _find_build(kernel, args, job)
    return _describe(stored, args) if stored and Path(stored.folder).name == job.extra["last"] else None


def _find_build(kernel: Kernel, args: Arguments, job: Job) -> StoredBuild | None:
    try:
        return build_cache(job).find(*load_request(kernel, args, job))
    except Exception:
        return None  # `build` will meet the same fault, and report it


def _describe(stored: StoredBuild, args: Arguments) -> dict[str, Any]:
    return asdict(stored) | {"built_for": _identity(args)}


def _time(kernel: Kernel, reference: Reference, job: Job, report_phase: ReportPhase) -> dict[str, Any]:
    compiled = _load_build(kernel, reference.inputs.fresh(), job)
    if job.pauses:
        pause(report_phase, "loading")

    def judge(reference: Reference, outputs: Outputs, is_first_call: bool) -> list[str]:
        report_phase("checking")
        try:
            notes = reference.check(outputs)
        except TooSensitive:
            raise
        except Wrong as wrong:
            report_phase("a NumPy call")
            if _is_reference(kernel, job) or not reference.is_steady:
                raise Wrong(f"{_UNSTEADY} ({wrong})") from wrong
            if not is_first_call:
                raise Wrong(f"the answer differs from call to call: right at first, then {wrong}") from wrong
            report_phase("the build")
            compiled.diagnose()
            # The faults of a port or a pass are the user's own, and helpers were looked at one by one.
            if not (job.variant.source or job.variant.passes or job.variant.options.get("partial")):
                _, plain = unpacked(*load_request(kernel, reference.inputs.fresh(), job))
                refuse_known_limits(collect(plain.function), plain.args, compiled.copies_to_transpose)
            raise
        report_phase("a call")
        return notes

    timer = Timer(compiled, reference.inputs, list(reference.changed), lambda: report_phase("a call"))
    report_phase("a call")
    hand_over = Alternation(job.cores, report_phase).hand_over if job.alternates else None
    timing = timer.measure(job.sampling, partial(judge, reference), hand_over)
    if job.is_thorough:
        untimed_s = timer.untimed_seconds(min(timing.seconds))
        notes = _check_second_input(kernel, compiled, job, judge)
        is_said = any("widened" in note for note in timing.notes)
        timing = replace(timing, untimed_s=untimed_s, notes=timing.notes + ([] if is_said else notes))
    return asdict(timing) | {"loaded": loaded_files(job.origin) if job.is_thorough else []}


def _load_build(kernel: Kernel, args: Arguments, job: Job) -> Compiled:
    if job.extra and job.extra["built_for"] != _identity(args):
        raise Failure("inputs() gives other shapes or scalars each time. Draw random numbers from its rng")
    adapter, request = load_request(kernel, args, job)
    return adapter.load(request, Path(job.extra.get("folder", job.scratch)))


def _check_second_input(kernel: Kernel, compiled: Compiled, job: Job, judge: _Judge) -> list[str]:
    """One input can hide a fault, such as a branch that it never takes."""
    second = None if _is_reference(kernel, job) else load_reference(kernel, job, SECOND)
    if second is None or not _serves(kernel, args := second.inputs.fresh(), job):
        return []
    try:
        prepared = compiled.prepare(args)
        return judge(second, compiled.outputs(prepared, compiled.call(prepared)), True)
    except (Unsupported, TooSensitive):  # the build holds the first input's lengths, say
        return []
    except Wrong as wrong:
        raise Wrong(f"right on these inputs, but not on those of --seed {job.seed + 1}: {wrong}") from wrong


def _is_reference(kernel: Kernel, job: Job) -> bool:
    return job.variant == Variant(REFERENCE) and not kernel.original


def _serves(kernel: Kernel, args: Arguments, job: Job) -> bool:
    if not job.extra or job.extra["built_for"] == _identity(args):
        return True
    found = _find_build(kernel, args, job)
    return found is not None and found.folder == job.extra["folder"]


def _identity(args: Arguments) -> str:
    return hashlib.sha256(exact_signature(args).encode()).hexdigest()

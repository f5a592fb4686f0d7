"""The three steps of measuring a case. Each runs in a fresh worker, and answers with plain data."""

import hashlib
import os
import pickle
import signal
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from pybench.kernels.definition import Kernel
from pybench.runners.adapter import Compiled, Outputs
from pybench.runners.build_cache import BuildCache, StoredBuild
from pybench.runners.compiler.frontend.closure import collect
from pybench.runners.compiler.known_limits import refuse_known_limits
from pybench.runners.failures import Failure, Wrong
from pybench.runners.measure.arguments import Arguments, Snapshot, byte_size, exact_signature
from pybench.runners.measure.timing import Timer
from pybench.runners.measure.validation import Reference, run_reference
from pybench.runners.registry import REFERENCE
from pybench.runners.worker.job import PAUSED, Job, Variant
from pybench.runners.worker.loading import ReportPhase, load_kernel, load_request, make_inputs

_UNSTEADY = (
    "the kernel's answer differs from call to call, so it cannot be checked. "
    "Draw random numbers in inputs(), fill all of np.empty, and keep no state between calls"
)


def make_reference(job: Job, report_phase: ReportPhase) -> dict[str, Any]:
    """Store the inputs and NumPy's answer, for every process that times this kernel at this size."""
    kernel = load_kernel(job, report_phase)
    args = make_inputs(kernel, job, report_phase)
    report_phase("a NumPy call")
    reference = run_reference(kernel.function, Snapshot(args), kernel.rtol, kernel.atol)
    report_phase("storing NumPy's answer")
    reference.require_evidence()
    with Path(job.reference_file).open("wb") as file:
        try:
            pickle.dump(reference, file, protocol=5)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise Failure(
                f"the arguments or the result cannot be stored ({error}). Use arrays, numbers and tuples"
            ) from error
    weak = "the result equals an input, which is a weak check unless this is a copy"
    return {
        "dtype": _main_dtype(args),
        "inputs": _outline(args),
        "data_bytes": byte_size([args, reference.returned, reference.changed]),
        "notes": [weak] if reference.result_repeats_an_input() else [],
    }


def build(job: Job, report_phase: ReportPhase) -> dict[str, Any]:
    """Makes its own inputs, so that it can run before the reference, or beside it."""
    kernel = load_kernel(job, report_phase)
    args = Snapshot(make_inputs(kernel, job, report_phase)).fresh()
    report_phase("reading the kernel")
    adapter, request = load_request(kernel, args, job)
    return _describe(_cache(job).get_or_build(adapter, request, report_phase), args)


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
    with Path(job.reference_file).open("rb") as file:
        return kernel, pickle.load(file)  # written by this run, in its private scratch folder


def _confirm_build(kernel: Kernel, args: Arguments, job: Job) -> dict[str, Any] | None:
    try:
        stored = _cache(job).find(*load_request(kernel, args, job))
    except Exception:
        return None  # `build` will meet the same fault, and report it
    return _describe(stored, args) if stored and Path(stored.folder).name == job.extra["last"] else None


def _cache(job: Job) -> BuildCache:
    return BuildCache(Path(job.cache), Path(job.scratch), job.cache_salt)


def _describe(stored: StoredBuild, args: Arguments) -> dict[str, Any]:
    return asdict(stored) | {"built_for": _identity(args)}


def _time(kernel: Kernel, reference: Reference, job: Job, report_phase: ReportPhase) -> dict[str, Any]:
    compiled = _load_build(kernel, reference.inputs.fresh(), job)
    if job.pauses:
        report_phase(PAUSED)
        os.killpg(0, signal.SIGSTOP)  # not a mere wait: no thread of ours may spin beside another's timing
        report_phase("loading")

    def check(outputs: Outputs, is_first_call: bool) -> None:
        report_phase("checking")
        try:
            reference.check(outputs)
        except Wrong as wrong:
            report_phase("a NumPy call")
            if job.variant == Variant(REFERENCE) or _is_unsteady(kernel, reference):
                raise Wrong(f"{_UNSTEADY} ({wrong})") from wrong
            if not is_first_call:
                raise Wrong(f"the answer differs from call to call: right at first, then {wrong}") from wrong
            report_phase("the build")
            compiled.diagnose()
            if not job.variant.source and not job.variant.passes:  # whose faults are the user's own
                refuse_known_limits(
                    collect(kernel.function), reference.inputs.fresh(), compiled.copies_to_transpose
                )
            raise
        report_phase("a call")

    timer = Timer(compiled, reference.inputs, list(reference.changed), lambda: report_phase("a call"))
    report_phase("a call")
    return asdict(timer.measure(job.sampling, check))


def _load_build(kernel: Kernel, args: Arguments, job: Job) -> Compiled:
    if job.extra and job.extra["built_for"] != _identity(args):
        raise Failure("inputs() gives other shapes or scalars each time. Draw random numbers from its rng")
    adapter, request = load_request(kernel, args, job)
    return adapter.load(request, Path(job.extra.get("folder", job.scratch)))


def _is_unsteady(kernel: Kernel, reference: Reference) -> bool:
    args = reference.inputs.fresh()
    try:
        reference.check(Outputs(kernel.function(*args), args))
    except Wrong:
        return True
    return False


def _identity(args: Arguments) -> str:
    return hashlib.sha256(exact_signature(args).encode()).hexdigest()


def _main_dtype(args: Arguments) -> str:
    """The dtype of the largest floating-point array, or failing that of the largest value of any kind."""
    values = [np.asarray(arg) for arg in args if isinstance(arg, np.ndarray | np.generic | int | float)]
    main = max(values, key=lambda v: (v.ndim > 0, v.dtype.kind in "fc", v.nbytes), default=None)
    return "none" if main is None else main.dtype.name


def _outline(args: Arguments) -> str:
    """The arrays' dtypes and shapes. Two times for different ones are not comparable."""
    return " ".join(
        f"{a.dtype.name}[{'x'.join(map(str, a.shape))}]" for a in args if isinstance(a, np.ndarray)
    )

"""Makes NumPy's answers once, and hands them to every process that times the kernel at that size."""

import contextlib
import pickle
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pybench.kernels.definition import Kernel
from pybench.runners.compiler.trees import is_record, leaves_of
from pybench.runners.failures import Failure
from pybench.runners.measure.arguments import Arguments, Snapshot, byte_size
from pybench.runners.measure.evidence import require_evidence, weaknesses
from pybench.runners.measure.unused_work import unused_work
from pybench.runners.measure.validation import Reference, run_reference
from pybench.runners.worker.installed import loaded_files
from pybench.runners.worker.job import Job
from pybench.runners.worker.keywords import by_position
from pybench.runners.worker.loading import COPIES_OF_INPUTS, ReportPhase, import_kernel, make_inputs
from pybench.runners.worker.pickling import Pickler
from pybench.runners.worker.plain_functions import use_plain_functions

FIRST, SECOND = "first.pickle", "second.pickle"


def make_references(job: Job, report_phase: ReportPhase) -> dict[str, Any]:
    own, compiled_notes = use_plain_functions(import_kernel(job, report_phase))
    as_defined = _giving_the_answer(own)
    kernel, args = make_inputs(as_defined, job, report_phase)
    inputs = Snapshot(args)
    report_phase("a NumPy call")
    reference = run_reference(kernel.function, inputs, kernel.rtol, kernel.atol)
    report_phase("storing NumPy's answer")
    require_evidence(reference)
    _store(replace(reference, keywords=kernel.keywords), Path(job.references, FIRST))
    data_bytes = byte_size([args, reference.returned, reference.changed])
    has_room = not job.memory_limit or 2 * COPIES_OF_INPUTS * data_bytes <= job.memory_limit
    second = _second_reference(as_defined, inputs, job, report_phase) if has_room else None
    report_phase("a NumPy call")
    return {
        "dtype": _main_dtype(args),
        "inputs": _outline(args),
        "data_bytes": data_bytes,
        "notes": [*weaknesses(reference, second), *["no memory to check a second input"] * (not has_room)],
        "numpy_notes": compiled_notes,
        "compiler_notes": [] if own.original else unused_work(reference),
        "loaded": loaded_files(job.origin),
    }


def _giving_the_answer(kernel: Kernel) -> Kernel:
    """A rival is held to its original, within its own tolerances."""
    return replace(kernel, function=(kernel.original or kernel).function)


def load_reference(kernel: Kernel, job: Job, name: str) -> Reference | None:
    with contextlib.suppress(FileNotFoundError), Path(job.references, name).open("rb") as file:
        stored: Reference = pickle.load(file)  # written by this run, in its private scratch folder
        function = _giving_the_answer(kernel).function
        return replace(stored, function=by_position(function, len(stored.names), stored.keywords))
    return None


def _second_reference(
    kernel: Kernel, first: Snapshot, job: Job, report_phase: ReportPhase
) -> Reference | None:
    """None where another seed gives the same inputs, or ones that the kernel itself refuses."""
    with contextlib.suppress(Exception):
        kernel, args = make_inputs(kernel, replace(job, seed=job.seed + 1), report_phase)
        if first.changed_in(args):
            report_phase("a NumPy call")
            second = run_reference(kernel.function, Snapshot(args), kernel.rtol, kernel.atol)
            _store(replace(second, keywords=kernel.keywords), Path(job.references, SECOND))
            return second
    Path(job.references, SECOND).unlink(missing_ok=True)
    return None


def _store(reference: Reference, path: Path) -> None:
    with path.open("wb") as file:
        try:
            Pickler(file, protocol=5).dump(replace(reference, function=tuple))  # each process has its own
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise Failure(
                f"the arguments or the result cannot be stored ({error}). Use arrays, numbers and tuples"
            ) from error


def _with_fields(args: Arguments) -> list[Any]:
    return [part for arg in args for part in (leaves_of(arg) if is_record(arg) else [arg])]


def _main_dtype(args: Arguments) -> str:
    """The dtype of the largest floating-point array, or failing that of the largest value of any kind."""
    values = [
        np.asarray(arg)
        for arg in _with_fields(args)
        if isinstance(arg, np.ndarray | np.generic | int | float)
    ]
    main = max(values, key=lambda v: (v.ndim > 0, v.dtype.kind in "fc", v.nbytes), default=None)
    return "none" if main is None else main.dtype.name


def _outline(args: Arguments) -> str:
    """The arrays' dtypes and shapes. Two times for different ones are not comparable."""
    return " ".join(
        f"{a.dtype.name}[{'x'.join(map(str, a.shape))}]"
        for a in _with_fields(args)
        if isinstance(a, np.ndarray)
    )

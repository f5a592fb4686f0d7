"""Describes a file's kernels as plain data, so that the parent need not import it."""

import contextlib
import hashlib
import inspect
from pathlib import Path
from typing import Any

from pybench.kernels.definition import Kernel
from pybench.runners.compiler.frontend.closure import collect
from pybench.runners.failures import Unsupported
from pybench.runners.worker import user_imports
from pybench.runners.worker.job import Job
from pybench.runners.worker.loading import ReportPhase
from pybench.runners.worker.reached_code import reached_code
from pybench.runners.worker.user_files import address_of, import_file, kernels_in

_SOURCE_LIMIT = 20_000


def list_kernels(job: Job, report_phase: ReportPhase) -> list[dict[str, Any]]:
    report_phase("import")
    kernels = kernels_in(module := import_file(Path(job.file)))
    for kernel in kernels.values():
        with contextlib.suppress(Unsupported, ImportError):
            collect(kernel.function)  # for its side effect: it makes the imports that stand inside functions
    sources, file = user_imports.imported_sources, str(module.__file__)
    return [describe(name, kernel, sources, file) for name, kernel in kernels.items()]


def describe(name: str, kernel: Kernel, sources: dict[str, str], file: str = "") -> dict[str, Any]:
    """`sources` holds the text of the kernel's `file`, and of each user's file that it imports."""
    parameters = list(inspect.signature(kernel.inputs).parameters.values())[1:]
    named = [parameter.name for parameter in parameters if parameter.kind != parameter.VAR_KEYWORD]
    in_presets = [key for params in kernel.sizes.values() for key in params]
    code = hashlib.sha256("\0".join(sorted(sources.values())).encode(errors="replace")).hexdigest()
    same_as_file, same_as = address_of(kernel.original) if kernel.original else ("", "")
    return {
        "function": name,
        "same_as": same_as,
        "same_as_file": same_as_file,
        "sizes": kernel.sizes,
        "parameters": list(dict.fromkeys(in_presets + named)),
        "summary": _summary(kernel),
        "source": _source(kernel),
        "code": code[:16],
        "files": sorted(sources),
        "own_code": reached_code(name, file, sources),
    }


def _summary(kernel: Kernel) -> str:
    text = kernel.function.__doc__ or getattr(inspect.getmodule(kernel.function), "__doc__", None) or ""
    return text.strip().partition("\n")[0][:200]


def _source(kernel: Kernel) -> str:
    try:
        return inspect.getsource(kernel.function)[:_SOURCE_LIMIT]
    except (OSError, TypeError):
        return ""

"""Records what a run measured, and finds its kernels again later, in any clone."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pybench.kernels.catalog import bundled_files
from pybench.runners.failures import Status
from pybench.runners.machine import this_machine
from pybench.runners.system import usable_cores
from pybench.suite.errors import BadInput, JobFailed
from pybench.suite.git import current_commit
from pybench.suite.planning.addresses import as_address, locate
from pybench.suite.planning.discovery import KernelInfo, StartJob, list_files, portable_spec, split_specs
from pybench.suite.planning.environments import versions_in
from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.plan import PlannedCase
from pybench.suite.planning.variants import variant_fingerprint
from pybench.suite.records import Run, RunInfo


def describe_run(planned: Sequence[PlannedCase], options: RunOptions, folder: Path, command: str) -> RunInfo:
    """No absolute path is stored: a baseline is committed, and is used in other clones."""
    kernels = {each.kernel.name: each.kernel for each in planned}
    variants = {each.variant.name: each.variant for each in planned}
    specs = tuple(map(portable_spec, split_specs(options.kernels)))
    return RunInfo(
        started=datetime.now(UTC).isoformat(timespec="microseconds"),
        command=command,
        finished=False,
        planned=len(planned),
        machines={this_machine().id: asdict(this_machine())},
        usable_cores=usable_cores(),
        versions=versions_in(options.python),
        flags={name: v for name, v in asdict(replace(options, kernels=specs)).items() if name != "python"},
        seed=options.seed or 0,
        commit=current_commit(),
        kernels={name: _kernel_record(kernel, folder) for name, kernel in kernels.items()},
        variants={name: variant_fingerprint(variant) for name, variant in variants.items()},
    )


def find_again(run: Run, start: StartJob) -> tuple[list[KernelInfo], list[KernelInfo]]:
    """The run's kernels as they are now, and the other kernels that their files hold.

    One that is gone comes back with a `failure` that says so.
    """
    files = {name: _file_of(record, run.folder, start) for name, record in run.info.kernels.items()}
    listed = list_files(filter(Path.is_file, files.values()), start)
    found = []
    for name, file in files.items():
        function = str(run.info.kernels[name].get("function"))
        address = str(run.info.kernels[name].get("address") or "")
        matches = [k for k in listed.get(file, []) if k.function == function or k.failure]
        cause = (
            f"{file.name} no longer defines {function}"
            if file in listed
            else f"{os.path.relpath(file)} is missing"
        )
        gone = KernelInfo(
            name, file, function, failure=JobFailed(Status.ERROR, f"the kernel is gone: {cause}")
        )
        found.append(replace(matches[0], name=name, function=function, address=address) if matches else gone)
    known = {(kernel.file, kernel.function) for kernel in found}
    others = [
        k for each in listed.values() for k in each if not k.failure and (k.file, k.function) not in known
    ]
    return found, others


def _kernel_record(kernel: KernelInfo, folder: Path) -> dict[str, Any]:
    return {
        "function": kernel.function,
        "file": None if kernel.is_bundled else os.path.relpath(kernel.file),
        "file_from_run": None if kernel.is_bundled else os.path.relpath(kernel.file, folder.resolve()),
        "code": kernel.code,
        "own_code": kernel.own_code,
        "source": kernel.source,
    } | ({"address": kernel.address} if kernel.address else {})


def _file_of(record: Mapping[str, Any], folder: Path, start: StartJob) -> Path:
    if address := as_address(str(record.get("address"))):
        with contextlib.suppress(BadInput):  # its file then shows what has become of it
            return locate(address, start)[0]
    if record.get("file") is None:
        name = str(record.get("function"))
        return bundled_files().get(name, Path(f"{name}.py").absolute())
    # From the working folder first: a baseline copied from another clone should judge this clone's code.
    candidates = [Path(str(record["file"])), folder.resolve() / str(record.get("file_from_run"))]
    return next(filter(Path.is_file, candidates), candidates[0]).resolve()

"""The workers' side of `inspect`, `profile` and `doctor`. Nothing built here enters the cache."""

import subprocess
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from pybench.runners.adapter import Adapter, Request
from pybench.runners.compiler.recursion import room_to_recurse
from pybench.runners.failures import Unavailable
from pybench.runners.measure.arguments import Snapshot, byte_size
from pybench.runners.toolchain import cxx_command, cxx_version
from pybench.runners.worker.job import Job
from pybench.runners.worker.loading import ReportPhase, load_kernel, load_request, make_inputs

_OPENMP_PROGRAM = "#include <omp.h>\nint main() { return omp_get_max_threads() < 1; }\n"


def inspect_build(job: Job, report_phase: ReportPhase) -> dict[str, Any]:
    adapter, request = _set_up(job, report_phase)
    with room_to_recurse():
        inspection = adapter.inspect(request, Path(tempfile.mkdtemp()))
    largest = max(map(byte_size, request.args), default=0)
    return {"inspection": asdict(inspection), "largest_argument_bytes": largest}


def profile_call(job: Job, report_phase: ReportPhase) -> dict[str, Any] | None:
    adapter, request = _set_up(job, report_phase)
    with room_to_recurse():
        profile = adapter.profile(request, Path(tempfile.mkdtemp()))
    return None if profile is None else asdict(profile)


def check_compiler(job: Job, report_phase: ReportPhase) -> str:
    return cxx_version("Pythran and DaCe")


def check_openmp(job: Job, report_phase: ReportPhase) -> str:
    program = Path(tempfile.mkdtemp(), "openmp")
    program.with_suffix(".cpp").write_text(_OPENMP_PROGRAM)
    compiling = [*cxx_command("OpenMP"), "-fopenmp", f"{program}.cpp", "-o", str(program)]
    if any(
        subprocess.run(command, capture_output=True, check=False).returncode
        for command in (compiling, [str(program)])
    ):
        raise Unavailable("-fopenmp does not work. Install libgomp (with g++) or libomp-dev (with clang)")
    return "a program built with -fopenmp runs"


def check_blas(job: Job, report_phase: ReportPhase) -> str:
    try:
        import scipy_openblas64
    except (ImportError, OSError) as error:
        raise Unavailable(f"{error}. Run: pip install scipy-openblas64") from error
    if not Path(scipy_openblas64.get_include_dir(), "cblas.h").is_file():
        raise Unavailable("cblas.h is missing. Run: pip install --force-reinstall scipy-openblas64")
    own = np.show_config("dicts")["Build Dependencies"]["blas"]
    for_builds = f"scipy-openblas64 {scipy_openblas64.__version__}"
    return f"{for_builds} for builds; NumPy has {own['name']} {own['version']}"


def check_devices(job: Job, report_phase: ReportPhase) -> list[tuple[str, str, bool]]:
    try:
        from pybench.runners.adapters.jax.devices import describe_devices

        return describe_devices()
    except ImportError as error:
        raise Unavailable(f"JAX cannot be imported ({error}). Run: pip install jax") from error


def _set_up(job: Job, report_phase: ReportPhase) -> tuple[Adapter, Request]:
    kernel, args = make_inputs(load_kernel(job, report_phase), job, report_phase)
    args = Snapshot(args).fresh()
    report_phase("set-up")
    adapter, request = load_request(kernel, args, job)
    request.toolchain_folder.mkdir(parents=True, exist_ok=True)
    adapter.set_up(request)
    report_phase("the build")
    return adapter, request

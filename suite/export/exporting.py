"""Exports one case: a worker writes a draft, a plain process tries it, and only then is it put in place."""

import os
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pybench.suite.execution.environment import worker_environment
from pybench.suite.execution.workers import Workers
from pybench.suite.export import measuring
from pybench.suite.export.choosing import exported_name
from pybench.suite.export.folder import install
from pybench.suite.export.measuring import Trial
from pybench.suite.planning.plan import PlannedCase
from pybench.suite.records import Measurement, Run


@dataclass(frozen=True)
class Exported:
    name: str
    facts: dict[str, Any]
    """What the worker has said of the package."""
    trial: Trial
    run_s: float | None
    reasons: list[str]
    """Why it is slower than that, if it is."""


def export_case(
    planned: PlannedCase,
    output: Path,
    checks: bool,
    reported: tuple[Run, Measurement] | None,
    workers: Workers,
) -> Exported:
    if planned.kernel.failure:
        raise planned.kernel.failure
    name, draft = exported_name(planned.kernel), Path(tempfile.mkdtemp(dir=workers.scratch))
    job = replace(planned.job(""), checked=checks, extra={"folder": str(draft), "name": name})
    facts = workers.start(replace(job, task="pybench.suite.export.package:write_package")).result()
    # The user's own environment, but for a number of threads that was asked for.
    threads = {
        key: value for key, value in worker_environment(job).items() if key.endswith(("_THREADS", "_NPROC"))
    }
    plain = dict(os.environ) | (threads if planned.options.threads else {})

    def timed(environment: dict[str, str], whole: bool) -> dict[str, Any]:
        extra = job.extra | {"environment": environment, "whole": whole, "writes": facts["writes"]}
        task = "pybench.suite.export.measuring:try_export"
        answer: dict[str, Any] = workers.run_alone(replace(job, task=task, extra=extra))
        return answer

    answer = timed(plain, whole=True)
    trial = Trial(**answer["exported"], original_s=answer["original"]["seconds"])
    run_s, reasons = reported and reported[1].median_s, []
    if reported and run_s and trial.seconds > measuring.NEAR * run_s:
        settings = measuring.memory_settings(
            worker_environment(replace(job, allocator=reported[0].allocator))
        )
        may_help = settings and measuring.has_memory_trouble(trial, run_s)
        settled = (
            (settings, timed(plain | settings, whole=False)["exported"]["seconds"]) if may_help else None
        )
        reasons = measuring.explanations(trial, run_s, facts, checks, settled)
    install(draft, output, name)
    return Exported(name, facts, trial, run_s or None, reasons)

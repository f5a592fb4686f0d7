"""Tries an export in a plain process, and explains any gap to the time that `run` reported."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pybench.runners.failures import Failure
from pybench.runners.worker.job import Job
from pybench.runners.worker.loading import ReportPhase
from pybench.suite.records import MANY_PAGE_FAULTS
from pybench.suite.text import format_seconds

NEAR = 1.10
"""An export that takes up to this many times what `run` reported needs no explanation."""

_GUARD_SECONDS = 2e-6
"""Roughly what testing the arguments costs."""


@dataclass(frozen=True)
class Trial:
    seconds: float
    original_s: float
    page_faults: float


def try_export(job: Job, report_phase: ReportPhase) -> dict[str, Any]:
    """In a worker, which gives the plain process its turn on the machine and its time limit."""
    report_phase("the exported test")
    extra, scratch = job.extra, Path(tempfile.mkdtemp())
    switches = ["yes" * extra[key] for key in ("writes", "whole")]
    script = Path(__file__).with_name("trial.py")
    command: list[str | Path] = [
        sys.executable,
        "-P",
        script,
        extra["folder"],
        extra["name"],
        scratch / "answer",
        *switches,
    ]
    done = subprocess.run(
        command, cwd=scratch, env=extra["environment"], capture_output=True, text=True, check=False
    )
    if done.returncode:
        last = (done.stderr.strip().splitlines() or [f"exit status {done.returncode}"])[-1]
        raise Failure(
            f"its test fails in a fresh process ({last[:200]}). Choose another framework", done.stderr
        )
    answer: dict[str, Any] = json.loads((scratch / "answer").read_text())
    return answer


def memory_settings(workers_environment: dict[str, str]) -> dict[str, str]:
    """What gives a worker other memory than this process has."""
    names = ("GLIBC_TUNABLES", "MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_")
    return {
        name: workers_environment[name]
        for name in names
        if workers_environment.get(name) != os.environ.get(name)
    }


def has_memory_trouble(trial: Trial, run_s: float) -> bool:
    return trial.seconds > NEAR * run_s and trial.page_faults > MANY_PAGE_FAULTS / 10


def explanations(
    trial: Trial,
    run_s: float,
    facts: dict[str, Any],
    checked: bool,
    settled: tuple[dict[str, str], float] | None,
) -> list[str]:
    """`settled` has the settings for a worker's memory, and the time with them."""
    reasons, seconds = [], trial.seconds
    if settled and settled[1] * NEAR < seconds:
        settings, seconds = " ".join(f"{name}={value}" for name, value in settled[0].items()), settled[1]
        reasons.append(
            f"each call waits for {trial.page_faults:,.0f} fresh pages of memory. "
            f"With {settings} in the environment it takes {format_seconds(seconds)}"
        )
    if seconds <= NEAR * run_s:
        return reasons
    if seconds - run_s < _GUARD_SECONDS:
        return [*reasons, "testing the arguments takes about a microsecond a call, which shows at this size"]
    reasons += [facts["overhead"]] if facts["overhead"] else []
    if checked:
        copies = ", and copies what it writes to in case it must raise" * facts["copies"]
        reasons.append(f"it checks indices and shapes{copies}. --no-checks leaves that out")
    return reasons or ["it is the code that `run` timed, so the machine may have been busy. Export it again"]

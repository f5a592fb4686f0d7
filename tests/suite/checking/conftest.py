"""A project folder, and a stand-in for the executor, so that a test decides every time."""

import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from pybench.runners.failures import Status
from pybench.suite.checking import stages
from pybench.suite.execution.execute import Finished
from pybench.suite.records import Measurement, Process


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    return folder


class Bench:
    """Kernels are found and planned for real. Only the timing is made up."""

    def __init__(self):
        self.outcomes = {}
        """By kernel, or "kernel framework": seconds, a status, or a list with one for each stage."""
        self.facts = {}
        """Fields of every measurement. A list has a value for each stage."""
        self.probe_s = 2e-5
        self.stages = []
        """The cases of each stage."""

    def measure(self, planned, effort):
        self.stages.append([each.case for each in planned])
        facts = {name: _next(value) for name, value in self.facts.items()}
        for each in planned:
            yield Finished(each, replace(self._measurement(each, effort.processes), **facts))

    def _measurement(self, planned, processes):
        case, failure = planned.case, planned.kernel.failure
        if failure:
            return Measurement(case, failure.status, str(failure))
        case = case._replace(dtype=case.dtype or "float64")
        general = self.outcomes.get(case.kernel, 1.0)
        outcome = _next(self.outcomes.get(f"{case.kernel} {case.framework}", general))
        if isinstance(outcome, str):
            return Measurement(case, Status(outcome), "made up")
        samples = [Process([outcome] * 3, _next(self.probe_s), 0.0)] * processes
        return Measurement(case, Status.OK).with_processes(samples)


def _next(value):
    """The last of a list holds from then on."""
    if not isinstance(value, list):
        return value
    return value.pop(0) if len(value) > 1 else value[0]


@pytest.fixture
def bench(monkeypatch):
    made_up = Bench()
    monkeypatch.setattr(stages, "Executor", lambda workers, progress: made_up)
    return made_up


@pytest.fixture
def git():
    who = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    return lambda *arguments: subprocess.check_output(["git", *who, *arguments], text=True)


@pytest.fixture
def snapshot():
    """Every file under a folder, with its bytes."""
    return lambda folder: {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}

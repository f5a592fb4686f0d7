"""Made-up runs, stored by the real writer, and the real command to report on them."""

import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from pybench.cli import pybench
from pybench.runners.failures import Status
from pybench.suite.planning.settings import Settings
from pybench.suite.records import Case, Measurement, Process, RunInfo
from pybench.suite.report.contents import gather
from pybench.suite.store.reader import load_runs
from pybench.suite.store.writer import save_run


class Results:
    """A results folder. Each run that is added is a day newer than the last."""

    def __init__(self, folder):
        self.folder, self.days = folder, 0

    @staticmethod
    def case(framework="numpy", kernel="heat", params="N=100", **fields):
        defaults = {"size": params, "dtype": "float64", "threads": 1, "device": "cpu", "machine": "desk"}
        return Case(kernel=kernel, framework=framework, params=params, **defaults | fields)

    def timed(self, seconds, framework="numpy", *, facts=None, **case):
        """The median is `seconds`."""
        samples = [Process([seconds * 0.99, seconds, seconds * 1.01])] * 6
        return Measurement(self.case(framework, **case), Status.OK, **facts or {}).with_processes(samples)

    def failed(self, status, framework, message="no good", **case):
        return Measurement(self.case(framework, **case), Status(status), message)

    def add(self, *measurements, name="", **info):
        self.days += 1
        defaults = {"started": f"{2000 + self.days}-03-04T05:06:07+00:00", "machines": {"desk": {"cores": 8}}}
        folder = self.folder / (name or f"run{self.days}")
        return save_run(folder, RunInfo(**defaults | info), measurements).folder

    def gather(self, settings=None):
        return gather(load_runs([self.folder]), settings or Settings())

    @property
    def machine(self):
        (machine,) = self.gather().machines
        return machine

    def command(self, *arguments):
        return CliRunner().invoke(pybench, ["report", *map(str, arguments)], catch_exceptions=False)

    def write(self, name="report.html") -> Path:
        assert self.command(self.folder, "--output", self.folder / name).exit_code == 0
        return self.folder / name


@pytest.fixture
def results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Results(tmp_path / "results")


@pytest.fixture(scope="module")
def chromium():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("there is no chromium on PATH. Install it, as with `apt-get install chromium`")
    from playwright.sync_api import sync_playwright

    offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=executable, args=[*offline, "--disable-gpu", "--disable-quic", "--no-first-run"]
        )
        yield browser
        browser.close()

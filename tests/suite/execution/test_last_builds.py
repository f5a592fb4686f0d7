import shutil

import pytest

from cli_support import pybench, rows, runs, write_kernels
from pybench.suite.execution.execute import QUICK, Executor
from pybench.suite.execution.progress import Progress
from pybench.suite.execution.workers import open_workers
from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.plan import plan_run
from pybench.suite.planning.settings import load_settings

KERNEL = """
import os
FACTOR = float(os.environ.get("FACTOR", 2))

@kernel(inputs=inputs, sizes=SIZES)
def scale(x):
    return FACTOR * x
"""


class Activities(Progress):
    def __init__(self):
        self.seen = []

    def began(self, subject, activity):
        self.seen.append(activity)


@pytest.fixture
def measure(tmp_path, monkeypatch):
    """Gives whether the row says cached, and whether a worker was started to build."""
    monkeypatch.setenv("PYBENCH_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    file = write_kernels(tmp_path / "k.py", KERNEL)

    def measure(progress=None, **flags):
        options = RunOptions(kernels=(str(file),), frameworks=("numba",), **flags)
        settings, progress = load_settings(), progress or Activities()
        with open_workers(options, settings) as workers:
            *_, finished = Executor(workers, progress).measure(
                plan_run(options, settings, workers.start), QUICK
            )
        assert finished.measurement.ok and finished.measurement.compile_s > 0
        return finished.measurement.cached, "building" in progress.seen

    return measure


def test_a_case_that_was_built_before_starts_no_worker_to_build(measure):
    assert [measure(), measure(), measure(no_cache=True)] == [(False, True), (True, False), (False, True)]


def test_a_last_build_is_not_used_once_its_key_has_changed(measure, monkeypatch):
    measure()
    monkeypatch.setenv("FACTOR", "3")  # the file is the same, so only a worker can tell
    assert [measure(), measure()] == [(False, True), (True, False)]


def test_after_one_stale_build_the_rest_are_built_without_a_guess(measure, monkeypatch):
    measure(sweeps=("N=10,20,30",))
    monkeypatch.setenv("FACTOR", "3")
    progress = Activities()
    measure(progress, sweeps=("N=10,20,30",))
    assert progress.seen.count("timing, process 1/1") == 4 and progress.seen.count("building") == 3


def test_a_last_build_that_was_damaged_or_removed_is_made_again(measure, tmp_path):
    measure()
    (link,) = tmp_path.glob("cache/builds/*.link")
    (link / "pybench-build.json").write_text("{")
    assert measure() == (False, True)
    shutil.rmtree(link.resolve())
    assert measure() == (False, True)


def test_clearing_the_cache_leaves_no_link(tmp_path):
    write_kernels(tmp_path / "k.py", KERNEL)
    cache = {"PYBENCH_CACHE_DIR": str(tmp_path / "cache")}
    pybench(tmp_path, "run", "-k", "k.py", "-f", "numba", "--quick", "--no-plots", env=cache)
    assert rows(runs(tmp_path)[0])[0]["status"] == "ok" and list(tmp_path.glob("cache/builds/*.link"))
    pybench(tmp_path, "cache", "clear", env=cache)
    assert not list(tmp_path.glob("cache/builds/*"))

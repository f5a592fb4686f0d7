"""A real scheduler and real workers on 127.0.0.1, and a user's project to send to them."""

import json
import os
import subprocess
import sys
import textwrap
import time

import pytest

from cli_support import COMMAND, environment, runs
from pybench.suite.store.reader import load_run

_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_OTHER_HARDWARE = """
import os
os.cpu_count = lambda: 99
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
"""


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


def in_front_of_python_path(folder):
    return os.pathsep.join(filter(None, (str(folder), os.environ.get("PYTHONPATH"))))


class LocalDask:
    def __init__(self, folder, *scheduler_flags):
        self.folder, self.file, self._processes = folder, folder / "scheduler.json", []
        folder.mkdir(exist_ok=True)
        self.scheduler, _ = self._start("scheduler", ["--port", "0", *scheduler_flags], {})

    @property
    def address(self):
        return json.loads(eventually(lambda: self.file.exists() and self.file.read_text()))["address"]

    def add_worker(self, host, *flags, nanny=False, other_hardware=False, startup=""):
        """`startup` is Python code that runs first in each process of this worker."""
        site = self.folder / f"site-{len(self._processes)}"
        site.mkdir()
        (site / "sitecustomize.py").write_text(_OTHER_HARDWARE * other_hardware + textwrap.dedent(startup))
        variables = {
            "PYTHONPATH": in_front_of_python_path(site),
            "PYBENCH_HOST": host,
            "PYBENCH_CACHE_DIR": f"cache-{host}",
            "PYBENCH_LOCK_FILE": f"lock-{host}",
        }
        flags = ["--nthreads", "2", "--nanny" if nanny else "--no-nanny", *flags]
        process, log = self._start("worker", flags, variables)
        process.await_joined = lambda: eventually(lambda: "Registered to" in log.read_text())
        return process

    def await_workers(self):
        for worker in self._processes[1:]:
            worker.await_joined()

    def close(self):
        for process in self._processes:
            process.kill()  # a nanny's worker follows it
            process.wait()

    def _start(self, role, flags, variables):
        log = self.folder / f"{role}-{len(self._processes)}.log"
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", "--scheduler-file", self.file]
        with log.open("w") as stream:
            process = subprocess.Popen(
                [*command, *_LOOPBACK, *flags],
                cwd=self.folder,
                env=environment(DASK_TEMPORARY_DIRECTORY=str(self.folder), **variables),
                stdout=stream,
                stderr=stream,
            )
        self._processes.append(process)
        return process, log


class Project:
    """A user's folder, and `pybench run` in it."""

    def __init__(self, base):
        self.folder, self.output, self.log = base / "my projé", base / "results", base / "client.log"
        self.folder.mkdir()
        self.clients = []

    def write(self, name, text):
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text))

    def start(self, *flags):
        """The project's lib/ is on the client's PYTHONPATH, and on no worker's."""
        with self.log.open("w") as stream:
            client = subprocess.Popen(
                [*COMMAND, "run", "--quick", "--no-plots", "--output", self.output, *flags],
                cwd=self.folder,
                env=environment(PYTHONPATH=in_front_of_python_path("lib")),
                stdout=stream,
                stderr=stream,
            )
        self.clients.append(client)
        return client

    def run(self, *flags):
        return self.start(*flags).wait(120)

    @property
    def said(self):
        return self.log.read_text()

    @property
    def stored(self):
        (folder,) = runs(self.output.parent)
        return load_run(folder)


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    yield project
    for client in project.clients:
        client.kill()
        client.wait()


@pytest.fixture(name="eventually")
def eventually_fixture():
    return eventually


@pytest.fixture
def start_dask(tmp_path):
    started = []

    def start(*scheduler_flags):
        started.append(LocalDask(tmp_path / f"dask-{len(started)}", *scheduler_flags))
        return started[-1]

    yield start
    for each in started:
        each.close()


@pytest.fixture(scope="module")
def two_hosts(tmp_path_factory):
    """Host a has two workers. Host b has one under a nanny, other hardware, and one core."""
    dask = LocalDask(tmp_path_factory.mktemp("dask"))
    try:
        dask.add_worker("a")
        dask.add_worker("a")
        dask.add_worker("b", nanny=True, other_hardware=True)
        dask.await_workers()
        yield dask
    finally:
        dask.close()

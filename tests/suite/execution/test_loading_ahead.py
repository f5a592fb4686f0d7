"""A quick run starts a kernel's processes side by side. Each is still timed alone."""

import signal
import subprocess
import time

import psutil
import pytest

from cli_support import COMMAND, environment, pybench, rows, runs, write_kernels
from pybench.runners.system import usable_cores

pytestmark = pytest.mark.skipif(usable_cores() < 2, reason="one core loads nothing ahead")

RUN = ("run", "--kernel", "k.py", "--frameworks", "numpy,numpy:twin", "--quick", "--no-plots")
# Each process leaves its id at import, and keeps a thread busy. `during_a_call` is each test's own.
KERNEL = """
import os, pathlib, threading, time, psutil

pathlib.Path(f"{os.getpid()}.pid").touch()

def spin():
    while True:
        time.sleep(0.001)

threading.Thread(target=spin, daemon=True).start()

def others():
    ids = [int(file.stem) for file in pathlib.Path().glob("*.pid")]
    return [psutil.Process(id) for id in ids if id != os.getpid() and psutil.pid_exists(id)]

@kernel(inputs=inputs)
def double(x):
    for other in others():
        during_a_call(other)
    return 2 * x

def during_a_call(other):
"""


@pytest.fixture
def kernel_that(tmp_path):
    (tmp_path / "pybench.toml").write_text('[variants."numpy:twin"]\n')
    return lambda body: write_kernels(tmp_path / "k.py", f"{KERNEL}    {body}\n")


def test_a_process_that_waits_for_its_turn_stands_still(kernel_that, tmp_path):
    kernel_that("pathlib.Path(f'{other.status()}.seen').touch()")
    pybench(tmp_path, *RUN)
    assert [file.stem for file in tmp_path.glob("*.seen")] == [psutil.STATUS_STOPPED]


def test_the_wait_for_a_turn_is_no_timeout(kernel_that, tmp_path):
    kernel_that("time.sleep(0.6)")
    pybench(tmp_path, *RUN, "--timeout", "2")
    assert [row["status"] for row in rows(runs(tmp_path)[0])] == ["ok", "ok"]


def test_a_process_that_is_killed_while_it_waits_costs_its_own_row(kernel_that, tmp_path):
    kernel_that("other.kill(); pathlib.Path(f'{other.pid}.pid').unlink()")
    pybench(tmp_path, *RUN, expect=3)
    first, second = rows(runs(tmp_path)[0])
    assert (first["status"], second["status"]) == ("ok", "error") and "SIGKILL" in second["message"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_waiting_process_outlives_the_run(kernel_that, tmp_path, stop):
    kernel_that("pathlib.Path('both').touch(); time.sleep(60)")
    with subprocess.Popen([*COMMAND, *RUN], cwd=tmp_path, env=environment()) as run:
        while not (tmp_path / "both").exists():
            assert run.poll() is None
            time.sleep(0.05)
        family = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(stop)
    _, alive = psutil.wait_procs(family, timeout=20)
    assert len(family) == 4 and all(process.status() == psutil.STATUS_ZOMBIE for process in alive)

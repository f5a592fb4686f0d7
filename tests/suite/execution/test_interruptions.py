"""Signals, a full disk, --resume, and two runs at once. Real processes throughout."""

import itertools
import json
import resource
import signal
import subprocess
import time

import psutil
import pytest

from cli_support import COMMAND, environment, header, pybench, rows, runs, write_kernels

THREE = """
import os, subprocess, time

@kernel(inputs=inputs)
def first(x):
    return x + 1

@kernel(inputs=inputs)
def middle(x):
    if os.path.exists("hold"):
        subprocess.Popen(["sleep", "600"], start_new_session=True)
        open("reached", "w").close()
        time.sleep(600)
    return x + 2

@kernel(inputs=inputs)
def last(x):
    return x + 3
"""
RUN = ("run", "--kernel", "k.py", "--frameworks", "numpy", "--quick", "--no-plots")


def start(folder, *arguments, **variables):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen([*COMMAND, *arguments], cwd=folder, env=environment(**variables), **pipes)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_dead(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def interrupt(process, folder, number):
    """Send the signal once the file `reached` appears, and see every descendant end."""
    try:
        wait_until((folder / "reached").exists)
        family = psutil.Process(process.pid).children(recursive=True)
        assert len(family) >= 3
        process.send_signal(number)
        printed = process.communicate(timeout=60)[0]
    finally:
        process.kill()
    wait_until(lambda: all(map(is_dead, family)))
    return printed


def interrupted_run(folder, number):
    write_kernels(folder / "k.py", THREE)
    (folder / "hold").touch()
    process = start(folder, *RUN)
    printed = interrupt(process, folder, number)
    (folder / "hold").unlink()
    return process.returncode, printed, runs(folder)[0]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_loses_no_finished_case_and_resume_measures_only_the_rest(tmp_path, number):
    code, printed, run = interrupted_run(tmp_path, number)
    if number != signal.SIGKILL:
        assert code == 130 and "--resume" in printed and "Traceback" not in printed
    (saved,) = rows(run)
    assert saved["kernel"] == "first" and not header(run)["finished"]
    pybench(tmp_path, "run", "--resume", run, "--no-plots")
    assert [row["kernel"] for row in rows(run)] == ["first", "middle", "last"]
    assert rows(run)[0] == saved and header(run)["finished"]


def test_resume_refuses_changed_code_another_machine_and_other_options(tmp_path):
    _, _, run = interrupted_run(tmp_path, signal.SIGINT)
    assert "dtype" in pybench(tmp_path, "run", "--resume", run, "--dtype", "float32", expect=2)
    write_kernels(tmp_path / "k.py", THREE.replace("x + 1", "x + 9"))
    assert "the code of first" in pybench(tmp_path, "run", "--resume", run, expect=2)
    write_kernels(tmp_path / "k.py", THREE)
    (run / "run.json").write_text(json.dumps(header(run) | {"machines": {"other-cpu": {}}}))
    assert "the machine (other-cpu" in pybench(tmp_path, "run", "--resume", run, expect=2)
    assert len(rows(run)) == 1


def test_killing_a_run_kills_its_compiler(tmp_path):
    compiler = tmp_path / "slow-c++"
    compiler.write_text(
        f'#!/bin/sh\n[ "$1" = --version ] && exec g++ "$@"\ntouch "{tmp_path}/reached"\nexec sleep 600\n'
    )
    compiler.chmod(0o755)
    process = start(tmp_path, "run", "-k", "slow_f", "--size", "S", "-f", "pythran", CXX=str(compiler))
    interrupt(process, tmp_path, signal.SIGKILL)
    assert not header(runs(tmp_path)[0])["finished"]


def test_a_full_disk_leaves_whole_files_that_resume(tmp_path):
    write_kernels(tmp_path / "k.py", "@kernel(inputs=inputs)\ndef plus(x):\n    return x + 1\n")

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_500, 2_500))

    sweep = ("--sweep", "N=1,2,3,4,5,6,7,8,9,10")
    assert "no room" in pybench(tmp_path, *RUN, *sweep, expect=130, preexec_fn=small_disk)
    (run,) = runs(tmp_path)
    counts = {name: len(rows(run, name)) for name in ("summary.csv", "samples.csv")}
    assert 0 < counts["summary.csv"] < 10 and counts == header(run)["rows"] and not header(run)["finished"]
    pybench(tmp_path, "run", "--resume", run, "--no-plots")
    assert [row["params"] for row in rows(run)] == [f"N={n}" for n in range(1, 11)]


def test_two_runs_at_once_are_both_whole_and_take_turns_to_time(tmp_path):
    write_kernels(
        tmp_path / "k.py",
        """
        import os, time

        @kernel(inputs=inputs)
        def logs(x):
            with open("calls", "a") as file:
                print(os.getpid(), file=file)
            time.sleep(0.03)
            return x + 1
        """,
    )
    both = [start(tmp_path, *(word for word in RUN if word != "--quick")) for _ in range(2)]
    assert [(process.communicate(), process.returncode)[1] for process in both] == [0, 0]
    assert [[row["status"] for row in rows(run)] for run in runs(tmp_path)] == [["ok"], ["ok"]]
    calls = (tmp_path / "calls").read_text().split()
    # The two references, which call it once for each seed, may run side by side.
    timings = [process for process, _ in itertools.groupby(calls) if calls.count(process) > 2]
    assert len(timings) == len(set(timings)) == 2 * 3

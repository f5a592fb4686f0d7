"""What is found out before any work starts."""

import shutil
import signal
import socket
import subprocess
import sys
import time

import pytest

from pybench.runners.system import usable_cores
from pybench.suite.errors import BadInput
from pybench.suite.execution.cluster import connection
from pybench.suite.execution.cluster.address import Scheduler
from pybench.suite.execution.cluster.connection import connect

FLAGS = ("-k", "slow_f", "-f", "numpy", "--size", "S")
WITHOUT_PYBENCH = "import sys; sys.modules['pybench'] = None"
OLD_NUMBA = """
    from importlib import metadata
    real = metadata.version
    metadata.version = lambda name: "0.1" if name == "numba" else real(name)
"""


def test_workers_that_cannot_be_used_are_named_before_any_work(start_dask, project, monkeypatch):
    dask = start_dask()
    dask.add_worker("bare", startup=WITHOUT_PYBENCH)
    dask.await_workers()
    assert project.run(*FLAGS, "--scheduler", dask.address) == 2
    assert "it has no pybench" in project.said.splitlines()[-1]
    assert not project.output.exists()

    old = dask.add_worker("old", startup=OLD_NUMBA, other_hardware=True)
    dask.add_worker("good")
    dask.await_workers()
    threads = str(usable_cores() + 1)
    assert project.run(*FLAGS, "--scheduler", dask.address, "--threads", threads) == 0, project.said
    assert f"{threads} threads were asked for" in project.said
    before_work = project.said.partition("measuring on 1 host")[0]
    assert before_work.count("warning: the worker tcp://127.0.0.1:") == 2
    assert "numba 0.1, not" in before_work
    assert "99c" not in project.stored.measurements[0].case.machine

    old.send_signal(signal.SIGSTOP)
    monkeypatch.setattr(connection, "_ANSWER_SECONDS", 3)
    with connect(Scheduler(dask.address), time.monotonic() + 30) as link:
        answers = list(link.describe(sorted(link.addresses())).values())
    assert answers.count("it did not answer within 3 s") == 1
    assert sum(isinstance(answer, dict) for answer in answers) == 1, "a frozen worker silences no other"


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_a_tls_cluster_is_refused_until_it_has_a_worker(start_dask, project, tmp_path, monkeypatch):
    pem = tmp_path / "cluster.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=pybench"
    subprocess.run(
        [*request.split(), "-keyout", tmp_path / "key", "-out", pem], check=True, capture_output=True
    )
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TLS__CA_FILE", str(pem))
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT", str(pem))
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY", str(tmp_path / "key"))
    tls = ("--protocol", "tls", "--tls-ca-file", pem, "--tls-cert", pem, "--tls-key", tmp_path / "key")
    dask = start_dask(*tls)
    assert dask.address.startswith("tls://")

    assert project.run(*FLAGS, "--scheduler", dask.address, "--scheduler-wait", "1") == 2
    assert "no workers for 1 s. Start one with `dask worker`" in project.said
    assert not project.output.exists()

    dask.add_worker("a", *tls)
    assert project.run(*FLAGS, "--scheduler", dask.address) == 0, project.said


@pytest.mark.parametrize("listens", [False, True], ids=["refuses", "never answers"])
def test_an_unreachable_scheduler_gets_one_line(listens):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        address = f"127.0.0.1:{port.getsockname()[1]}"
        expected = f"^cannot reach the scheduler {address} within 1 s [^\n]*$"
        with pytest.raises(BadInput, match=expected), connect(Scheduler(address, 1), deadline=0):
            pass


def test_a_scheduler_file_that_never_appears_is_named(tmp_path):
    scheduler = Scheduler(str(tmp_path / "dask.json"))
    with pytest.raises(BadInput, match=r"dask\.json did not appear within 30 s"), connect(scheduler, 0):
        pass


def test_a_missing_extra_gets_the_fix(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "distributed", None)
    scheduler = Scheduler(str(tmp_path / "dask.json"))
    with pytest.raises(BadInput, match=r"pip install 'pybench-suite\[cluster\]'"), connect(scheduler, 0):
        pass


@pytest.mark.parametrize(
    "name",
    [
        "",
        " ",
        ".",
        "tcp://127.0.0.1",
        "tcp://127.0.0.1:99999",
        "tcp://me:secret@127.0.0.1:1",
        "me:secret@127.0.0.1:1",
    ],
)
def test_a_malformed_address_is_refused_without_repeating_a_password(name):
    with pytest.raises(BadInput) as refusal:
        Scheduler(name)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("text", ["[1]", "{}", "not json", '{"address": 5}'])
def test_a_file_that_is_no_scheduler_file_is_named(tmp_path, text):
    (tmp_path / "other.json").write_text(text)
    with pytest.raises(BadInput, match=r"other\.json is not a readable scheduler file"):
        Scheduler(str(tmp_path / "other.json")).address()


def test_a_paused_worker_gets_no_work_and_another_version_of_dask_is_named(start_dask, project):
    dask = start_dask()
    dask.add_worker("full", "--memory-limit", "1MB", startup=OLD_NUMBA.replace("numba", "distributed"))
    dask.await_workers()
    assert project.run(*FLAGS, "--scheduler", dask.address, "--scheduler-wait", "3") == 2
    assert "have been paused or retiring" in project.said.splitlines()[-1]
    assert "another Dask than this client, which may fail: distributed 0.1, not" in project.said
    assert "the scheduler has another Dask" not in project.said

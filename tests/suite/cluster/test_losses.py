"""A worker, the scheduler or the client goes away in the middle of a kernel's frameworks."""

import signal
from pathlib import Path

import psutil
import pytest

from pybench.runners.machine import this_machine

FLAGS = ("-k", "k.py", "-f", "numpy,numpy:stalls")


@pytest.fixture
def stall(project, tmp_path, eventually):
    """Starts a run, and returns once NumPy's row is stored and the next case hangs. It hangs only once."""
    marker = tmp_path / "stalled"
    project.write(
        "k.py",
        """
        from pybench import kernel

        @kernel(inputs=lambda rng: (rng.random(4),))
        def double(x):
            return 2 * x
        """,
    )
    project.write(
        "port.py",
        f"""
        import os, pathlib, time

        def double(x):
            if not (marker := pathlib.Path({str(marker)!r})).exists():
                marker.write_text(str(os.getpid()))
                time.sleep(600)
            return 2 * x
        """,
    )
    project.write("pybench.toml", '[variants."numpy:stalls"]\nsource = "port.py"')

    def start(dask, *flags):
        marker.unlink(missing_ok=True)
        client = project.start(*FLAGS, "--scheduler", dask.file, *flags)
        process = psutil.Process(int(eventually(lambda: marker.exists() and marker.read_text())))
        eventually(lambda: project.stored.measurements)
        return client, process

    return start


def test_a_lost_workers_kernel_is_measured_again_whole_on_another_host(
    start_dask, project, stall, eventually
):
    dask = start_dask()
    doomed = dask.add_worker("b", other_hardware=True)
    client, measuring = stall(dask)
    assert project.stored.measurements[0].case.machine != this_machine().id

    dask.add_worker("a")
    doomed.kill()

    assert client.wait(120) == 0, project.said
    run = project.stored
    assert [(row.status, row.case.machine) for row in run.measurements] == [("ok", this_machine().id)] * 2
    assert list(run.info.machines) == [this_machine().id]
    assert "was lost" in project.said
    eventually(lambda: not measuring.is_running())


def test_a_lost_workers_sibling_goes_on_from_its_last_row(start_dask, project, stall):
    dask = start_dask()
    workers = {worker.pid: worker for worker in (dask.add_worker("a"), dask.add_worker("a"))}
    dask.await_workers()
    client, measuring = stall(dask)
    first = project.stored.measurements[0]

    next(workers[parent.pid] for parent in measuring.parents() if parent.pid in workers).kill()

    assert client.wait(120) == 0, project.said
    assert project.said.count("was lost") == 1
    assert [row.status for row in project.stored.measurements] == ["ok", "ok"]
    assert project.stored.measurements[0] == first


def test_a_stopped_client_stops_the_measuring_and_its_host_goes_on_from_there(
    start_dask, project, stall, eventually
):
    dask = start_dask()
    dask.add_worker("a")
    client, measuring = stall(dask)
    first, resume = project.stored.measurements[0], ("--resume", project.stored.folder)

    client.send_signal(signal.SIGINT)
    assert client.wait(60) == 130
    assert f"--scheduler {dask.file}" in project.said
    eventually(lambda: not measuring.is_running())

    client, measuring = stall(dask, *resume)
    client.kill()
    eventually(lambda: not measuring.is_running())
    eventually(lambda: not list(Path(dask.folder, "cache-a/scratch").iterdir()))

    assert project.run(*resume, "--scheduler", dask.file) == 0, project.said
    assert project.stored.info.finished
    assert project.stored.measurements[0] == first
    assert len(project.stored.measurements) == 2


def test_losing_every_worker_or_the_scheduler_leaves_a_run_that_can_be_resumed(
    start_dask, project, stall, eventually
):
    dask = start_dask()
    worker = dask.add_worker("a")
    dask.await_workers()
    client, _ = stall(dask, "--scheduler-wait", "3")
    first, resume = project.stored.measurements[0], ("--resume", project.stored.folder)

    worker.kill()
    assert client.wait(60) == 130
    assert "no workers for 3 s" in project.said
    assert not project.stored.info.finished

    dask.add_worker("a")
    client, measuring = stall(dask, *resume)
    dask.scheduler.kill()
    assert client.wait(60) == 130
    assert "was lost. 1 of 2 cases are saved" in project.said
    assert "Traceback" not in project.said
    eventually(lambda: not measuring.is_running())

    assert project.run(*resume) == 0, project.said
    assert len(project.stored.measurements) == 2
    assert first not in project.stored.measurements, "this host must not add to another's chart"

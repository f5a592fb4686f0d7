"""A worker, the scheduler or the client goes away in the middle of a kernel's frameworks."""

from pathlib import Path

import psutil
import pytest

from pybench.runners.machine import this_machine

FLAGS = ("-k", "k.py", "-f", "numpy,numpy:stalls")


@pytest.fixture
def stall(project, tmp_path, eventually):
    """Does `cause`, and gives its result and the measuring process once the second case hangs in it.

    By then NumPy's row is stored. The case hangs once for each call.
    """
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

    def stall(cause, *arguments):
        marker.unlink(missing_ok=True)
        result = cause(*arguments)
        process = psutil.Process(int(eventually(lambda: marker.exists() and marker.read_text())))
        eventually(lambda: project.stored.measurements)
        return result, process

    return stall


def test_a_lost_workers_sibling_goes_on_but_another_host_starts_the_kernel_again(
    start_dask, project, stall, eventually
):
    dask = start_dask()
    siblings = {worker.pid: worker for worker in [dask.add_worker("b", other_hardware=True) for _ in "12"]}
    dask.await_workers()
    client, measuring = stall(project.start, *FLAGS, "--scheduler", dask.file)
    (first,) = project.stored.measurements
    assert first.case.machine != this_machine().id

    busy = next(siblings.pop(parent.pid) for parent in measuring.parents() if parent.pid in siblings)
    _, measuring_again = stall(busy.kill)
    eventually(lambda: not measuring.is_running())
    assert project.stored.measurements == (first,)

    dask.add_worker("a")
    siblings.popitem()[1].kill()
    assert client.wait(120) == 0, project.said
    run = project.stored
    assert [(row.status, row.case.machine) for row in run.measurements] == [("ok", this_machine().id)] * 2
    assert list(run.info.machines) == [this_machine().id]
    assert project.said.count("was lost") == 2
    eventually(lambda: not measuring_again.is_running())


def test_whichever_part_is_lost_the_measuring_stops_and_the_run_can_be_resumed(
    start_dask, project, stall, eventually
):
    dask = start_dask()
    worker = dask.add_worker("a")
    client, measuring = stall(project.start, *FLAGS, "--scheduler", dask.file)
    (first,), resume = project.stored.measurements, ("--resume", project.stored.folder)
    client.kill()
    eventually(lambda: not measuring.is_running())
    eventually(lambda: not list(Path(dask.folder, "cache-a/scratch").iterdir()))

    client, _ = stall(project.start, *resume, "--scheduler", dask.file, "--scheduler-wait", "3")
    worker.kill()
    assert client.wait(60) == 130
    assert "no workers for 3 s" in project.said
    assert f"--scheduler {dask.file}" in project.said

    dask.add_worker("a")
    client, measuring = stall(project.start, *resume, "--scheduler", dask.file)
    dask.scheduler.kill()
    assert client.wait(60) == 130
    assert "was lost. 1 of 2 cases are saved" in project.said
    assert "Traceback" not in project.said
    assert project.stored.measurements == (first,), "its own host goes on from the last row"
    eventually(lambda: not measuring.is_running())

    assert project.run(*resume) == 0, project.said
    assert project.stored.info.finished
    assert len(project.stored.measurements) == 2
    assert first not in project.stored.measurements, "this host must not add to another's chart"

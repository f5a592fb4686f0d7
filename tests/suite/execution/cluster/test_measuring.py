"""Runs that go well, on one cluster of two hosts."""

import itertools
import json
import sys

from cli_support import pybench
from pybench.runners.machine import this_machine
from pybench.runners.system import usable_cores

TRACED = """
    import os, time
    import numpy as np
    from pybench import kernel

    def inputs(rng, N):
        # As in a local run, and not as Dask's nanny sets them.
        assert (os.environ["MALLOC_TRIM_THRESHOLD_"], os.environ["PYTHONHASHSEED"]) == (str(64 << 20), "0")
        return (rng.random(N),)

    @kernel(inputs=inputs, sizes={"S": {"N": 8}})
    def double(x):
        start = time.time()
        time.sleep(0.01)
        with open(TRACE, "a") as trace:
            print(os.environ["PYBENCH_HOST"], len(x), os.getpid(), start, time.time(), file=trace)
        return 2 * x
"""


def test_each_size_stays_on_one_host_and_each_host_measures_one_case_at_a_time(two_hosts, project, tmp_path):
    trace = tmp_path / "trace"
    project.write("k.py", TRACED.replace("TRACE", repr(str(trace))))
    project.write("pybench.toml", '[variants."numpy:again"]\nsource = "k.py"')

    flags = ("-k", "k.py", "-f", "numpy,numpy:again", "--sweep", "N=1,2,3,4")
    assert project.run(*flags, "--scheduler", two_hosts.address) == 0, project.said

    calls = [line.split() for line in trace.read_text().splitlines()]
    hosts = {size: {host for host, other, *_ in calls if other == size} for size in "1234"}
    run = project.stored
    assert run.info.finished
    assert len(run.measurements) == 8
    assert {row.case.machine for row in run.measurements} == set(run.info.machines)
    assert {machine["cores"] for machine in run.info.machines.values()} == {this_machine().cores, 99}
    for size in "1234":
        (where,) = {
            (r.case.machine, r.case.threads) for r in run.measurements if r.case.params == f"N={size}"
        }
        host = "a" if where[0] == this_machine().id else "b"
        assert host in hosts[size]
        assert where[1] == (usable_cores() if host == "a" else 1)
    for host in "ab":
        spans = sorted((float(start), float(end)) for where, _, _, start, end in calls if where == host)
        assert all(earlier[1] <= later[0] for earlier, later in itertools.pairwise(spans))
    recorded = (run.folder / "run.json").read_text()
    assert two_hosts.address.rpartition("/")[2] not in recorded
    assert str(project.folder) not in json.dumps(json.loads(recorded), ensure_ascii=False)


def test_all_that_a_kernel_needs_travels(two_hosts, project, tmp_path, eventually):
    gate = tmp_path / "gate"
    project.write(
        "pkg/2d-heat.py",
        f"""
        import os, sys, time
        from pathlib import Path
        import numpy as np
        from pybench import kernel

        while "PYBENCH_HOST" in os.environ and not os.path.exists({str(gate)!r}):
            time.sleep(0.05)
        sys.path.insert(0, {str(project.folder / "far")!r})
        import by_absolute_path
        from on_python_path.inner import FACTOR
        from .sub.relative import OFFSET

        def inputs(rng):
            import imported_late
            beside = np.loadtxt(Path(__file__).parent / "data" / "beside.txt")
            return (beside + np.loadtxt("in_working_folder.txt") + imported_late.VALUE,)

        @kernel(inputs=inputs)
        def scale(x):
            return x * FACTOR + OFFSET + by_absolute_path.VALUE
        """,
    )
    for name, text in {
        "pkg/__init__.py": "",
        "pkg/sub/relative.py": "OFFSET = 1",
        "pkg/imported_late.py": "VALUE = 1",
        "pkg/data/beside.txt": "1 2",
        "in_working_folder.txt": "3 4",
        "far/by_absolute_path.py": "VALUE = 2",
        "lib/on_python_path/inner.py": "FACTOR = 3",
        "ports/by_hand.py": "from port_helper import three\ndef scale(x): return x * three + three",
        "ports/port_helper.py": "three = 3",
        "pybench.toml": '[variants."numpy:byhand"]\nsource = "pkg/../ports/by_hand.py"',
    }.items():
        project.write(name, text)

    flags = ("-k", "pkg/2d-heat.py", "-f", "numpy:byhand,jax", "--scheduler", two_hosts.file)
    client = project.start(*flags, "--verbose")
    eventually(lambda: "NumPy's answer" in project.said or client.poll() is not None)
    project.folder.rename(tmp_path / "out of the workers' sight")
    gate.touch()

    assert client.wait(120) == 0, project.said
    assert [row.status for row in project.stored.measurements] == ["ok", "ok"]


def test_captured_calls_and_kernels_named_by_module_reach_the_workers(two_hosts, project):
    project.write("src/flow/__init__.py", "")
    project.write("src/flow/state.py", "class State:\n    rate = 3.0")
    project.write(
        "src/flow/marked.py",
        "import pybench\nhalf = pybench.kernel(inputs=lambda rng: (rng.random(4),))(lambda x: x / 2)",
    )
    project.write(
        "simulate.py",
        """
        import sys
        sys.path.append("src")
        import flow.state
        def grow(x, state):
            return x * state.rate
        grow(2.0, flow.state.State())
        """,
    )
    pybench(project.folder, "capture", "simulate:grow", "--", sys.executable, "simulate.py")

    flags = ("-k", "captured.py,flow.marked:half", "-f", "numpy", "--scheduler", two_hosts.address)
    assert project.run(*flags) == 0, project.said
    assert {row.case.kernel for row in project.stored.measurements if row.ok} == {"grow", "half"}


def test_a_crashing_kernel_costs_its_row_and_no_worker(two_hosts, project):
    project.write("broken.py", "import not_installed_anywhere")
    project.write(
        "k.py",
        """
        import os
        from pybench import kernel

        @kernel(inputs=lambda rng: (rng.random(4),))
        def aborts(x):
            os.abort()
        """,
    )

    flags = ("-k", "k.py,broken.py,slow_f", "-f", "numpy", "--size", "S", "--scheduler", two_hosts.address)
    assert project.run(*flags) == 3, project.said

    run = project.stored
    rows = {row.case.kernel: row for row in run.measurements}
    assert "SIGABRT" in rows["aborts"].message
    assert "not_installed_anywhere" in rows["broken"].message
    assert rows["slow_f"].ok
    assert len(rows["slow_f"].processes[0].seconds) >= 3
    assert f'File "{project.folder}' in next(run.folder.glob("logs/broken*")).read_text()
    assert "lost" not in project.said

"""`pybench capture`, on real programs."""

import os
import re
import subprocess
import sys
import textwrap

import numpy as np
import pytest

from cli_support import COMMAND, environment, pybench, rows, runs
from pybench.runners.worker.user_files import import_file, kernels_in


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text), encoding="utf-8")


def capture(folder, *arguments, expect=0, given="", **variables):
    done = subprocess.run(
        [*COMMAND, "capture", *arguments],
        cwd=folder,
        env=environment(**variables),
        input=given,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert done.returncode == expect, done.stdout + done.stderr
    return done


@pytest.fixture
def kernels_of(monkeypatch):
    """Each kernel's function and call. What this imports is forgotten afterwards."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    before = set(sys.modules)
    yield lambda file: {
        name: (k.function, k.inputs(None)) for name, k in kernels_in(import_file(file)).items()
    }
    for name in set(sys.modules) - before:
        if "pytest-" in str(getattr(sys.modules[name], "__file__", "")):
            del sys.modules[name]


SCRIPT = """
    import sys, time
    from collections import namedtuple
    from dataclasses import dataclass
    import numpy as np

    GAIN = 2.0
    rate = float(sys.stdin.readline())
    Range = namedtuple("Range", "low high")
    clip = lambda u, limits: np.clip(u, *limits)

    @dataclass
    class Field:
        u: np.ndarray
        steps: int = 0

        def advance(self, limits, by=rate, *, scale=1.0):
            time.sleep(PAUSE * (self.u.size > 10))
            self.u += clip(GAIN * by * scale * weights.sum(), limits)
            self.steps += 1

    def trifle(x):
        return x + 1

    PAUSE = 0.1
    weights = np.ones(3)
    with open("runs.txt", "a") as log:
        log.write("ran\\n")
    for size, steps in ((4, 30), (50, 3), (4, 30)):
        field = Field(np.zeros(size))
        for _ in range(steps):
            field.advance(Range(0.0, 9.0), scale=0.5)
    print(trifle(field.steps), sys.argv[1:], __name__)
    print("to stderr", file=sys.stderr)
"""


def test_a_script_without_a_main_guard_is_run_once_and_left_undisturbed(tmp_path, kernels_of):
    write(script := tmp_path / "my work" / "simulate.py", SCRIPT)
    arguments = ("--output", "../bench/b.py", "--", sys.executable, "simulate.py", "--help", "--", "a b")
    done = capture(script.parent, *arguments, given="0.25\n")
    assert done.stdout == "31 ['--help', '--', 'a b'] __main__\n"
    assert done.stderr.startswith("to stderr\n")
    assert re.search(r"simulate.py:Field.advance +\d+% +63 ", done.stderr)
    assert "trifle" not in done.stderr
    text = (tmp_path / "bench" / "b.py").read_text()
    assert len(text.splitlines()) < 16
    assert str(tmp_path) not in text.partition("# From")[2].partition("\n\n")[2]

    script.write_text(script.read_text().replace("GAIN = 2.0", "GAIN = 4.0").replace("= 0.1", "= 0.0"))
    ((name, (function, call)),) = kernels_of(tmp_path / "bench" / "b.py").items()
    field = call.args[0]
    assert (name, call.kwargs, field.u.shape) == ("advance", {"scale": 0.5}, (50,))
    assert np.all(field.u == 0.75 * field.steps)  # as on entry
    before = field.u.copy()
    function(*call.args, **call.kwargs)
    assert np.all(field.u == before + 1.5)  # with the script as it is now
    assert (script.parent / "runs.txt").read_text() == "ran\n"


def write_package(folder):
    write(folder / "flow" / "__init__.py", "from .solver import relax\n")
    write(
        folder / "flow" / "solver.py",
        """
        import time
        import numpy as np

        TABLE, SETTINGS = None, {"pause": 0.0}

        def prepare(pause):
            global TABLE
            TABLE, SETTINGS["pause"] = np.arange(3.0), pause

        def relax(new, old, *more, **options):
            time.sleep(SETTINGS["pause"])
            new += old * TABLE.sum() * options["by"] + more[0]
        """,
    )
    write(
        folder / "flow" / "__main__.py",
        """
        import numpy as np
        from . import solver

        def main():
            solver.prepare(0.05)
            u = np.arange(20.0)
            solver.relax(u[2::2], u[:-2:2], 1.0, by=2)

        main()
        """,
    )


def test_a_module_is_captured_with_its_globals_and_overlaps_and_runs_from_any_folder(tmp_path, kernels_of):
    write_package(project := tmp_path / "project" / "src")
    path = os.pathsep.join(filter(None, (str(project), os.environ.get("PYTHONPATH"))))
    done = capture(project.parent, "--", sys.executable, "-m", "flow", PYTHONPATH=path)
    assert "main is left out: it is the program itself" in done.stderr
    moved = project.parent.rename(tmp_path / "moved")
    pybench(tmp_path, "run", "-k", moved / "captured.py", "-f", "numpy", "--quick", "--no-plots")
    (row,) = rows(*runs(tmp_path))
    assert (row["kernel"], row["status"]) == ("relax", "ok")
    assert "seed" not in row["notes"]
    new, old, *_ = kernels_of(moved / "captured.py")["relax"][1].args
    assert (new.strides, np.shares_memory(new, old)) == ((16,), True)


def test_a_pytest_benchmark_suite_serves_as_it_is(tmp_path, kernels_of):
    write_package(tmp_path)
    write(
        tmp_path / "test_flow.py",
        """
        import numpy as np, pytest
        import flow

        @pytest.fixture(autouse=True)
        def prepared():
            flow.solver.prepare(0.2)

        def test_speed(benchmark):
            benchmark.pedantic(flow.relax, (np.ones(7), np.ones(7), 0.0), {"by": 3}, rounds=2)
        """,
    )
    command = (sys.executable, "-m", "pytest", "-q", "-p", "pytest_benchmark.plugin")
    done = capture(tmp_path, "--", *command, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert "1 passed" in done.stdout
    assert "test_speed" not in done.stderr
    assert {name: call.kwargs for name, (_, call) in kernels_of(tmp_path / "captured.py").items()} == {
        "relax": {"by": 3}
    }


def test_only_named_functions_are_kept_even_in_a_child_process(tmp_path, kernels_of):
    write(
        tmp_path / "pool.py",
        """
        import multiprocessing, time

        def kernel(n):
            time.sleep(0.05)
            return n * n

        def other(n):
            return [*multiprocessing.get_context("fork").Pool(1).map(kernel, [n])]

        if __name__ == "__main__":
            other(3)
        """,
    )
    done = capture(tmp_path, "pool:kernel", "pool.py:absent", "--", sys.executable, "pool.py", expect=3)
    assert "pool.py:absent was never called" in done.stderr
    assert {name: f(*call.args) for name, (f, call) in kernels_of(tmp_path / "captured.py").items()} == {
        "kernel": 9
    }


def test_what_cannot_be_kept_is_explained(tmp_path):
    write(
        tmp_path / "hard.py",
        """
        import threading, time
        import numpy as np

        def locked(x, lock):
            return time.sleep(0.1) or x

        def huge(u):
            return time.sleep(0.1) or u[0]

        def idle(u):
            time.sleep(0.1)

        locked(1, threading.Lock())
        huge(np.broadcast_to(0.0, (10**10,)).view(type("Own", (np.ndarray,), {})))
        idle(np.ones(3))
        """,
    )
    said = capture(tmp_path, "--", sys.executable, "hard.py", expect=2).stderr
    assert "hard.py:locked is left out: its argument lock, a lock, cannot be kept" in said
    assert "hard.py:huge is left out: its argument u takes its data past 256 MB" in said
    assert "hard.py:idle is left out: it returns nothing" in said
    assert [file.name for file in tmp_path.iterdir()] == ["hard.py"]


@pytest.mark.parametrize(("ending", "code"), [("raise SystemExit(7)", 7), ("os.kill(os.getpid(), 9)", 137)])
def test_a_failing_command_gives_its_own_exit_code_and_no_file(tmp_path, ending, code):
    write(tmp_path / "fail.py", f"import os\ndef f(x):\n    return x\nf(1)\n{ending}\n")
    assert "the command failed" in capture(tmp_path, "--", sys.executable, "fail.py", expect=code).stderr
    assert [file.name for file in tmp_path.iterdir()] == ["fail.py"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--output", "mine.py", "--", "touch", "ran"), "mine.py exists, and is left as it is"),
        (("python", "simulate.py"), "there is no command"),
        (("--", "no-such-program"), "cannot run no-such-program"),
        (("--", sys.executable, "-I", "-c", "0"), "started no Python that could be watched"),
    ],
)
def test_a_slip_is_explained_and_changes_nothing(tmp_path, arguments, message):
    (tmp_path / "mine.py").write_text("precious")
    assert message in capture(tmp_path, *arguments, expect=2).stderr
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("mine.py", "precious")]

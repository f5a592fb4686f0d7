import itertools
import os
import sys
from pathlib import Path

import pytest
from stored_runs import command

from cli_support import header, rows, runs, write_kernels
from pybench.suite.errors import BadInput

# Each call notes its environment and its process.
KERNEL = """
import os

@kernel(inputs=inputs)
def first(x):
    with open("calls.txt", "a") as calls:
        print(os.environ.get("OTHER", "this"), os.getpid(), file=calls)
    return x + 1
"""


def program(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(f"#!/bin/sh\n{text}\n")
    Path(name).chmod(0o755)
    return name


@pytest.fixture
def other(project):
    """An environment with other versions of Numba and of click."""
    for name in ("numba", "click"):
        (project / f"other/{name}-0.1.dist-info").mkdir(parents=True)
        (project / f"other/{name}-0.1.dist-info/METADATA").write_text(f"Name: {name}\nVersion: 0.1\n")
    write_kernels(project / "k.py", KERNEL)
    path = os.pathsep.join(filter(None, (str(project / "other"), os.environ.get("PYTHONPATH"))))
    program("other/bin/python", f'OTHER=other PYTHONPATH={path} exec {sys.executable} "$@"')
    return "other"


def calls():
    return [tuple(line.split()) for line in Path("calls.txt").read_text().splitlines()]


def test_a_run_measures_in_the_other_environment_and_records_its_versions(other, project):
    outcome = command("run", "-k", "k.py", "-f", "numpy", "--quick", "--no-plots", "--python", other)
    assert outcome.code == 0 and "→ 0.1" in outcome.output
    assert {environment for environment, _ in calls()} == {"other"}
    assert header(runs(project)[0])["versions"]["numba"] == "0.1"
    assert str(project) not in (runs(project)[0] / "run.json").read_text()


def test_two_environments_take_their_samples_in_turn_and_their_differences_are_named(other, project):
    options = ("-k", "k.py", "-f", "numpy", "--quick", "--no-plots", "--threshold", "100000")
    outcome = command("check", "--against-python", f"{other}/bin/python", *options)
    assert (outcome.code, outcome.last_line) == (0, "1 unchanged.")
    assert "numba changed from 0.1 to" in outcome.output and "click 0.1 →" in outcome.output
    assert "the smallest slow-down that this would catch" in outcome.output
    last_pair = list(dict.fromkeys(calls()))[-2:]
    order = [environment for environment, process in calls() if (environment, process) in last_pair]
    samples = sum(row["process"] == "1" for row in rows(runs(project)[0], "samples.csv"))
    assert sum(one != two for one, two in itertools.pairwise(order)) >= 2 * samples - 2 >= 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'exec {sys.executable} -I -S "$@"', r"no working pybench .* Install it with: \S+ -m pip install /"),
        (
            """echo '{"source": "", "versions": {"pybench-suite": "9"}, "installed": {}, "bundled": {}}'""",
            r"another pybench than this one \(9, not .* -m pip install .* --force-reinstall",
        ),
        (None, "there is no Python at"),
    ],
)
def test_an_environment_without_this_pybench_is_refused_with_the_command_that_installs_it(text, message):
    with pytest.raises(BadInput, match=message):
        command("run", "-k", "nothing", "--python", program("./python", text) if text else "nowhere")

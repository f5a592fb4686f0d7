import re
import shlex
import string

import pytest
from stored_runs import command

from cli_support import REPOSITORY, write_kernels

VARIABLES = {"KERNELS": "bench", "CI_MERGE_REQUEST_DIFF_BASE_SHA": "HEAD^1"}


@pytest.mark.parametrize("name", ["github-against.yml", "github-baseline.yml", "gitlab-ci.yml"])
def test_an_examples_command_judges_a_project(bench, project, git, name):
    write_kernels(project / "bench" / "k.py", "@kernel(inputs=inputs)\ndef first(x): return x + 1\n")
    git("init")
    git("add", ".")
    for message in ("Start", "Change"):
        git("commit", "--allow-empty", "-m", message)
    if "baseline" in name:
        command("baseline", "save", "main", "--kernel", "bench", "--frameworks", "numpy,numba")
    (line,) = re.findall(r"pybench (check .*)", (REPOSITORY / "examples" / "ci" / name).read_text())
    outcome = command(*shlex.split(string.Template(line).substitute(VARIABLES)), "--no-plots")
    assert (outcome.code, outcome.last_line) == (0, "2 unchanged.")

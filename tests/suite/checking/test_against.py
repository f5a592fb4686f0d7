import pytest
from stored_runs import command

from cli_support import header, pybench, rows, runs, write_kernels
from pybench.suite.errors import BadInput

KERNEL = "import helper\n@kernel(inputs=inputs, sizes=SIZES)\ndef first(x): return helper.step(x)\n"
AGAINST = ("check", "--frameworks", "numpy", "--no-plots", "--against")


@pytest.fixture(autouse=True)
def repository(project, git):
    write_kernels(project / "bench" / "k.py", KERNEL + KERNEL.replace("first", "second"))
    (project / "bench" / "helper.py").write_text("def step(x): return x + 1\n")
    git("init")
    git("add", ".")
    git("commit", "-m", "Start")


def test_a_slow_helper_is_caught_and_the_checkout_is_untouched(project, git, snapshot):
    """The threshold is 30 times and the slow-down over 1,000 times, so that no noise can cross it."""
    (project / "bench" / "helper.py").write_text("import time\ndef step(x): time.sleep(0.02); return x + 1\n")
    before = snapshot(".git") | snapshot("bench")
    options = ("--kernel", "bench/k.py:first", "--quick", "--threshold", "3000")
    output = pybench(project, *AGAINST, "HEAD", *options, expect=1)
    assert output.splitlines()[-1] == "1 slower (first numpy S)."
    assert snapshot(".git") | snapshot("bench") == before
    (run,) = runs(project)
    assert header(run / "against")["commit"] == git("rev-parse", "HEAD").strip()
    assert float(rows(run / "against")[0]["min_s"]) < 0.02 <= float(rows(run)[0]["min_s"])


def test_both_sides_share_their_rounds_and_new_and_removed_kernels_are_named(bench, project, monkeypatch):
    write_kernels(project / "bench" / "k.py", KERNEL + KERNEL.replace("first", "third"))
    monkeypatch.chdir("bench")
    outcome = command(*AGAINST, "HEAD", "--kernel", "k.py")
    assert (outcome.code, outcome.last_line) == (0, "1 unchanged, 1 new.")
    assert "second is in HEAD, and no longer in the working tree" in outcome.output
    assert [[case.kernel for case in stage] for stage in bench.stages] == [["first", "first", "third"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("nowhere", "--kernel", "bench"), "git knows no commit 'nowhere'"),
        (("--help", "--kernel", "bench"), "git knows no commit"),
        (("HEAD",), "Name yours with --kernel"),
        (("HEAD", "--baseline", "main"), "either"),
        (("HEAD", "--relative"), "either"),
    ],
)
def test_bad_usage_is_refused_before_measuring(bench, arguments, message):
    with pytest.raises(BadInput, match=message):
        command(*AGAINST, *arguments)
    assert not bench.stages


def test_outside_a_repository_it_points_to_baselines(project, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(project.parent.parent))
    monkeypatch.chdir(project.parent)
    with pytest.raises(BadInput, match="use --baseline"):
        command(*AGAINST, "HEAD")

from pathlib import Path

import pytest
from stored_runs import command

from cli_support import header, rows, write_kernels
from pybench.suite.errors import BadInput

MAIN = Path("results/baselines/main")
SAVE = ("baseline", "save", "main")
TWO_CASES = ("--kernel", "go_fast,slow_f", "--frameworks", "numpy", "--size", "S")

pytestmark = pytest.mark.usefixtures("bench")


def medians():
    return {(row["kernel"], row["framework"], row["size"]): row["median_s"] for row in rows(MAIN)}


def test_a_baseline_is_saved_listed_shown_and_removed():
    assert "There is no baseline" in command("baseline", "list").output
    assert command(*SAVE, *TWO_CASES).code == 0
    stored = {str(file) for file in Path("results").rglob("*") if file.is_file()}
    assert stored == {f"{MAIN}/{name}" for name in ("run.json", "samples.csv", "summary.csv")}
    assert command("baseline", "list").last_line.split()[0] == "main"
    assert "slow_f" in command("baseline", "show", "main").output
    with pytest.raises(BadInput, match="Did you mean main"):
        command("baseline", "remove", "mian")
    command("baseline", "remove", "main")
    assert not MAIN.exists()


def test_an_existing_baseline_is_replaced_only_when_told_to(bench):
    command(*SAVE, *TWO_CASES)
    bench.outcomes["slow_f"] = 2.0
    with pytest.raises(BadInput, match="--force"):
        command(*SAVE, *TWO_CASES)
    assert medians()["slow_f", "numpy", "S"] == "1"
    command(*SAVE, *TWO_CASES, "--force")
    assert medians()["slow_f", "numpy", "S"] == "2"


@pytest.mark.parametrize("status", ["wrong", "error", "timeout"])
@pytest.mark.parametrize("how", ["--force", "--update"])
def test_a_broken_case_is_refused_and_the_old_baseline_stays(bench, snapshot, status, how):
    command(*SAVE, *TWO_CASES)
    before, bench.outcomes["slow_f"] = snapshot(MAIN), status
    outcome = command(*SAVE, *TWO_CASES, how)
    assert outcome.code == 3
    assert f"not saved. Mend or leave out: slow_f numpy S ({status})" in outcome.last_line
    assert snapshot(MAIN) == before


def test_an_unsupported_case_is_stored_and_does_not_fail_a_check(bench):
    bench.outcomes["slow_f dace"] = "unsupported"
    assert command(*SAVE, "--kernel", "slow_f", "--size", "S").code == 0
    assert {row["framework"]: row["status"] for row in rows(MAIN)}["dace"] == "unsupported"
    assert command("check", "--baseline", "main", "--no-plots").code == 0


def test_a_noisy_moment_earns_more_processes_and_a_warning(bench):
    bench.outcomes["slow_f"], bench.probe_s = [1.0, 1.6], [2e-5, 3e-5]
    outcome = command(*SAVE, "--kernel", "slow_f", "--frameworks", "numpy")
    assert "the machine was noisy while measuring slow_f" in outcome.output
    assert len({row["process"] for row in rows(MAIN, "samples.csv")}) == 25


def test_update_accepts_one_slow_down_and_keeps_the_other_cases(bench):
    command(*SAVE, "--kernel", "go_fast,slow_f", "--frameworks", "numpy,jax", "--size", "S,M")
    before = medians()
    bench.outcomes |= {"slow_f": 2.0, "go_fast": 3.0}
    assert command(*SAVE, "--update", "--kernel", "slow_f").code == 0
    assert medians() == {case: "2" if case[0] == "slow_f" else "1" for case in before}
    outcome = command("check", "--baseline", "main", "--no-plots")
    assert outcome.code == 1
    assert "go_fast" in outcome.last_line
    assert "slow_f" not in outcome.last_line


def test_update_adds_a_kernel_with_the_baselines_options():
    command(*SAVE, *TWO_CASES, "--threads", "1")
    command(*SAVE, "--update", "--kernel", "heat3d")
    assert [(row["framework"], row["size"], row["threads"]) for row in rows(MAIN)] == [
        ("numpy", "S", "1")
    ] * 3


def test_update_replaces_an_edited_preset_and_drops_a_kernel_that_is_gone(project):
    kept = "@kernel(inputs=inputs, sizes=SIZES)\ndef kept(x): return x + 1\n"
    write_kernels(project / "k.py", kept + kept.replace("kept", "dropped"))
    command(*SAVE, "--kernel", "k.py", "--frameworks", "numpy")
    write_kernels(project / "k.py", kept.replace("SIZES", '{"S": {"N": 7}}'))
    assert "dropped is gone" in command(*SAVE, "--update", "--kernel", "dropped").output
    assert (header(MAIN)["finished"], list(header(MAIN)["kernels"])) == (True, ["kept"])
    command(*SAVE, "--update", "--kernel", "kept")
    assert [(row["kernel"], row["params"]) for row in rows(MAIN)] == [("kept", "N=7")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("../out",), "cannot name a baseline"),
        (("main", "--update", "--force"), "Choose one"),
        (("main", "--update", "--dtype", "float32"), "one --dtype"),
        (("other", "--update"), "unknown baseline"),
        (("other", "--output", MAIN / "run.json"), "cannot write"),
    ],
)
def test_a_save_that_cannot_work_is_refused_before_measuring(bench, arguments, message):
    command(*SAVE, *TWO_CASES)
    bench.stages.clear()
    with pytest.raises(BadInput, match=message):
        command("baseline", "save", *arguments)
    assert not bench.stages


def test_an_update_that_ends_while_another_measures_is_kept(bench):
    command(*SAVE, *TWO_CASES)
    bench.outcomes, measure = {"go_fast": 2.0, "slow_f": 3.0}, bench.measure

    def after_another_update(planned, effort):
        bench.measure = measure
        command(*SAVE, "--update", "--kernel", "slow_f")
        return measure(planned, effort)

    bench.measure = after_another_update
    command(*SAVE, "--update", "--kernel", "go_fast")
    assert medians() == {("go_fast", "numpy", "S"): "2", ("slow_f", "numpy", "S"): "3"}


@pytest.mark.parametrize("name", ["run.json", "summary.csv", "samples.csv"])
def test_a_merge_conflict_in_a_baseline_is_named(name):
    command(*SAVE, *TWO_CASES)
    first, second, *rest = (MAIN / name).read_text().splitlines(keepends=True)
    (MAIN / name).write_text(f"{first}<<<<<<< HEAD\n{second}=======\n{second}>>>>>>> topic\n{''.join(rest)}")
    with pytest.raises(BadInput, match=f"{name} holds the markers of a merge conflict"):
        command("check", "--baseline", "main")

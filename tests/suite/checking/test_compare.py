import csv
from dataclasses import replace
from pathlib import Path

import pytest
from stored_runs import command, failed, store, timed

from pybench.suite.errors import BadInput
from pybench.suite.records import Process


def compare(old, new, *options, old_info=None, new_info=None):
    return command(
        "compare", store("old", *old, **old_info or {}), store("new", *new, **new_info or {}), *options
    )


@pytest.mark.parametrize(
    ("seconds", "verdict", "code"),
    [(1.0, "unchanged", 0), (1.08, "unchanged", 0), (1.25, "slower", 1), (0.8, "faster", 0)],
)
def test_a_case_gets_a_verdict_a_ratio_and_an_interval(seconds, verdict, code):
    outcome = compare([timed(1)], [timed(seconds)])
    assert (outcome.code, outcome.last_line.split()[1].rstrip(".")) == (code, verdict)
    assert f"{seconds:.2f}×  {seconds * 0.991:.2f} to {seconds * 1.009:.2f}" in outcome.output


def test_the_worst_case_comes_first_and_a_failure_outranks_a_regression():
    old = [timed(1, name) for name in ("same", "bad", "worse", "broken")]
    outcome = compare(
        old, [timed(1, "same"), timed(1.5, "bad"), timed(3, "worse"), failed("wrong", "broken")]
    )
    places = [outcome.output.index(name) for name in ("broken", "worse", "bad", "same")]
    assert places == sorted(places)
    assert outcome.code == 3
    assert (
        outcome.last_line == "1 failed (broken numpy S), 2 slower (worse numpy S, bad numpy S), 1 unchanged."
    )


def test_a_slow_down_that_the_machine_shares_is_inconclusive_and_fails_only_when_strict():
    in_a_spell = timed(1).with_processes([Process([1.5] * 3, 3e-5, 0.0)] * 10)
    outcome = compare([timed(1)], [in_a_spell])
    assert (outcome.code, outcome.last_line) == (0, "1 inconclusive (heat numpy S).")
    assert "the machine itself was 50% slower" in outcome.output
    assert "--strict" in outcome.output
    assert command("compare", "old", "new", "--strict").code == 4


def test_a_slow_numpy_upgrade_does_not_pass_for_a_busy_machine():
    upgraded = timed(1).with_processes([Process([1.5] * 3, 3e-5, 0.0)] * 10)
    versions = [{"versions": {"numpy": version}} for version in ("2.4", "2.5")]
    outcome = compare([timed(1)], [upgraded], old_info=versions[0], new_info=versions[1])
    assert outcome.code == 1
    assert "numpy changed from 2.4 to 2.5" in outcome.output


def test_one_process_a_side_is_too_few_to_call_a_small_change():
    outcome = compare([timed(1, processes=1)], [timed(1.25, processes=1)])
    assert outcome.code == 0
    assert "too few processes to tell (1 old and 1 new)" in outcome.output


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"params": "N=200"}, "params was N=100, now N=200"),
        ({"dtype": "float32"}, "dtype was float64, now float32"),
        ({"threads": 2}, "threads was 1, now 2"),
        ({"device": "gpu"}, "device was cpu, now gpu"),
        ({"facts": {"inputs": "float64[9]"}}, "the inputs were float64[5], now float64[9]"),
        ({"machine": "cloud"}, "machine desk, now cloud"),
        ({"machine": "cloud", "threads": 8}, "machine desk, now cloud"),
    ],
)
def test_another_workload_or_machine_is_not_comparable(change, named):
    outcome = compare([timed(1, facts={"inputs": "float64[5]"})], [timed(9, **change)])
    assert outcome.code == 4
    assert named in outcome.output
    assert "9.00×" not in outcome.output


def test_other_hardware_is_found_by_its_description_too():
    old, new = ({"machines": {"desk": {"cpu": cpu}}} for cpu in ("Zen 4", "Zen 5"))
    outcome = compare([timed(1)], [timed(1)], old_info=old, new_info=new)
    assert outcome.code == 4
    assert "cpu was Zen 4, now Zen 5" in outcome.last_line


def test_cases_match_on_their_params_whatever_the_label():
    assert compare([timed(1, size="S")], [timed(2, size="N=100")]).code == 1


def test_runs_that_share_no_case_leave_nothing_to_judge():
    outcome = compare([timed(1, "one")], [timed(1, "other")])
    assert outcome.code == 4
    assert "share no comparable case" in outcome.last_line


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        ("ok", "unsupported", 3),
        ("ok", "unavailable", 3),
        ("ok", "timeout", 3),
        ("error", "error", 3),
        ("unsupported", "unsupported", 0),
        ("unsupported", "ok", 0),
    ],
)
def test_an_unsupported_case_fails_only_if_it_used_to_be_ok(before, after, code):
    old, new = (
        [timed(1), timed(1, framework="jax") if status == "ok" else failed(status, framework="jax")]
        for status in (before, after)
    )
    outcome = compare(old, new)
    assert outcome.code == code
    assert ("heat jax S" in outcome.last_line) == bool(code)


def test_a_case_that_stops_compiling_fails_even_at_a_new_size():
    new = [timed(1), failed("unsupported", framework="jax", params="N=200")]
    assert compare([timed(1), timed(1, framework="jax")], new).code == 3


@pytest.mark.parametrize(("finished", "code"), [(True, 0), (False, 4)])
def test_a_run_may_cover_part_of_another_unless_it_was_cut_short(finished, code):
    assert compare([timed(1), timed(1, "other")], [timed(1)], new_info={"finished": finished}).code == code


def test_a_kernels_own_threshold_outranks_the_general_one():
    Path("pybench.toml").write_text("[check]\nthreshold = 50\n[check.kernels.tight]\nthreshold = 5\n")
    names = ("tight", "loose")
    outcome = compare([timed(1, name) for name in names], [timed(1.3, name) for name in names])
    assert outcome.last_line == "1 slower (tight numpy S), 1 unchanged."
    assert command("compare", "old", "new", "--threshold", "20%").last_line.startswith("2 slower")
    assert command("compare", "old", "new", "--threshold", "900").last_line.startswith("1 slower (tight")


def test_compile_time_and_memory_are_judged_only_when_asked_and_above_their_floors():
    def side(factor):
        return [
            timed(1, "big", facts={"compile_s": factor, "peak_memory_bytes": factor << 30}),
            timed(1, "tiny", facts={"compile_s": factor / 100, "peak_memory_bytes": factor << 10}),
        ]

    assert compare(side(1), side(2)).code == 0
    Path("pybench.toml").write_text("[check]\ncompile_threshold = 50\nmemory_threshold = 50\n")
    outcome = command("compare", "old", "new")
    assert outcome.code == 1
    assert (
        outcome.last_line == "2 slower (big numpy S (compile time), big numpy S (peak memory)), 4 unchanged."
    )


@pytest.mark.parametrize(("numpy", "jax", "code"), [(3, 1.5, 0), (3, 3, 1), (1, 0.5, 0)])
def test_relative_judges_the_ratio_to_numpy_and_says_what_it_cannot_see(numpy, jax, code):
    new = [timed(numpy, machine="cloud"), timed(jax, framework="jax", machine="cloud")]
    outcome = compare([timed(1), timed(0.5, framework="jax")], new, "--relative")
    assert outcome.code == code
    assert "cannot see a change that slows NumPy as much" in outcome.output


def test_relative_without_numpys_time_is_not_comparable():
    outcome = compare([timed(1, framework="jax")], [timed(1, framework="jax")], "--relative")
    assert outcome.code == 4
    assert "needs NumPy's time" in outcome.output


def test_a_summary_without_its_samples_gets_no_verdict():
    lone = (store("new", timed(2)) / "summary.csv").rename("saved.csv")
    outcome = command("compare", store("old", timed(1)), lone)
    assert outcome.code == 4
    assert "needs samples.csv" in outcome.output


def test_a_summary_that_disagrees_with_its_samples_is_pointed_out():
    outcome = compare([timed(1)], [replace(timed(1), median_s=2.0)])
    assert "summary.csv and samples.csv disagree on 1 case" in outcome.output


def test_runs_that_went_through_a_spreadsheet_get_the_same_verdict():
    before = compare([timed(1.125), timed(0.002, "b")], [timed(1.5), timed(0.002, "b")])
    for file in Path().glob("*/*.csv"):
        rows = [[cell.replace(".", ",") for cell in row] for row in csv.reader(file.read_text().splitlines())]
        with file.open("w", encoding="utf-8-sig", newline="") as stream:
            csv.writer(stream, delimiter=";").writerows([["Times"], [], *(row[::-1] for row in rows)])
    assert command("compare", "old", "new") == before


def test_a_folder_of_several_runs_is_not_guessed_at():
    for name in "ab":
        store(f"results/{name}", timed(1))
    with pytest.raises(BadInput, match=r"holds 2 runs. Name one"):
        command("compare", "results", "results/a")

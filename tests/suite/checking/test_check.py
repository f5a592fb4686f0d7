import json
import platform
import shutil
import socket
from dataclasses import replace
from pathlib import Path

import pytest
from stored_runs import command, store

from cli_support import header, pybench, rows, runs, write_kernels
from pybench.runners.machine import this_machine
from pybench.suite.checking import check as checking
from pybench.suite.store.reader import load_run
from pybench.suite.store.writer import save_run

MAIN = Path("results/baselines/main")
FIRST = "@kernel(inputs=inputs, sizes=SIZES)\ndef first(x): return x + 1\n"
SECOND = FIRST.replace("first", "second")


def save(*options, kernels="go_fast,slow_f", frameworks="numpy"):
    outcome = command("baseline", "save", "main", "-k", kernels, "-f", frameworks, "--size", "S", *options)
    assert outcome.code == 0, outcome.output


def check(*options, baseline="main"):
    return command("check", "--baseline", baseline, "--no-plots", *options)


def move_baseline_to_another_cpu():
    old = load_run(MAIN)
    machines = {"abacus": old.info.machines[this_machine().id] | {"cpu": "Abacus 9"}}
    moved = [replace(m, case=m.case._replace(machine="abacus")) for m in old.measurements]
    save_run(MAIN, replace(old.info, machines=machines), moved)


def test_real_processes_pass_unchanged_code_and_catch_a_huge_slow_down(project):
    """The threshold is 30 times and the slow-down over 1,000 times, so that no noise can cross either."""
    write_kernels(project / "k.py", FIRST)
    pybench(project, "baseline", "save", "main", "--kernel", "k.py", "--frameworks", "numpy", "--quick")
    wide = ("check", "--baseline", "main", "--threshold", "3000")
    assert "Wrote" in pybench(project, *wide)
    assert (runs(project)[-1] / "plots" / "ratios.png").is_file()
    write_kernels(project / "k.py", "import time\n" + FIRST.replace("return", "time.sleep(0.02); return"))
    output = pybench(project, *wide, "--no-plots", expect=1)
    assert output.splitlines()[-1] == "1 slower (first numpy S)."
    assert "the source files changed for: first" in output


def test_a_check_measures_what_the_baseline_holds_with_its_options(bench):
    save("--threads", "1", "--dtype", "float32", "--seed", "7", "--sweep", "N=10,20", frameworks="numpy,jax")
    saved = bench.stages[0]
    bench.stages.clear()
    assert check().last_line == "8 unchanged."
    assert [set(stage) for stage in bench.stages] == [set(saved)]
    assert header(runs(".")[-1])["seed"] == 7


def test_a_suspect_is_measured_again_and_a_passing_spell_raises_no_alarm(bench):
    save()
    bench.stages.clear()
    bench.outcomes["slow_f"] = [1.7, 1.7, 1.0]
    outcome = check()
    assert (outcome.code, outcome.last_line) == (0, "2 unchanged.")
    assert [[case.kernel for case in stage] for stage in bench.stages[1:]] == [["slow_f"]] * 2


def test_the_same_regression_fails_twice_because_a_check_never_rewrites_a_baseline(bench, snapshot):
    save()
    before, bench.outcomes["slow_f"] = snapshot(MAIN), 1.25
    assert [check().code, check().code] == [1, 1]
    assert snapshot(MAIN) == before
    assert command("compare", "main", runs(".")[-1]).last_line == "1 slower (slow_f numpy S), 1 unchanged."


def test_a_baseline_from_another_cpu_names_the_difference_and_both_ways_out(bench):
    save(frameworks="numpy,jax")
    move_baseline_to_another_cpu()
    bench.stages.clear()
    outcome = check()
    assert (outcome.code, bench.stages) == (4, [])
    assert all(words in outcome.last_line for words in ("cpu was Abacus 9", "--against", "--relative"))
    bench.outcomes |= {"go_fast": 3.0, "slow_f": 3.0}
    assert check("--relative").code == 0
    bench.outcomes["slow_f jax"] = 6.0
    assert check("--relative", "--frameworks", "jax").last_line.startswith("1 slower (slow_f jax S)")
    assert {case.framework for case in bench.stages[-1]} == {"numpy", "jax"}


@pytest.mark.parametrize("frameworks", ["numpy", "jax"])
def test_relative_needs_numpy_and_another_framework(bench, frameworks):
    save(frameworks=frameworks)
    outcome = check("--relative")
    assert outcome.code == 4
    assert "--relative needs" in outcome.last_line


def test_the_same_cpu_under_another_host_name_is_compared_as_usual(bench, monkeypatch):
    save()
    for module, name in ((socket, "gethostname"), (platform, "node")):
        monkeypatch.setattr(module, name, lambda: "runner-4711")
    this_machine.cache_clear()
    assert check().last_line == "2 unchanged."


def test_fewer_cores_than_the_baseline_used_are_no_regression(bench, monkeypatch):
    save("--threads", "2")
    (MAIN / "run.json").write_text(json.dumps(header(MAIN) | {"usable_cores": 2}))
    monkeypatch.setattr(checking, "usable_cores", lambda: 1)
    outcome = check()
    assert outcome.code == 4
    assert "only 1 can be used" in outcome.last_line


def test_a_missing_or_empty_baseline_says_where_it_looked_and_how_to_make_one(project):
    missing = pybench(project, "check", "--baseline", "main", expect=2)
    store(MAIN)
    empty = pybench(project, "check", "--baseline", "main", expect=2)
    for message in (missing, empty):
        assert str(MAIN) in message
        assert "pybench baseline save" in message
        assert message.count("\n") == 1


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (("--size", "M"), "params was"),
        (("--dtype", "float32"), "dtype was float64, now float32"),
        (("--threads", "2"), "threads was 1, now 2"),
        (("--kernel", "heat3d"), "share no comparable case"),
        (("--frameworks", "jax"), "share no comparable case"),
    ],
)
def test_another_size_dtype_thread_count_or_case_leaves_nothing_to_judge(bench, options, named):
    save("--threads", "1")
    outcome = check(*options)
    assert outcome.code == 4
    assert named in outcome.output


def test_an_edited_preset_is_not_comparable(bench, project):
    write_kernels(project / "k.py", FIRST)
    save(kernels="k.py")
    write_kernels(project / "k.py", FIRST.replace("SIZES", '{"S": {"N": 7}}'))
    outcome = check()
    assert outcome.code == 4
    assert "params was N=100, now N=7" in outcome.output


def test_a_new_comment_or_version_is_compared_and_reported_and_a_new_kernel_is_named(bench, project):
    write_kernels(project / "k.py", FIRST)
    save(kernels="k.py")
    record = header(MAIN)
    record["versions"]["jax"] = "0.0.1"
    (MAIN / "run.json").write_text(json.dumps(record))
    write_kernels(project / "k.py", f"# a comment\n{FIRST}{SECOND}")
    Path("pybench.toml").write_text("[check.kernels.frist]\nthreshold = 5\n")
    outcome = check()
    assert (outcome.code, outcome.last_line) == (0, "1 unchanged.")
    assert "jax changed from 0.0.1 to" in outcome.output
    assert "the source files changed for: first" in outcome.output
    assert (
        "second has no baseline yet: `pybench baseline save main --update --kernel second`" in outcome.output
    )
    assert "unknown kernel frist. Did you mean first?" in outcome.output


@pytest.mark.parametrize(
    ("body", "options"),
    [
        (FIRST, ()),
        (FIRST, ("--kernel", "bench/k.py")),
        (FIRST, ("--kernel", "bench")),
        ("1 / 0", ()),
        (None, ()),
    ],
)
def test_a_kernel_that_is_gone_fails_and_is_named_in_the_last_line(bench, project, body, options):
    file = write_kernels(project / "bench" / "k.py", FIRST + SECOND)
    save(kernels="bench")
    write_kernels(file, body) if body else file.unlink()
    outcome = check(*options)
    assert outcome.code == 3
    assert "second numpy S" in outcome.last_line


def test_a_case_that_now_fails_or_whose_variant_is_gone_is_named_in_the_last_line(bench):
    Path("pybench.toml").write_text('[variants."jax:mine"]\n')
    save(kernels="slow_f", frameworks="numpy,jax,jax:mine")
    Path("pybench.toml").unlink()
    bench.outcomes["slow_f jax"] = "wrong"
    outcome = check()
    assert (outcome.code, outcome.last_line) == (
        3,
        "2 failed (slow_f jax S, slow_f jax:mine S), 1 unchanged.",
    )


def test_a_baseline_judges_the_code_of_a_clone_at_another_path(bench, project, monkeypatch, snapshot):
    write_kernels(project / "bench" / "k.py", FIRST)
    save(kernels=project / "bench" / "k.py")
    assert not any(str(project.parent).encode() in data for data in snapshot(MAIN).values())
    clone = shutil.copytree(project, project.with_name("un clone é"))
    write_kernels(clone / "bench" / "k.py", FIRST + SECOND)
    for folder, baseline in ((clone, "main"), (clone / "bench", f"../{MAIN}")):
        monkeypatch.chdir(folder)
        outcome = check(baseline=baseline)
        assert outcome.code == 0
        assert "second has no baseline yet" in outcome.output


@pytest.mark.parametrize(("compile_times", "code"), [([9.0, 9.0, 1.0], 0), ([9.0], 1)])
def test_a_slow_build_is_built_again_before_it_raises_an_alarm(bench, compile_times, code):
    Path("pybench.toml").write_text("[check]\ncompile_threshold = 50\n")
    bench.facts["compile_s"] = 1.0
    save(kernels="slow_f", frameworks="jax")
    bench.facts["compile_s"] = list(compile_times)
    assert check().code == code
    assert float(rows(runs(".")[-1])[0]["compile_s"]) == min(compile_times)

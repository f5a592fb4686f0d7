from dataclasses import replace
from pathlib import Path

from pybench.runners.failures import Status
from pybench.suite.records import Case, Measurement, Process, Run, RunInfo
from pybench.suite.store.latest import latest_results
from pybench.suite.tables.remarks import remarks, workload_titles
from pybench.suite.tables.results import summary_table
from pybench.suite.tables.standings import framework_table, verdict_lines


def timed(framework, *medians, kernel="k", **fields):
    row = Measurement(Case(kernel, framework, "L", "N=9", "float64", 2, "cpu", "m"), Status.OK, **fields)
    return row.with_processes([Process([0.99 * each, each, 1.01 * each]) for each in medians])


def results(*rows):
    return latest_results([Run(Path("run"), RunInfo(), rows)])


def verdict(*rows):
    (line,) = verdict_lines(found := results(*rows), workload_titles(found))
    return line


def test_a_clear_lead_is_given_over_the_next_and_over_numpy():
    assert verdict(timed("numpy", 8, 8), timed("jax", 2, 2), timed("dace", 1, 1)) == (
        "k L: dace is fastest, by more than the noise: 2.00× as fast as jax, 8.00× as fast as numpy"
    )


def test_a_lead_that_the_processes_do_not_agree_on_is_a_tie():
    assert verdict(timed("numpy", 8, 8), timed("jax", 0.9, 1.2, 1.2), timed("dace", 1, 1, 1)) == (
        "k L: dace and jax tie for fastest, within the noise: 8.00× as fast as numpy"
    )


def test_one_process_needs_a_longer_lead():
    assert "tie" in verdict(timed("numpy", 1.08), timed("jax", 1))
    assert "tie" not in verdict(timed("numpy", 1.08, 1.08), timed("jax", 1, 1))


def test_a_wrong_case_wins_nothing():
    wrong = Measurement(timed("jax", 1).case, Status.WRONG)
    assert verdict(timed("numpy", 8), wrong) == "k L: only numpy has a time, so none is fastest"


def test_untimed_work_stands_beside_the_time_and_can_overturn_the_lead():
    rows = timed("numpy", 2, 2), timed("jax", 1, 1, untimed_s=3)
    assert verdict(*rows).endswith("Counting the untimed work, numpy leads")
    assert "+3.00 s" in [cell.text for cell in summary_table(results(*rows)).rows[1]]


def test_many_kernels_give_geometric_means_wins_and_ties():
    pairs = {"a": (8, 1), "b": (1, 1), "c": (1, 1 / 27)}
    rows = [
        timed(f, t, t, kernel=k) for k, ts in pairs.items() for f, t in zip(("numpy", "jax"), ts, strict=True)
    ]
    assert [[cell.text for cell in row] for row in framework_table(results(*rows)).rows] == [
        ["numpy", "1.00×", "0", "1", "3 of 3"],
        ["jax", "6.00×", "2", "1", "3 of 3"],
    ]
    assert not framework_table(results(*rows[:2]))


def test_only_warnings_are_shown_each_once_unless_verbose():
    noted = [timed(name, 1, notes="a rewrite; warning: a weak check") for name in ("numpy", "jax")]
    found = results(noted[0], replace(noted[1], plain_process_s=5.0))
    shown = list(remarks(found, workload_titles(found)))
    assert shown[0] == "k L: slower in a plain Python process: jax 5.00 s"
    assert "GLIBC_TUNABLES=glibc.malloc.hugetlb=1" in shown[1]
    assert shown[2:] == ["k L: warning: a weak check"]
    assert "k L: a rewrite" in remarks(found, workload_titles(found), verbose=True)

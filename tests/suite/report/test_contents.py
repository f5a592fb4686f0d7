import shutil

from pybench.suite.report import tables
from pybench.suite.report.bars import bar_charts
from pybench.suite.report.source import highlighted, newest_source


def texts(table):
    return [dict(zip(table.headings, (cell.text for cell in row), strict=True)) for row in table.rows]


def test_the_newest_result_of_each_case_is_shown_and_never_pooled(results):
    results.add(results.timed(4.0), results.timed(3.0, "jax"))
    results.add(results.timed(1.0, "jax"))
    rows = texts(tables.case_table(results.machine))
    assert [(row["median"], row["vs numpy"]) for row in rows] == [("4.00 s", "1.00×"), ("1.00 s", "4.00×")]


def test_a_case_that_now_fails_has_no_time_bar_or_compile_time(results):
    results.add(results.timed(4.0), results.timed(1.0, "jax", facts={"compile_s": 2.0}))
    results.add(results.failed("wrong", "jax", "differs at [3]"))
    machine = results.machine
    assert texts(tables.overview_table(machine))[0]["jax"] == "wrong"
    assert texts(tables.case_table(machine))[1]["median"] == ""
    assert texts(tables.failure_table(machine))[0]["reason"] == "differs at [3]"
    assert not tables.compile_table(machine)
    bar = bar_charts(machine, "heat")[0].bars[1]
    assert (bar.length, bar.speedup, bar.histogram) == (0, None, None)


def test_a_case_that_failed_before_it_had_a_dtype_stands_beside_the_others(results):
    results.add(results.timed(4.0), results.failed("unavailable", "jax", dtype=""))
    assert texts(tables.overview_table(results.machine)) == [
        {"kernel": "heat", "size": "N=100", "numpy": "4.00 s", "jax": "unavailable"}
    ]


def test_the_overview_leaves_out_no_kernel_once_any_has_frameworks_to_compare(results):
    results.add(results.timed(1.0, kernel="lone"))
    assert not tables.overview_table(results.machine)
    results.add(results.timed(4.0), results.timed(2.0, "jax"))
    assert [row["kernel"] for row in texts(tables.overview_table(results.machine))] == ["lone", "heat"]


def test_the_machines_of_a_cluster_run_are_never_compared(results):
    results.add(results.timed(4.0), results.timed(1.0, "jax", machine="node"))
    results.add(results.timed(9.0, "jax"))
    report = results.gather()
    desk, node = report.machines
    assert [r.measurement.median_s for r in desk.results] == [4.0, 9.0]
    assert [(r.measurement.median_s, r.speedup) for r in node.results] == [(1.0, None)]
    assert not desk.tracks and not node.tracks
    assert desk.anchor("heat") != node.anchor("heat")
    assert "2 machines" in report.caveats[0]


def test_a_time_from_older_code_is_marked_and_cannot_win(results):
    results.add(results.timed(1.0, "jax"), kernels={"heat": {"code": "a", "source": "old"}})
    results.add(
        results.timed(4.0), results.timed(2.0, "numba"), kernels={"heat": {"code": "b", "source": "new"}}
    )
    machine = results.machine
    _, _, _, jax, numba = tables.overview_table(machine).rows[0]
    assert (jax.text, jax.flags, jax.kind) == ("1.00 s", ("older code",), "")
    assert (numba.text, numba.kind) == ("2.00×", "best")
    assert newest_source(machine.results) == "new"


def test_unfinished_and_unvalidated_runs_are_said_to_be(results):
    results.add(results.timed(1.0), finished=False, planned=5)
    results.add(results.timed(1.0, kernel="block"), validated=False)
    report = results.gather()
    assert report.caveats == ["Run run1: unfinished (1 of 5 cases).", "Run run2: answers not validated."]
    assert [row[2].flags for row in tables.case_table(report.machines[0]).rows] == [(), ("not validated",)]


def test_a_lone_summary_has_bars_without_distributions_and_says_what_it_lacks(results):
    folder = results.add(results.timed(2.0), results.timed(1.0, "jax"))
    shutil.move(folder / "summary.csv", results.folder)
    shutil.rmtree(folder)
    bars = bar_charts(results.machine, "heat")[0].bars
    assert [(round(bar.length), bar.histogram) for bar in bars] == [(99, None), (50, None)]
    assert "no run.json" in results.write().read_text()


def test_kernels_that_an_updated_baseline_kept_do_not_pass_for_new(results):
    results.add(results.timed(1.0))
    kept = {"heat": {"versions": {"numpy": "1.0"}}}
    results.add(results.timed(5.0), results.timed(2.0, kernel="fresh"), command="baseline", kernels=kept)
    assert [result.measurement.median_s for result in results.machine.results] == [1.0, 2.0]
    assert not tables.step_table(results.machine)


def test_dtypes_and_threads_are_named_where_a_kernel_has_several(results):
    results.add(results.timed(1.0), results.timed(1.0, dtype="float32", threads=2))
    assert [row["size"] for row in texts(tables.case_table(results.machine))] == [
        "N=100, float64, 1 thread",
        "N=100, float32, 2 threads",
    ]


def test_break_even_is_a_count_or_never(results):
    results.add(
        results.timed(2.0),
        results.timed(1.0, "jax", facts={"compile_s": 3.0, "break_even_calls": 1200}),
        results.timed(4.0, "dace", facts={"compile_s": 5.0, "cached": True}),
    )
    rows = texts(tables.compile_table(results.machine))
    assert [(r["compile"], r["break-even"]) for r in rows] == [
        ("3.00 s", "1,200"),
        ("5.00 s cached", "never"),
    ]


def test_colouring_keeps_every_character_of_a_source_that_is_cut_off():
    source = 'def f(x):  # if\n    return "# 1" + x2 * 1e-3 + """cut'
    pieces = list(highlighted(source))
    assert "".join(text for _, text in pieces) == source
    assert {("comment", "# if"), ("string", '"# 1"'), ("number", "1e-3"), ("keyword", "def")} <= set(pieces)


def test_checks_and_timed_blocks_are_kept_apart_from_the_results_of_runs(results):
    results.add(results.timed(1.0, "method=fft", kernel="benchmark"), command="pybench.Benchmark")
    results.add(results.timed(1.0))
    results.add(results.timed(9.0), command="check")
    (result,), (track,) = results.machine.results, results.machine.tracks
    assert (result.measurement.median_s, track.has_steps) == (1.0, True)
    assert sum(caveat.startswith("Kept apart") for caveat in results.gather().caveats) == 2
    shutil.rmtree(results.folder / "run2")
    assert [result.measurement.median_s for result in results.machine.results] == [9.0]


def test_versions_that_differ_among_the_results_are_named(results):
    results.add(results.timed(1.0), versions={"numpy": "2.2", "jax": "1"})
    results.add(results.timed(1.0, "jax"), versions={"numpy": "2.4", "jax": "1"})
    assert results.machine.keys == ["these were measured with different versions: numpy 2.2 and 2.4"]

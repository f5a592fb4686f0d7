from dataclasses import replace

from pybench.suite.planning.settings import Settings, Thresholds
from pybench.suite.records import Process
from pybench.suite.report.history_chart import history_chart


def steps(results, settings=None):
    (track,) = results.gather(settings).machines[0].tracks
    return [
        (v.step.since.folder.name, v.run.folder.name, v.step.judgement.verdict)
        for v in track.visits
        if v.step
    ]


def chart(results):
    machine = results.machine
    return history_chart(machine.tracks[0], machine)


def test_steps_up_and_down_are_marked_once_each(results):
    for seconds in (1.0, 1.01, 1.5, 1.5, 1.0, 1.0):
        results.add(results.timed(seconds))
    assert steps(results) == [("run2", "run3", "slower"), ("run4", "run5", "faster")]
    assert [(mark.kind, mark.label) for mark in chart(results).marks] == [
        ("slower", "1.49×"),
        ("faster", "0.67×"),
    ]


def test_a_slow_drift_is_a_step_from_where_it_began(results):
    for seconds in (1.0, 1.04, 1.08, 1.13):
        results.add(results.timed(seconds))
    assert steps(results) == [("run1", "run4", "slower")]


def test_a_noisy_spell_that_moves_the_median_is_no_step(results):
    results.add(results.timed(1.0))
    results.add(results.timed(1.0).with_processes([Process([1.0] * 3)] * 2 + [Process([1.7] * 3)] * 4))
    assert steps(results) == []


def test_a_step_that_falls_on_a_busy_machine_shows_at_the_next_quiet_run(results):
    for seconds, probe in ((1.0, 1.0), (1.4, 1.6), (1.4, 1.0)):
        results.add(results.timed(seconds).with_processes([Process([seconds] * 3, probe)] * 6))
    assert steps(results) == [("run1", "run3", "slower")]
    assert chart(results).remarks == ["No verdict on 1 run: inconclusive."]


def test_the_threshold_is_that_of_the_settings(results):
    results.add(results.timed(1.0))
    results.add(results.timed(1.3))
    assert steps(results) and not steps(results, Settings(thresholds=Thresholds(time=0.5)))


def test_other_inputs_are_not_comparable(results):
    results.add(replace(results.timed(1.0), inputs="float64[10]"))
    for _ in range(2):
        results.add(replace(results.timed(9.0), inputs="float64[90]"))
    assert steps(results) == []
    assert "the inputs were float64[10], now float64[90]" in chart(results).remarks[0]


def test_a_step_names_its_commit_and_what_changed_for_its_own_kernel(results):
    for seconds, commit, version in ((1.0, "a" * 40, "0.10"), (2.0, "b" * 40 + "-dirty", "0.12")):
        kernels = {"heat": {"code": "same"}, "other": {"code": version}}
        results.add(results.timed(seconds, "jax"), commit=commit, versions={"jax": version}, kernels=kernels)
    assert results.machine.tracks[0].visits[1].step.changes == ("jax changed from 0.10 to 0.12",)
    assert [rule.text for rule in chart(results).rules] == ["jax 0.12"]
    assert {tick.text for tick in chart(results).x_ticks} == {"aaaaaaa", "bbbbbbb-dirty"}


def test_a_failure_is_a_gap_and_the_runs_around_it_are_compared(results):
    results.add(results.timed(1.0))
    results.add(results.failed("error", "numpy", dtype=""))
    results.add(results.timed(2.0))
    assert steps(results) == [("run1", "run3", "slower")]
    assert chart(results).lines[0].points[1] is None
    assert "L" not in chart(results).lines[0].path


def test_baselines_are_part_of_the_history(results):
    results.add(results.timed(1.0), name="baselines/main", command="baseline")
    results.add(results.timed(2.0))
    assert steps(results) == [("main", "run2", "slower")]


def test_a_long_history_draws_its_end_and_keeps_its_early_steps(results):
    for day in range(45):
        results.add(results.timed(2.0 if day else 1.0))
    assert steps(results) == [("run1", "run2", "slower")]
    assert chart(results).remarks == ["The last 40 of 45 runs."]

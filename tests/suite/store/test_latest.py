from pathlib import Path

from stored_runs import failed, timed

from pybench.suite.records import Run, RunInfo
from pybench.suite.store.latest import latest_results


def run(*measurements, code="same"):
    return Run(Path(), RunInfo(kernels={"heat": {"code": code}}), measurements)


def test_the_newest_of_each_case_counts_and_numpy_comes_first():
    results = latest_results(
        [run(timed(9, framework="jax"), timed(4)), run(timed(2, framework="jax", size="x"))]
    )
    assert [(r.measurement.case.framework, r.speedup) for r in results] == [("numpy", 1), ("jax", 2)]


def test_a_newer_failure_hides_an_older_time_though_it_has_no_dtype():
    (result,) = latest_results([run(timed(1)), run(failed("error", dtype=""))])
    assert result.measurement.status == "error"


def test_there_is_no_speed_up_across_machines_or_versions_of_the_code():
    elsewhere = latest_results([run(timed(4), timed(2, framework="jax", machine="cloud"))])
    assert elsewhere[1].speedup is None
    numpy, jax = latest_results([run(timed(4), code="old"), run(timed(2, framework="jax"))])
    assert (numpy.is_outdated, jax.is_outdated, jax.speedup) == (True, False, None)


def test_an_edit_that_a_kernel_cannot_reach_outdates_nothing():
    def with_code(measurement, code, own_code):
        return Run(Path(), RunInfo(kernels={"heat": {"code": code, "own_code": own_code}}), (measurement,))

    for own_code, outcome in (("same", (False, 2)), ("other", (True, None))):
        runs = with_code(timed(4), "old", "same"), with_code(timed(2, framework="jax"), "new", own_code)
        numpy, jax = latest_results(runs)
        assert (numpy.is_outdated, jax.speedup) == outcome

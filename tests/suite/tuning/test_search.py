"""The search's choices, on made-up times."""

from dataclasses import replace
from pathlib import Path

from pybench.runners.failures import Status
from pybench.suite.planning.discovery import KernelInfo
from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.plan import plan_cases
from pybench.suite.planning.settings import load_settings
from pybench.suite.planning.variants import resolve_variants
from pybench.suite.records import Measurement
from pybench.suite.tuning.search import Search, finalists

NUMBA = ["numba", "numba:parallel", "numba:fastmath", "numba:parallel+fastmath"]


def searched(times, rivals=()):
    """`times` gives seconds, or a status, by `kernel variant threads`; any other candidate takes 100."""
    kernels = [KernelInfo(name, Path("k.py"), name, same_as="k" * (name != "k")) for name in ("k", *rivals)]
    variants = resolve_variants(["numpy", "jax", "jax:fastmath", *NUMBA], load_settings(Path("/")))
    search, tried = Search(plan_cases(kernels, variants, RunOptions(threads=(2, 1)))), {}
    while promising := search.worth_trying(tried):
        case = promising[0].case
        outcome = times.get(name_of(promising[0]), 100)
        cores = case.threads if "parallel" in case.framework else 1
        tried[promising[0]] = (
            Measurement(case, outcome)
            if isinstance(outcome, Status)
            else Measurement(case, Status.OK, median_s=outcome, cpu_over_wall=cores)
        )
    return tried


def name_of(candidate):
    return f"{candidate.case.kernel} {candidate.case.framework} {candidate.case.threads}"


def test_a_framework_far_behind_is_dropped_and_only_options_that_help_are_combined():
    tried = searched({"k numba 2": 10, "k numba:parallel 2": 6, "k numba:fastmath 2": 10})
    assert list(map(name_of, tried)) == [
        *("k numpy 2", "k jax 2", "k numba 2"),
        *("k numba:parallel 2", "k numba:fastmath 2", "k numba:parallel 1"),
    ]


def test_a_winner_that_needs_fast_math_is_confirmed_beside_the_best_without():
    times = {"k numba 2": 10, "k numba:parallel 2": 6, "k numba:fastmath 2": 5}
    tried = searched(times | {"k numba:parallel+fastmath 2": 3})
    assert list(map(name_of, finalists(tried))) == ["k numba:parallel+fastmath 2", "k numba:parallel 2"]


def test_a_candidate_whose_median_met_noise_is_still_a_finalist():
    tried = searched({"k numba 2": 10, "k jax 2": 20})
    (jax,) = (each for each in tried if name_of(each) == "k jax 2")
    tried[jax] = replace(tried[jax], min_s=9)
    assert list(map(name_of, finalists(tried))) == ["k numba 2", "k jax 2"]


def test_a_wrong_rival_is_never_compiled_and_a_right_one_is_on_every_framework():
    tried = searched({"bad numpy 2": Status.WRONG, "good jax 2": 1}, rivals=["bad", "good"])
    names = list(map(name_of, tried))
    assert [name for name in names if name.startswith("bad")] == ["bad numpy 2"]
    assert {"good numba 2", "good jax:fastmath 2"} <= set(names)
    assert name_of(finalists(tried)[0]) == "good jax 2"


def test_nothing_is_built_for_a_kernel_that_fails_on_numpy():
    assert list(map(name_of, searched({"k numpy 2": Status.ERROR}))) == ["k numpy 2"]

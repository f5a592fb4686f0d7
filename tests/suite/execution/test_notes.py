from dataclasses import replace

from pybench.runners.failures import Status
from pybench.suite.execution import notes
from pybench.suite.records import Case, Measurement, Process

NUMPY = Measurement(Case("k", "numpy", "S", "", "float64", 2, "cpu", "m"), Status.OK, median_s=0.5)


def test_break_even_counts_the_calls_that_repay_the_build_and_the_first_call():
    compiled = replace(NUMPY, median_s=0.25, compile_s=2.0, first_call_s=0.75)
    assert notes.break_even_calls(compiled, NUMPY) == 10
    assert notes.break_even_calls(replace(compiled, median_s=0.6), NUMPY) is None
    assert notes.break_even_calls(compiled, None) is None


def test_a_case_behind_numpy_says_whose_doing_that_is():
    def said(seconds, numpy=NUMPY, **fields):
        return notes.with_cause_if_slow(replace(NUMPY, median_s=seconds, **fields), numpy).notes

    assert said(0.9, notes="a; own limit: b", rewritten=True) == "a; warning: own limit: b"
    assert said(0.5, notes="own limit: b") == "own limit: b"
    assert "rewrites may be the cause" in said(0.9, rewritten=True)
    assert said(0.9) == said(0.9, None, rewritten=True) == ""
    assert said(0.9, replace(NUMPY, median_s=1e-5), rewritten=True) == ""


def test_page_faults_are_blamed_only_where_they_take_much_of_the_time():
    many, few = (replace(NUMPY, page_faults=count, cpu_over_wall=1) for count in (300_000, 3_000))
    assert "page faults dominate (300,000 a call)" in notes.memory_notes(many, 1e10, 1e-6)[0]
    assert notes.memory_notes(few, 1e10, 1e-6) == []


def test_a_memory_bound_kernel_is_shown_beside_a_plain_copy():
    bound, busy = (replace(NUMPY, data_bytes=size) for size in (3 * 10**9, 10**7))
    assert notes.memory_notes(bound, 1e10, 1e-6) == ["moves its data at 6.0 GB/s (a plain copy: 10.0 GB/s)"]
    assert notes.memory_notes(busy, 1e10, 1e-6) == []


def test_the_cores_that_were_used_are_named_when_they_are_not_those_given(monkeypatch):
    monkeypatch.setattr(notes.system, "usable_cores", lambda: 4)

    def said(cores):
        return " ".join(notes.core_notes(replace(NUMPY, cpu_over_wall=cores)))

    assert (said(1.9), said(1.0)) == ("", "one of 2 cores was used")
    assert "more than the 2 asked for" in said(3.5)
    assert "only 20% of the time" in said(0.2)
    assert notes.core_notes(replace(NUMPY, cpu_over_wall=1.0, processes=(Process([1e-4] * 30),))) == []
    crowded = replace(NUMPY, cpu_over_wall=1.2, processes=(Process([0.5], contention=0.8),))
    assert "other programs held the cores" in notes.core_notes(crowded)[0]


def test_dispatch_is_set_against_completion():
    def said(dispatch, seconds):
        return notes.device_notes(replace(NUMPY, dispatch_s=dispatch, median_s=seconds))

    assert said(4e-5, 0.02) == ["the call returns after 40.0 µs, before the work is done"]
    assert said(4e-5, 9e-5) == ["the call is near the dispatch floor"]
    assert said(0.019, 0.02) == []

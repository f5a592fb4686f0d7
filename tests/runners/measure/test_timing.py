"""The timing loop, with a fake framework whose calls move a fake clock."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pybench.runners import system
from pybench.runners.adapter import Compiled, PlainCall
from pybench.runners.failures import Wrong
from pybench.runners.measure import probes
from pybench.runners.measure.arguments import Snapshot
from pybench.runners.measure.timing import Timer
from pybench.runners.worker.job import Sampling

SAMPLING = Sampling(min_samples=4, max_samples=30, min_seconds=0.0, max_seconds=100.0)


class Fake(Compiled):
    def __init__(self, durations, body=lambda *args: None):
        self.now, self.durations, self.body = 0.0, iter(durations), body

    def prepare(self, args):
        self.now += 1e-3
        return args

    def call(self, prepared):
        self.now += next(self.durations)
        return self.body(*prepared)

    def outputs(self, prepared, result):
        self.now += 5.0
        return super().outputs(prepared, result)


def measure(fake, *args, changed=(), check=None):
    return Timer(fake, Snapshot(args), changed, clock=lambda: fake.now).measure(SAMPLING, check)


def test_the_first_call_preparing_and_checking_are_kept_out_of_the_samples():
    timing = measure(Fake(itertools.chain([0.7], itertools.repeat(0.01))), check=lambda *_: None)
    assert timing.first_call_s == pytest.approx(0.7)
    assert timing.seconds == pytest.approx([0.01] * len(timing.seconds))


@pytest.mark.parametrize("seconds", [1e-2, 1e-6])
def test_changed_arguments_are_restored_before_every_call_even_in_a_batch(seconds):
    seen = []

    def use_once(a):
        seen.append(a[0])
        a[0] = 1

    timing = measure(Fake(itertools.repeat(seconds), use_once), np.zeros(8), changed=[0])
    assert set(seen) == {0} and len(seen) > 4 * timing.calls_per_sample
    assert (timing.calls_per_sample > 1) == (seconds < 1e-5)
    assert timing.seconds[0] == pytest.approx(seconds)


def test_a_short_call_on_large_changed_arguments_is_timed_singly_with_a_note():
    timing = measure(Fake(itertools.repeat(2e-5)), np.zeros(600_000), changed=[0])
    assert timing.calls_per_sample == 1
    assert "clock's floor" in timing.notes[0]


def test_a_steady_kernel_finishes_early_and_a_noisy_one_does_not():
    steady = measure(Fake(itertools.repeat(0.01)))
    noisy = measure(Fake(itertools.cycle([0.01, 0.02, 0.015, 0.03])))
    assert (len(steady.seconds), len(noisy.seconds)) == (SAMPLING.min_samples, SAMPLING.max_samples)


def test_the_answer_is_checked_before_the_samples_and_after_the_last():
    counter, checked = itertools.count(1), []
    fake = Fake(itertools.repeat(0.01), lambda: next(counter))
    measure(fake, check=lambda outputs, is_first: checked.append((outputs.returned, is_first)))
    assert checked == [(1, True), (2, False), (next(counter) - 1, False)]


def test_a_wrong_first_answer_stops_all_timing():
    def refuse(outputs, is_first_call):
        raise Wrong("no")

    with pytest.raises(Wrong):
        measure(Fake([0.01]), check=refuse)


def test_a_time_near_an_empty_calls_earns_a_note():
    assert "empty call" in measure(Fake(itertools.repeat(2e-6))).notes[0]
    assert measure(Fake(itertools.repeat(2e-3))).notes == []


def test_dispatch_is_recorded_apart_from_completion():
    class Asynchronous(Fake):
        def dispatch_seconds(self, prepared):
            return 1e-5

    timing = measure(Asynchronous(itertools.repeat(0.01)))
    assert (timing.dispatch_s, timing.seconds[0]) == pytest.approx((1e-5, 0.01))


def test_an_output_from_zeros_has_its_pages_touched_before_the_timer_starts():
    out = np.zeros(5_000_000)
    timer = Timer(PlainCall(lambda out: out.fill(2)), Snapshot((out,)), [0])
    assert timer.measure(Sampling(2, 2, 0, 0)).page_faults < 10


@pytest.mark.parametrize("is_threaded", [False, True])
def test_a_spell_on_another_core_counts_only_where_other_threads_work(monkeypatch, is_threaded):
    before = system.allowed_cores()
    monkeypatch.setattr(
        probes, "probe_seconds", lambda: 9.0 if system.allowed_cores() == before[-1:] else 1e-5
    )

    def work():
        return sum(range(200_000))

    with ThreadPoolExecutor(1) as pool:
        call = PlainCall(lambda: pool.submit(work).result() if is_threaded else work())
        timing = Timer(call, Snapshot(())).measure(Sampling(min_seconds=0.5))
    assert (timing.probe_s == 9.0) == is_threaded and system.allowed_cores() == before

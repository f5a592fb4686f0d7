import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pybench.suite.checking import statistics
from pybench.suite.checking.statistics import Interval, Verdict, decide, level
from pybench.suite.records import Process


def judge(old, new):
    ratio = level(new) / level(old)
    return decide(statistics.allow_for_machine(ratio, statistics.machine_slowdown(old, new)), 0.1)


def steady(*times, probe_s=None, contention=None):
    return [Process([time] * 5, probe_s, contention) for time in times]


def with_spells(rng, count, factor=1.0):
    """Noise as it was recorded: it only adds, and comes in spells of 1.7 times that outlast a process."""
    processes, in_spell = [], rng.random() < 0.5
    for _ in range(count):
        in_spell ^= rng.random() < 0.15
        drag, luck = 1.7 if in_spell else 1, 1 + rng.expovariate(100)
        seconds = [factor * drag * luck * (1 + rng.expovariate(20)) for _ in range(8)]
        processes.append(Process(seconds, drag * (1 + rng.expovariate(100)), 0.0))
    return processes


def test_unchanged_code_raises_no_alarm_however_often_it_is_checked():
    rng = random.Random(0)
    verdicts = [judge(with_spells(rng, 10), with_spells(rng, 5)) for _ in range(1000)]
    assert not {Verdict.SLOWER, Verdict.FASTER} & set(verdicts)
    assert verdicts.count(Verdict.UNCHANGED) > 600


def test_a_real_slow_down_is_caught_through_the_same_noise_and_never_called_unchanged():
    rng = random.Random(0)
    verdicts = [judge(with_spells(rng, 25), with_spells(rng, 20, 1.25)) for _ in range(300)]
    assert verdicts.count(Verdict.SLOWER) > 270
    assert Verdict.UNCHANGED not in verdicts


@pytest.mark.parametrize(
    ("ratio", "verdict"),
    [
        ((1.11, 1.06, 2.0), Verdict.SLOWER),
        ((1.5, 1.04, 2.0), Verdict.INCONCLUSIVE),
        ((1.09, 1.08, 1.14), Verdict.UNCHANGED),
        ((1.0, 0.9, 1.16), Verdict.INCONCLUSIVE),
        ((0.9, 0.8, 0.95), Verdict.FASTER),
        ((0.9, 0.8, 0.96), Verdict.UNCHANGED),
    ],
)
def test_a_change_needs_the_estimate_past_the_threshold_and_the_interval_past_half(ratio, verdict):
    assert decide(Interval(*ratio), 0.1) is verdict


def test_more_processes_narrow_the_interval_and_more_samples_do_not():
    few, many_samples, many = (
        level([Process([1.0] * n)] * count) for n, count in ((3, 1), (300, 1), (3, 10))
    )
    assert few == many_samples
    assert few.low < many.low < many.high < few.high


def test_more_cases_in_a_check_ask_more_of_an_alarm():
    processes = steady(*(1 + i / 100 for i in range(40)))
    assert level(processes, cases=100).low < level(processes).low


def test_a_spell_is_told_by_the_probe_and_never_by_the_kernels_own_time():
    slow_kernel, slow_machine = steady(9, probe_s=1.0), steady(1, probe_s=1.5)
    assert statistics.calm(slow_kernel + slow_machine) == slow_kernel


def test_waiting_for_a_core_is_not_blamed_on_the_kernel():
    old = steady(*[1] * 10, contention=0.0)
    assert judge(old, steady(*[1.6] * 10, contention=0.4)) is Verdict.INCONCLUSIVE
    assert judge(old, steady(*[1.6] * 10, contention=0.0)) is Verdict.SLOWER


def test_a_baseline_is_noisy_when_most_of_its_processes_were_disturbed():
    assert statistics.is_noisy(steady(1, 1.5, 1.5))
    assert statistics.is_noisy(steady(1, 1, 1, contention=0.3))
    assert not statistics.is_noisy(steady(1, 1, 1.5))


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.lists(st.lists(st.floats(1e-9, 1e3), min_size=1, max_size=5), min_size=1, max_size=40))
def test_an_interval_holds_its_estimate_and_no_run_differs_from_itself(samples):
    processes = [Process(seconds) for seconds in samples]
    interval = level(processes)
    assert 0 < interval.low < interval.value < interval.high
    assert level(processes[::-1]) == interval
    assert judge(processes, processes) in (Verdict.UNCHANGED, Verdict.INCONCLUSIVE)


def test_threads_get_an_allowance_where_spells_have_become_the_rule():
    old = steady(*[1.0] * 10, probe_s=1.0)
    new = steady(*[1.15] * 8, probe_s=1.0) + steady(*[1.6] * 12, probe_s=2.0)

    def verdict(new, threaded):
        slowdown = statistics.machine_slowdown(old, new, threaded=threaded)
        return decide(statistics.allow_for_machine(level(new) / level(old), slowdown), 0.1)

    assert (verdict(new, False), verdict(new, True)) == (Verdict.SLOWER, Verdict.INCONCLUSIVE)
    assert verdict(new[:8], True) is Verdict.SLOWER


def in_pairs(rng, count, factor):
    """Spells of up to twice the time that outlast a sample, each process's own luck, and hiccups."""
    old, new = [], []
    for _ in range(count):
        drags = [drag for _ in range(4) for drag in [rng.uniform(1, 2)] * 5]
        for side, scale in ((old, 1), (new, factor)):
            luck = rng.lognormvariate(0, 0.015)
            side.append(Process([scale * luck * drag * (1 + rng.expovariate(20)) for drag in drags]))
    return statistics.paired_ratio(old, new)


def test_pairs_cancel_spells_and_catch_the_slow_down_that_they_say_they_would():
    rng = random.Random(0)
    same = [in_pairs(rng, 8, 1) for _ in range(200)]
    assert {decide(ratio, 0.05) for ratio in same} == {Verdict.UNCHANGED}
    stated = sorted(statistics.smallest_caught(ratio, 0.05) for ratio in same)[100]
    caught = [
        [decide(in_pairs(rng, 8, factor), 0.05) for _ in range(100)].count(Verdict.SLOWER)
        for factor in (stated - 0.03, stated, 1.1)
    ]
    assert caught[0] < 60 and 80 <= caught[1] < 100 and caught[2] >= 97, (stated, caught)


def test_samples_that_jump_between_levels_hide_no_slow_down_and_raise_no_alarm():
    rng = random.Random(0)

    def side(scale):
        mixes = ([1, rng.uniform(0, 3), rng.uniform(0, 3)] for _ in range(8))
        levels = (rng.choices([1, 1.5, 2.1], mix, k=24) for mix in mixes)
        return [Process([scale * x * (1 + rng.expovariate(30)) for x in each]) for each in levels]

    same, slowed = (
        [decide(statistics.paired_ratio(side(1), side(scale)), 0.1) for _ in range(100)]
        for scale in (1, 1.25)
    )
    assert Verdict.SLOWER not in same and slowed.count(Verdict.SLOWER) >= 70
    assert Verdict.UNCHANGED not in slowed


def test_pairs_that_agree_by_chance_are_no_surer_than_their_samples():
    steady_pair, noisy_pair = (
        statistics.paired_ratio([Process([1, 1, 1])] * 2, [Process(new)] * 2)
        for new in ([1, 1, 1], [0.5, 1, 2])
    )
    assert (decide(steady_pair, 0.1), decide(noisy_pair, 0.1)) == (Verdict.UNCHANGED, Verdict.INCONCLUSIVE)

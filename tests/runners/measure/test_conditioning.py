from math import comb

import numpy as np
import pytest

from pybench.runners.adapter import Outputs
from pybench.runners.failures import Wrong
from pybench.runners.measure.arguments import Snapshot
from pybench.runners.measure.validation import TooSensitive, run_reference


def random(*shape):
    return np.random.default_rng(0).random(shape)


def judge(kernel, port, *args, **tolerances):
    reference = run_reference(kernel, Snapshot(args), **tolerances)
    own = reference.inputs.fresh()
    return reference.check(Outputs(port(*own), own))


def logistic(x, steps=32):
    for _ in range(steps):
        x = 3.9 * x * (1 - x)
    return x


def logistic_reordered(x, steps=32):
    for _ in range(steps):
        x = 3.9 * (x - x * x)
    return x


TERMS = [comb(14, k) * (-1.0) ** k for k in range(15)]
NEAR_100 = (99.99 + 0.02 * random(2, 5000)).astype("f4")


def tone(n):
    return np.sin(2 * np.pi * 5 * np.arange(n) / n)


RIGHT_BUT_FOR_ROUNDING = {
    "chaos": (logistic, logistic_reordered, random(500)),
    "terms that cancel": (
        lambda x: np.polyval(TERMS, x),
        lambda x: (x - 1) ** 14,
        0.6 + 0.8 * random(2000),
    ),
    "a fused product less a constant": (
        lambda a, b: a * b - np.float32(1e4),
        lambda a, b: (a.astype("f8") * b - 1e4).astype("f4"),
        *NEAR_100,
    ),
    "what a formula absorbs": (lambda x: 1 - np.cos(x), lambda x: 2 * np.sin(x / 2) ** 2, 1e-5 * random(300)),
    "data made inside": (lambda n: np.fft.rfft(tone(n)), lambda n: np.fft.fft(tone(n))[: n // 2 + 1], 250),
}


@pytest.mark.parametrize("case", RIGHT_BUT_FOR_ROUNDING.values(), ids=RIGHT_BUT_FOR_ROUNDING)
def test_rounding_alone_is_right_with_a_note_and_a_thousandth_more_is_wrong(case):
    kernel, port, *args = case
    (note,) = judge(kernel, port, *args)
    assert "the tolerance of the result was widened to ±" in note
    for factor in (1.001, 0.999):
        with pytest.raises(Wrong):
            judge(kernel, lambda *own, factor=factor: port(*own) * factor, *args)


@pytest.mark.parametrize("tolerance", [{"rtol": 1e-9}, {"atol": 1e-12}])
def test_a_kernels_own_tolerance_is_never_widened(tolerance):
    with pytest.raises(Wrong, match="differs"):
        judge(logistic, logistic_reordered, random(500), **tolerance)


def test_an_answer_that_rounding_scrambles_has_nothing_to_check():
    with pytest.raises(TooSensitive, match="nothing to check"):
        judge(logistic, logistic_reordered, random(500), 200)


def test_a_residual_may_be_noise_beside_a_real_output_and_not_alone():
    def centred(x):
        return x - x.mean(), (x - x.mean()).sum()

    def reordered(x):
        return x - x.mean(), (x - x.mean())[::-1].cumsum()[-1]

    assert "only rounding noise" in judge(centred, reordered, random(1000))[0]
    with pytest.raises(TooSensitive):
        judge(lambda x: centred(x)[1], lambda x: reordered(x)[1], random(1000))


@pytest.mark.parametrize(("dtype", "sentinel"), [("f8", 1e30), ("f4", 1e6)])
@pytest.mark.parametrize("outliers", [1, 10, 900])
def test_outliers_hide_no_error(dtype, sentinel, outliers):
    x = random(1000).astype(dtype)
    x[:outliers] = sentinel
    with pytest.raises(Wrong, match=f"in {1000 - outliers} of 1,000 values"):
        judge(lambda x: 2 * x + 1, lambda x: 2 * x, x)


def test_an_outlier_among_zeros_hides_no_error():
    x = np.zeros(1000)
    x[0] = 1e30
    with pytest.raises(Wrong):
        judge(lambda x: 2 * x, lambda x: 2 * x + 1, x)


@pytest.mark.parametrize(
    ("kernel", "port", "x"),
    [
        (lambda x: np.round(x, 4), lambda x: np.floor(x * 1e4) / 1e4, random(500)),
        (lambda x: np.floor(x * 10), lambda x: np.ceil(x * 10) - 1, np.arange(5000) / 10),
        (lambda x: np.where(x == 9.9, 0, x), lambda x: x + 0, np.array([9.9, 1.1, 9.9, 2.2])),
    ],
)
def test_a_jump_does_not_pass_for_rounding(kernel, port, x):
    with pytest.raises(Wrong):
        judge(kernel, port, x)


def test_a_loop_that_directed_rounding_would_never_end_is_given_up():
    def halves(x):
        term, total = 1.0, 0.0
        while term:
            term, total = term / 2, total + term
        return x * total

    with pytest.raises(Wrong):
        judge(halves, lambda x: x * 2.00001, random(5))
    assert 1.0 + float(np.float64(1e-20)) == 1.0


def test_a_dropped_mask_is_wrong():
    levels = np.ma.masked_greater(random(20), 0.5)
    assert judge(np.floor, np.floor, levels) == []
    with pytest.raises(Wrong, match="where NumPy gives a masked array"):
        judge(np.floor, lambda x: np.floor(x.data), levels)


def test_a_loop_that_mixed_precision_would_never_end_is_given_up():
    def settle(x):
        best = np.full(x.shape, np.inf)
        while np.any(x / 3 < best):
            best[...] = x / 3
        return best

    with pytest.raises(Wrong, match="differs"):
        judge(settle, lambda x: x / 3 * (1 + 1e-6), random(50))


def test_a_long_sum_may_round_by_more_than_a_short_one():
    def total(n):
        return np.full(n, 0.1).sum()

    assert judge(total, lambda n: np.full(n, 0.1).cumsum()[-1], 3_000_000) == []
    with pytest.raises(Wrong):
        judge(total, lambda n: total(n) * (1 + 1e-10), 1000)

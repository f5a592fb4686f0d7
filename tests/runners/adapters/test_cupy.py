import importlib.util
import sys
from unittest.mock import Mock

import numpy as np
import pytest
from scipy.special import erf

from pybench.runners.adapters.cupy import CupyAdapter
from pybench.runners.failures import Unavailable, Unsupported
from support import agrees, build, request_for

needs_gpu = pytest.mark.skipif(not importlib.util.find_spec("cupy"), reason="needs CuPy and a GPU")
TAPS = np.array([0.25, 0.5, 0.25])


def smooth(x):
    x[0], x[-1] = x[-1], x[0]
    first = last = x[1]
    last += 1
    return erf(np.convolve(x, TAPS)) + np.ones(x.size + 2, x.dtype), first, last


def total(x):
    found = 0.0
    for value in x:
        found += value
    return found


def halves(n):
    return n / 2


def dated(x):
    return np.busday_offset("2000-01-03", x).astype(int)


def test_the_cpu_is_unavailable_with_the_fix():
    with pytest.raises(Unavailable, match="Add --device gpu"):
        CupyAdapter().set_up(request_for(total, np.ones(3)))


def test_a_long_loop_over_elements_is_refused_before_it_reaches_the_gpu(tmp_path):
    with pytest.raises(Unsupported, match=r"test_cupy.py:\d+: .* over 200,000 lines"):
        CupyAdapter().build(request_for(total, np.ones(200_000), platform="gpu"), tmp_path)


class OnDevice(np.ndarray):
    """As in CuPy, an element is a view."""

    def __getitem__(self, index):
        return super().__getitem__((index, ...) if isinstance(index, int) else index)

    def get(self):
        return np.array(self)


def swapped(x):
    x[0], x[-1] = x[-1], x[0]
    first = last = x[1]
    last += 1
    return x[:3] * TAPS + np.zeros(3, x.dtype), first, last


def test_elements_stay_numbers_on_a_stand_in_for_cupy(monkeypatch):
    cupy = Mock(ndarray=OnDevice, asarray=lambda array: array.copy().view(OnDevice), zeros=np.zeros)
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    agrees("cupy", swapped, np.arange(9.0), platform="gpu", device_index=1)
    cupy.cuda.Device.assert_called_with(1)


@needs_gpu
def test_elements_stay_numbers_and_writes_come_back():
    assert agrees("cupy", smooth, np.arange(9.0), platform="gpu").compiled.transfer_seconds > 0


@needs_gpu
@pytest.mark.parametrize(
    ("function", "argument", "reason"),
    [(halves, 3, "no arrays"), (dated, np.arange(3), r"test_cupy.py:\d+: CuPy raises")],
)
def test_what_cupy_cannot_run_is_unsupported(function, argument, reason):
    with pytest.raises(Unsupported, match=reason):
        build("cupy", function, argument, platform="gpu")

import matplotlib
import pytest

from pybench import Benchmark

matplotlib.use("agg")


@pytest.fixture
def bench():
    return Benchmark(repeat=3, min_duration_per_repeat=0, quiet=True)

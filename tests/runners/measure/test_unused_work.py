import itertools

import numpy as np
import pytest

from pybench.runners.measure import unused_work as module
from pybench.runners.measure.arguments import Snapshot
from pybench.runners.measure.validation import run_reference


def forgotten(x):
    waves = np.sin(x)
    total = waves.sum()  # noqa: F841
    return x * 2


def discarded(x):
    np.sort(x)
    return x * 2


def overwritten(x):
    for _ in range(50):
        y = np.sin(x)
    return y


def scratch(x):
    table = np.zeros(len(x))
    for i in range(len(x)):
        table[i] = x[i] ** 2
    return x * 2


def carried(x):
    y = x
    for _ in range(5):
        y = np.sin(y)
    return y


def through_a_view(x):
    y = x.copy()
    inner = np.diagonal(y[None]).base
    inner[...] = inner * 2
    return y


@pytest.fixture
def notes(monkeypatch):
    """With times that always show a gain, so that only the search and the answer decide."""
    real, times = module._seconds, itertools.cycle([0.1, 1.0])
    monkeypatch.setattr(module, "_seconds", lambda *args: real(*args) * 0 + next(times))
    return lambda function: module.unused_work(run_reference(function, Snapshot((np.linspace(1, 2, 9),))))


@pytest.mark.parametrize("function", [forgotten, discarded, overwritten, scratch])
def test_work_whose_result_is_unused_is_named_with_its_line(notes, function):
    (note,) = notes(function)
    assert "90% of NumPy's time goes to work whose result is unused, as at test_unused_work.py:" in note


@pytest.mark.parametrize("function", [carried, through_a_view])
def test_work_that_reaches_the_answer_is_not(notes, function):
    assert notes(function) == []

import threading
import time
from pathlib import Path

import numpy as np
import pytest

from pybench.runners.adapter import Adapter, Build
from pybench.runners.build_cache import BuildCache
from support import request_for


class Counting(Adapter):
    def __init__(self, specialised=False):
        self.builds, self.specialised, self.is_cut_short = 0, specialised, False

    def build(self, request, folder):
        self.builds += 1
        (folder / "library").write_text("built")
        time.sleep(0.02)
        if self.is_cut_short:
            raise KeyboardInterrupt
        return Build(("a note",), self.specialised)

    def load(self, request, folder):
        raise AssertionError("the cache never loads")


def scaling_by(factor, table=(1,)):
    def helper(x):
        return x * factor + table[0]

    def function(x):
        return helper(x)

    return function


@pytest.fixture
def get(tmp_path):
    def get(adapter, function=None, x=None, salt="", **fields):
        request = request_for(function or scaling_by(2), np.ones(3) if x is None else x, **fields)
        return BuildCache(tmp_path, tmp_path, salt).get_or_build(adapter, request)

    return get


def test_a_hit_is_labelled_and_keeps_the_original_compile_time_and_notes(get):
    adapter = Counting()
    first, second = get(adapter), get(adapter, x=np.ones(9))
    assert (adapter.builds, first.cached, second.cached) == (1, False, True)
    assert (second.compile_s, second.notes) == (first.compile_s, ["a note"])


@pytest.mark.parametrize(
    "change",
    [
        {"function": scaling_by(3)},
        {"function": scaling_by(2, np.array([1]))},
        {"x": np.ones(3, "f4")},
        {"options": {"fastmath": True}},
        {"threads": 2},
        {"platform": "gpu"},
        {"passes": (scaling_by,)},
        {"salt": "--no-cache"},
    ],
)
def test_whatever_decides_a_build_is_in_its_key(get, change):
    adapter = Counting()
    get(adapter)
    assert not get(adapter, **change).cached


def test_one_element_of_a_constant_array_is_in_the_key(get):
    adapter, table = Counting(), np.zeros(5_000)
    get(adapter, scaling_by(2, table))
    table[2_500] = 1
    assert not get(adapter, scaling_by(2, table)).cached


def test_a_specialised_build_serves_only_its_own_shapes(get):
    adapter = Counting(specialised=True)
    assert [get(adapter, x=np.ones(n)).cached for n in (3, 4, 3)] == [False, False, True]


def test_a_build_that_was_cut_short_or_damaged_is_made_again(get):
    adapter = Counting()
    adapter.is_cut_short = True
    with pytest.raises(KeyboardInterrupt):
        get(adapter)
    adapter.is_cut_short = False
    Path(get(adapter).folder, "library").write_text("bu")
    assert Path(get(adapter).folder, "library").read_text() == "built"
    assert adapter.builds == 3


def test_two_that_need_one_build_at_once_make_it_once(get):
    adapter, folders = Counting(), []
    threads = [threading.Thread(target=lambda: folders.append(get(adapter).folder)) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert adapter.builds == 1 and folders[0] == folders[1]

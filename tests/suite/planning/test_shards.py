from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pybench.runners.worker.job import Variant
from pybench.suite.errors import BadInput
from pybench.suite.planning.discovery import KernelInfo
from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.plan import PlannedCase
from pybench.suite.planning.shards import own_cases, parse_shard
from pybench.suite.records import Case


def matrix_of(sizes_by_kernel, machine="desk", threads=2):
    return [
        PlannedCase(
            Case(f"k{number}", framework, "", f"N={n}", "", threads, "cpu", machine),
            KernelInfo(f"k{number}", Path(machine, "k.py"), f"k{number}"),
            {"N": n},
            Variant(framework),
            RunOptions(),
        )
        for number, sizes in enumerate(sizes_by_kernel)
        for n in range(sizes)
        for framework in ("numpy", "jax", "dace")
    ]


def split(matrix, total):
    shards = (own_cases(matrix, f"{number}/{total}") for number in range(1, total + 1))
    return [sorted((each.case.kernel, each.case.params, each.case.framework) for each in s) for s in shards]


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.integers(1, 4), min_size=1, max_size=8), st.integers(1, 10))
def test_every_job_works_out_one_split_without_gaps_or_overlap(sizes_by_kernel, total):
    matrix = matrix_of(sizes_by_kernel)
    shards = split(matrix, total)
    assert sorted(case for shard in shards for case in shard) == split(matrix, 1)[0]
    assert shards == split(matrix_of(sizes_by_kernel, "other", threads=64)[::-1], total)
    for shard in shards:
        assert set(Counter(case[:2] for case in shard).values()) <= {3}, "frameworks stay together"
    assert sum(map(bool, shards)) == min(total, sum(sizes_by_kernel)), "no shard idles while it could work"


def test_a_kernels_sizes_stay_together_and_the_loads_are_even():
    shards = split(matrix_of([1, 1, 4, 2]), 2)
    assert [{kernel for kernel, _, _ in shard} for shard in shards] == [{"k2"}, {"k0", "k1", "k3"}]


@pytest.mark.parametrize("text", ["2/4", " 2 / 4 ", "02/04", "2 of 4"])
def test_a_shard_has_one_spelling(text):
    assert str(parse_shard(text)) == "2/4"


@pytest.mark.parametrize(
    "text", ["", "1", "0/4", "5/4", "1/0", "-1/4", "1.5/4", "1/2/3", "/4", "1/999999999"]
)
def test_anything_but_i_of_n_is_refused(text):
    with pytest.raises(BadInput, match="--shard"):
        parse_shard(text)

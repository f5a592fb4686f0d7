"""A length that the data decide is compiled in where nothing else will do, and is never trusted."""

from dataclasses import replace

import numpy as np
import pytest

from jax_support import floats, translates
from pybench.runners.failures import Unsupported
from pybench.runners.registry import load_adapter
from support import request_for


@translates(floats(9), note="lengths that these inputs give")
def test_lengths_from_data_reach_functions_sizes_and_short_loops(x):
    total = 0.0
    for least in range(2):
        total += np.vander(x[x > least - 0.9], 2).sum()
    count = int(x.max() * 9)
    return total, np.linspace(0, 1, count), np.zeros(count), np.arange(x.min(), x.max(), 0.3)


def spectrum(x):
    return np.fft.fft(x[x > 0])


def test_other_data_are_refused_by_a_call_and_compiled_for_by_a_load(tmp_path):
    first, second = np.array([1.0, -1, 2]), np.array([1.0, 3, 2])
    adapter, request = load_adapter("jax"), request_for(spectrum, first)
    adapter.build(request, tmp_path)

    def run(compiled, x):
        prepared = compiled.prepare((x,))
        return compiled.outputs(prepared, compiled.call(prepared)).returned

    with pytest.raises(Unsupported, match="lengths that other data gave"):
        run(adapter.load(request, tmp_path), second)
    anew = adapter.load(replace(request, args=(second,)), tmp_path)
    np.testing.assert_allclose(run(anew, second), spectrum(second))

import numpy as np
import pytest


@pytest.mark.parametrize("compiler", ["numba", "pythran"])
def test_containers_keep_their_kinds_on_the_way_in_and_out(translated, compiler):
    def kernel(state, pair):
        return {"sum": state["x"] * state["rate"] + pair[1], "parts": {"first": pair[0]}}, state["rate"]

    translated(kernel, {"x": np.ones(3), "rate": 2.0}, [np.zeros(3), np.arange(3.0)], compiler=compiler)

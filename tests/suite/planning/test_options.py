import pytest

from pybench.suite.errors import BadInput
from pybench.suite.planning.options import RunOptions, parse_options


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ({"frameworks": ["JAX, DaCe", "numba : Parallel jax"]}, ("jax", "dace", "numba:parallel")),
        ({"threads": ["1, 2", "2"]}, (1, 2)),
        ({"dtype": "np.Float32"}, "float32"),
        ({"dtype": "fp32"}, "float32"),
        ({"device": "GPU:0"}, "gpu"),
        ({"device": "cpu: 1"}, "cpu:1"),
        ({"timeout": "2,5"}, 2.5),
        ({"timeout": "2 min"}, 120),
        ({"memory_limit": "1.5 GiB"}, 3 << 29),
    ],
)
def test_options_are_read_as_people_type_them(typed, meant):
    assert parse_options(**typed) == RunOptions(**dict.fromkeys(typed, meant))


@pytest.mark.parametrize(
    "typed",
    [
        {"frameworks": [","]},
        {"threads": ["1.5"]},
        {"dtype": "int8"},
        {"device": "gpu:x"},
        {"timeout": "nan"},
        {"timeout": "-1"},
        {"timeout": "1,000"},
        {"memory_limit": "8"},
    ],
)
def test_a_bad_option_is_refused_by_name(typed):
    (name,) = typed
    with pytest.raises(BadInput, match=name.replace("_", "-")):
        parse_options(**typed)

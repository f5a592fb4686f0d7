import contextlib
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pybench.suite.errors import BadInput
from pybench.suite.planning.sizes import check_names, format_params, parse_params, parse_sizes, resolve_sizes

SEEDED = settings(derandomize=True, database=None, deadline=None)
PRESET = {"N": 10, "dt": 0.5, "mode": "wrap", "fast": False}
KERNEL = SimpleNamespace(name="heat", sizes={"S": PRESET, "L": PRESET | {"N": 99}}, parameters=[*PRESET, "K"])


def resolve(sizes=(), sweeps=(), kernel=KERNEL):
    requests = parse_sizes(sizes, sweeps)
    check_names(requests, [kernel])
    return resolve_sizes(kernel, requests)


@pytest.mark.parametrize(
    ("text", "name", "value"),
    [
        ("N=1e6", "N", 1_000_000),
        ("N=1_000", "N", 1000),
        (" n = 7 ", "N", 7),
        ("s", "N", 10),
        ("dt=2; N=3", "dt", 2.0),
        ("dt=1.000", "dt", 1.0),
        ("fast=TRUE", "fast", True),
        ("mode=007", "mode", "007"),
        ("mode=true", "mode", "true"),
        ('mode="a, b"', "mode", "a, b"),
        ("K=1e3", "K", 1000),
        ("K=0.5", "K", 0.5),
    ],
)
def test_a_value_is_read_as_typed_in_the_type_of_the_preset(text, name, value):
    (size,) = resolve([text])
    assert (size.params[name], type(size.params[name])) == (value, type(value))


def test_the_default_is_l_else_the_last_preset_else_the_only_size():
    def labels(sizes, asked=()):
        return [size.label for size in resolve(asked, kernel=SimpleNamespace(sizes=sizes, parameters=[]))]

    assert labels({"L": {}, "XL": {}}) == ["L"]
    assert labels({"a": {}, "b": {}}) == ["b"]
    assert labels({}, ["S", "M"]) == ["default"]


def test_sweeps_multiply_over_the_preset_and_repeats_count_once():
    sizes = resolve(["S"], ["N=1,2,2e0", "dt=1, 2"])
    assert [(size.params["N"], size.params["dt"]) for size in sizes] == [(1, 1), (1, 2), (2, 1), (2, 2)]


@pytest.mark.parametrize(
    ("sizes", "sweeps", "message"),
    [
        (["N=1,000"], [], "write 1000 or 1_000"),
        (["N=1.000"], [], "ambiguous. Write 1 or 1000"),
        (["N=1.5"], [], "takes a whole number"),
        (["N=10k"], [], "takes a whole number"),
        (["dt=nan"], [], "takes a number"),
        (["N=1,N=2"], [], "each parameter once"),
        (["N=1,n=2"], [], "two spellings"),
        (["mod=1"], [], "Did you mean mode"),
        (["small"], [], "Try --size S"),
        ([" "], [], "empty"),
        ([], ["N=1,000,10,000"], "commas separate values"),
        ([], ["1,2"], "write NAME=VALUE"),
        ([], [f"{name}=" + ",".join(map(str, range(100))) for name in "abcde"], "10,000,000,000 sizes"),
    ],
)
def test_a_slip_is_refused_with_the_right_spelling(sizes, sweeps, message):
    with pytest.raises(BadInput, match=message):
        resolve(sizes, sweeps)


values = st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(st.characters(codec="utf-8"))


@SEEDED
@given(st.dictionaries(st.sampled_from(["N", "dt", "a_1", "é"]), values))
def test_stored_params_are_read_back_with_their_types(params):
    again = parse_params(format_params(params))
    assert {k: (v, type(v)) for k, v in again.items()} == {k: (v, type(v)) for k, v in params.items()}


@SEEDED
@given(
    st.lists(st.integers(1, 10**12), min_size=1, max_size=6, unique=True),
    st.sampled_from(["{}", "{:_}", "{:.13e}"]),
    st.sampled_from([",", ", ", " ", ";"]),
)
def test_a_sweep_gives_its_values_in_order_however_they_are_typed(numbers, form, separator):
    sizes = resolve(sweeps=["N=" + separator.join(map(form.format, numbers))])
    assert [size.params["N"] for size in sizes] == numbers


words = st.sampled_from([*PRESET, *'=,; "\\.-_K', "N=", "S", "1", "000", "e999", "nan", "²", "true"])


@settings(SEEDED, max_examples=300)
@given(st.lists(words, max_size=6).map("".join), st.booleans())
def test_any_text_is_refused_or_keeps_the_presets_types(text, is_sweep):
    with contextlib.suppress(BadInput):
        for size in resolve(sweeps=[text]) if is_sweep else resolve([text]):
            assert all(type(size.params[name]) is type(value) for name, value in PRESET.items())

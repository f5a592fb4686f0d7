import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pybench.suite.text import counted, file_name, format_bytes, format_seconds, one_line, printable


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        (1.234e-9, "1.23 ns"),
        (9.996e-4, "1.00 ms"),
        (0.05, "50.0 ms"),
        (0.1, "100 ms"),
        (0, "0 s"),
        (None, ""),
    ],
)
def test_a_time_has_three_digits_in_the_unit_that_fits_after_rounding(seconds, text):
    assert format_seconds(seconds) == text


def test_amounts_read_as_people_say_them():
    assert [format_bytes(count) for count in (12, 1536, 3 << 30)] == ["12 B", "1.50 kB", "3.00 GB"]
    assert [counted(1, "case"), counted(1000, "process")] == ["1 case", "1,000 processes"]


def test_control_characters_are_spelt_out_and_other_text_is_kept():
    assert printable("é漢 [bold]$x\x1b[31m\u202e\r") == "é漢 [bold]$x\\x1b[31m\\u202e\\r"
    assert one_line(" a\n\tb\x00") == "a b\\x00"


def test_a_plain_file_name_is_kept_and_altered_ones_stay_distinct():
    assert file_name("heat", "N=70,T=1", "") == "heat-N70-T1"
    names = ["a/b", "a:b", "a_b", "../a_b", "x" * 300, "x" * 301]
    assert len(set(map(file_name, names))) == len(names)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.text(st.characters() | st.sampled_from("./\\-\ud800"), max_size=200), max_size=3))
def test_a_file_name_stays_in_its_folder_and_is_never_hidden_or_an_option(parts):
    name = file_name(*parts)
    assert re.fullmatch(r"[\w+][\w.+-]*", name)
    assert len(name.encode()) < 200

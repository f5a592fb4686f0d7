import csv
import re
from dataclasses import fields, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stored_runs import failed, store, timed

from cli_support import REPOSITORY, header
from pybench.suite.planning.options import RunOptions
from pybench.suite.store.format import SAMPLE_COLUMNS, SUMMARY_COLUMNS, from_cell, to_cell
from pybench.suite.store.reader import load_run


def cells(file):
    with file.open(newline="", encoding="utf-8") as stream:
        return list(csv.reader(stream))


def test_any_params_and_messages_give_one_header_and_equal_field_counts(tmp_path):
    message = 'a comma, a "quote",\na newline\rand a return'
    rows = [timed(1, "a", params="N=1"), timed(1, "b", params="M=2,T=3"), failed("error", message=message)]
    folder = store(tmp_path / "run", *rows)
    for name, columns, count in (("summary.csv", SUMMARY_COLUMNS, 3), ("samples.csv", SAMPLE_COLUMNS, 60)):
        first, *rest = cells(folder / name)
        assert (tuple(first), [len(row) for row in rest]) == (columns, [len(columns)] * count)
    assert load_run(folder).measurements[2].message == message.replace("\r", "\n")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "'=1"])
def test_no_cell_starts_a_formula_and_the_text_comes_back(tmp_path, text):
    folder = store(tmp_path / "run", timed(1, text, size=text), failed("error", message=text))
    written = [cell for file in folder.glob("*.csv") for row in cells(file) for cell in row]
    assert not [cell for cell in written if cell.lstrip().startswith(tuple("=+-@"))]
    ok, error = load_run(folder).measurements
    assert (ok.case.kernel, error.message, len(ok.processes)) == (text, text, 10)


def test_a_flood_of_text_leaves_the_run_readable(tmp_path):
    (row,) = load_run(store(tmp_path / "run", failed("error", message="x" * 2_000_000))).measurements
    assert row.message == "x" * 32_000


texts = st.text(st.sampled_from(list("aé漢 ,;\"'\\=@-\n\t$#0.")), min_size=1, max_size=8).filter(
    lambda text: text == text.strip()
)
times = st.floats(1e-9, 1e6).map(lambda seconds: float(f"{seconds:.6g}"))


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(
    kernel=texts, params=texts, notes=texts, seconds=times, peak=st.integers(0, 2**50), cached=st.booleans()
)
def test_what_is_stored_is_what_is_loaded(tmp_path_factory, kernel, params, notes, seconds, peak, cached):
    facts = {"notes": notes, "compile_s": seconds, "peak_memory_bytes": peak, "cached": cached}
    stored = timed(100, kernel, params=params, processes=1, facts=facts)
    (loaded,) = load_run(store(tmp_path_factory.mktemp("run"), stored)).measurements
    assert replace(loaded, processes=()) == replace(stored, processes=())
    assert list(loaded.processes[0].seconds) == [99, 100, 101]
    assert from_cell(to_cell(notes)) == notes


def test_every_column_and_key_is_documented(tmp_path):
    page = (REPOSITORY / "docs" / "results-format.md").read_text(encoding="utf-8")
    names = {*SUMMARY_COLUMNS, *SAMPLE_COLUMNS, *header(store(tmp_path / "run"))}
    assert names | {field.name for field in fields(RunOptions)} <= set(re.findall(r"`(\w+)`", page))

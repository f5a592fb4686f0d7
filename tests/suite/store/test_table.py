import contextlib
import csv
import io
import re
import shutil
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stored_runs import FORMAT_1, store, timed

from pybench.suite.errors import BadInput
from pybench.suite.store.reader import load_run

HEADER = "kernel,framework,size,params,dtype,threads,device,machine,status,median_s,data_bytes\n"
CASE = "heat,numpy,S,N=1,float64,1,cpu,desk,"
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=60)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return shutil.copytree(FORMAT_1, tmp_path_factory.mktemp("table") / "run")


@st.composite
def spreadsheets(draw):
    """A function that saves a table again, with any mixture of the habits of spreadsheets."""
    delimiter, mark = draw(st.sampled_from([",.", ";,", ";.", "\t,", "\t.", ",,"]))
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    newline = draw(st.sampled_from(["\n", "\r\n", "\r"]))
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    title = draw(st.sampled_from([[], [["Times, March"], []], [[f"sep={delimiter}"]]]))
    footer = draw(st.sampled_from([[], [[], ["Exported by hand"]], [["Total", "", "12", "5"] + [""] * 30]]))
    spell = draw(st.sampled_from([str, str.upper, lambda name: f" {name.replace('_', ' ').title()} "]))
    blank_rows, extra, final_newline = draw(st.tuples(*[st.booleans()] * 3))
    rng = draw(st.randoms(use_true_random=True))

    def cell(text):
        is_plain = re.fullmatch(r"[0-9.e-]+|false|ok", text)
        return text.upper().replace(".", mark) if is_plain else text

    def save(header, *rows):
        order = rng.sample(range(len(header)), len(header))
        lines = [*title, [spell(header[i]) for i in order] + ["Comment"] * extra]
        for row in rows:
            lines += [[cell(row[i]) for i in order] + ["fine; really"] * extra]
            lines += [[""] * len(header)] * blank_rows
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter, lineterminator=newline, quoting=quoting).writerows(
            lines + footer
        )
        return text.getvalue().removesuffix("" if final_newline else newline).encode(encoding)

    return save


@SEEDED
@given(save=spreadsheets())
def test_a_run_reads_the_same_after_a_spreadsheet(run, save):
    for name in ("summary.csv", "samples.csv"):
        (run / name).write_bytes(
            save(*csv.reader((FORMAT_1 / name).read_text(encoding="utf-8").splitlines()))
        )
    assert load_run(run).measurements == load_run(FORMAT_1).measurements


@settings(SEEDED, max_examples=200)
@given(
    name=st.sampled_from(["summary.csv", "samples.csv", "run.json"]),
    place=st.integers(0, 2000),
    length=st.integers(0, 30),
    junk=st.binary(max_size=4) | st.sampled_from([b'"', b",", b"\n", b"-", b"1e999", b"null", b"[]"]),
)
def test_a_damaged_file_is_read_whole_or_refused(run, name, place, length, junk):
    shutil.copytree(FORMAT_1, run, dirs_exist_ok=True)
    data = (run / name).read_bytes()
    (run / name).write_bytes(data[:place] + junk + data[place + length :])
    with contextlib.suppress(BadInput):
        measurements = load_run(run).measurements
        assert len(measurements) == 6
        assert all(0 < m.median_s < float("inf") for m in measurements if m.ok)


def read(tmp_path, text):
    (tmp_path / "saved.csv").write_bytes(text.encode())
    return load_run(tmp_path / "saved.csv").measurements


@pytest.mark.parametrize(
    ("seconds", "count"),
    [("1.5", '"1,234,567"'), ("1,5", "1.234.567"), ("1,5", "1 234 567"), ("1.5", "1'234'567")],
)
def test_separators_of_thousands_are_understood(tmp_path, seconds, count):
    (row,) = read(tmp_path, (HEADER + CASE).replace(",", ";") + f"ok;{seconds};{count}\n")
    assert (row.median_s, row.data_bytes) == (1.5, 1_234_567)


@pytest.mark.parametrize(("other", "seconds"), [("0,25", 1.234), ("0.25", 1234)])
def test_the_files_other_numbers_settle_what_a_comma_means(tmp_path, other, seconds):
    start = (HEADER + CASE).replace(",", ";")
    rows = read(
        tmp_path, f"{start}ok;1,234;8\n{CASE.replace(',', ';').replace('heat', 'cold')}ok;{other};8\n"
    )
    assert rows[0].median_s == seconds


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            (HEADER + CASE).replace(",", ";") + "ok;1,234;8\n",
            "line 2: median_s is '1,234', which is ambiguous",
        ),
        (f"{HEADER}{CASE}ok,0,25,8\n", "a decimal comma .* may have lost its quotes"),
        (f"{HEADER}{CASE}ok,0.00,8\n", "may have rounded it away"),
        (f"{HEADER}{CASE}ok,01.Feb,8\n", "median_s is '01.Feb'"),
        (f"{HEADER}{CASE}ok,-1,8\n", "median_s is '-1'"),
        (f"{HEADER}{CASE}fine,1,8\n", "the status 'fine'"),
        (f"{HEADER}{CASE}ok,1.3", "cut off"),
        (f"{HEADER}{CASE}ok,1.3\n", "cut off"),
        (HEADER + f"{CASE}ok,1,8\n" * 2, "line 3: heat numpy S appears twice"),
        (HEADER.replace("median_s", "time"), r"lacks the column\(s\) median_s"),
        (HEADER.replace("data_bytes", "median_s"), "two columns named median_s"),
        (HEADER + "x" * 2_000_000, "line is longer than"),
        ("PK\x03\x04", "is a workbook"),
        ("", "is empty"),
    ],
    ids=lambda value: value[-30:],
)
def test_what_cannot_be_read_for_sure_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(BadInput, match=f"saved.csv.*{cause}"):
        read(tmp_path, text)


def test_a_column_may_have_a_decimal_mark_of_its_own(tmp_path):
    start = HEADER.replace("data_bytes", "compile_s") + CASE
    rows = read(tmp_path, f'{start}ok,"1,234",0.5\n{CASE.replace("heat", "cold")}ok,"0,25",1.234\n')
    assert [(row.median_s, row.compile_s) for row in rows] == [(1.234, 0.5), (0.25, 1.234)]


def test_a_count_has_no_decimals(tmp_path):
    assert read(tmp_path, f"{HEADER}{CASE}ok,0.5,61.248\n")[0].data_bytes == 61_248


def test_a_name_with_decomposed_accents_is_the_same_name(tmp_path):
    assert read(tmp_path, f"{HEADER}e\u0301{CASE}ok,1,8\n")[0].case.kernel == "éheat"


def test_a_failed_case_has_no_time_whatever_the_file_says(tmp_path):
    assert read(tmp_path, f"{HEADER}{CASE}wrong,0.5,8\n")[0].median_s is None


def test_reading_a_table_takes_no_more_memory_than_decoding_it(tmp_path):
    folder = store(tmp_path / "run", timed(1, "k" * 10_000, processes=200))
    tracemalloc.start()
    try:
        load_run(folder)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < (folder / "samples.csv").stat().st_size * 3.5

import json
import shutil
from pathlib import Path

import pytest
from stored_runs import FORMAT_1, command, store, timed

from pybench.suite.errors import BadInput
from pybench.suite.limits import MAX_RESULTS_FILE_BYTES
from pybench.suite.planning.options import RunOptions
from pybench.suite.records import Case
from pybench.suite.store import reader
from pybench.suite.store.reader import load_run, load_runs


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "run")


def edit_info(run, **changes):
    (run / "run.json").write_text(json.dumps(json.loads((run / "run.json").read_text()) | changes))


def test_a_run_stored_in_format_1_opens_whole():
    run = load_run(FORMAT_1)
    assert [str(m.status) for m in run.measurements] == ["ok"] * 4 + ["unsupported", "ok"]
    jax, unsupported = run.measurements[3:5]
    assert jax.case == Case("moyenne_é", "jax", "S", "N=20000", "float64", 2, "cpu", "amd-epyc-2c-c91107")
    assert (jax.median_s, jax.compile_s, jax.cached, jax.first_call_s) == (
        0.00756942,
        0.11243,
        False,
        0.011116,
    )
    assert (jax.peak_memory_bytes, jax.inputs) == (1294592, "float64[20000]")
    assert jax.with_processes(jax.processes).median_s == pytest.approx(jax.median_s, rel=1e-5)
    assert (unsupported.median_s, unsupported.processes) == (None, ())
    assert (FORMAT_1 / unsupported.message.partition("Log: ")[2]).is_file()
    samples = sum(len(process.seconds) for m in run.measurements for process in m.processes)
    assert samples == len((FORMAT_1 / "samples.csv").read_bytes().splitlines()) - 1
    assert (run.info.finished, run.info.versions["numpy"]) == (True, "2.4.6")
    assert run.info.kernels["scale"]["file"] == "k.py"
    assert RunOptions.of(run).frameworks == ("numpy", "jax")


def test_a_run_stored_in_format_1_is_plotted_and_compared(tmp_path):
    assert command("plot", FORMAT_1, "--output", tmp_path).code == 0
    assert (tmp_path / "moyenne_é-S.png").is_file()
    assert command("compare", FORMAT_1, FORMAT_1).output.count("1.00×") == 5


def test_a_baseline_stored_in_format_1_opens_whole_and_is_judged_by():
    folder = FORMAT_1.with_name("format-1-baseline")
    baseline = load_run(folder)
    samples = sum(len(process.seconds) for m in baseline.measurements for process in m.processes)
    assert (len(baseline.measurements), baseline.allocator) == (20, "system")
    assert samples == len((folder / "samples.csv").read_bytes().splitlines()) - 1
    assert command("compare", folder, folder).output.count("1.00×") == 20


def test_unknown_columns_and_keys_are_ignored(run):
    edit_info(run, weather={"rain": True})
    for file in run.glob("*.csv"):
        file.write_bytes(b"".join(b"joules," + line for line in file.read_bytes().splitlines(keepends=True)))
    assert load_run(run).measurements == load_run(FORMAT_1).measurements


def test_a_newer_format_asks_for_an_upgrade(run):
    edit_info(run, format_version=2, rows="something new")
    with pytest.raises(BadInput, match=r"run.json has format version 2.*Upgrade pybench"):
        load_run(run)


@pytest.mark.parametrize("name", ["summary.csv", "samples.csv", "run.json"])
def test_a_cut_off_file_is_named_wherever_the_cut_falls(run, name):
    data = (run / name).read_bytes()
    line_ends = [i + 1 for i, byte in enumerate(data[:-1]) if byte == ord("\n")]
    for length in [*range(0, data.rindex(b",") - 1, 53), *line_ends]:
        (run / name).write_bytes(data[:length])
        with pytest.raises(BadInput, match=name):
            load_run(run)


@pytest.mark.parametrize("name", ["summary.csv", "samples.csv"])
def test_a_missing_table_is_named(run, name):
    (run / name).unlink()
    with pytest.raises(BadInput, match=f"cannot read .*{name}"):
        load_run(run)


def test_a_killed_run_keeps_its_whole_cases_and_drops_the_torn_one(run):
    edit_info(run, finished=False, rows={"summary.csv": 5, "samples.csv": 1})
    (run / "summary.csv").write_bytes((run / "summary.csv").read_bytes()[:-70])
    assert load_run(run).measurements == load_run(FORMAT_1).measurements[:5]


@pytest.mark.parametrize(
    "damage",
    [
        {"format_version": "1"},
        {"finished": "yes"},
        {"kernels": {"scale": 1}},
        {"machines": []},
        {"rows": {"summary.csv": "6"}},
        {"flags": {"kernels": 5}},
        {"flags": {"threads": ["two"]}},
        {"flags": {"timeout": "long"}},
    ],
)
def test_a_damaged_run_json_is_named(run, damage):
    edit_info(run, **damage)
    with pytest.raises(BadInput, match=r"run.json is .*damaged"):
        load_run(run)


def test_the_tables_open_without_run_json_and_a_summary_on_its_own(run):
    (run / "run.json").unlink()
    assert load_run(run / "summary.csv").measurements == load_run(FORMAT_1).measurements
    lone = load_run((run / "summary.csv").rename(run / "saved.csv"))
    assert [m.median_s for m in lone.measurements] == [m.median_s for m in load_run(FORMAT_1).measurements]


def test_past_a_limit_a_file_is_refused(run, monkeypatch):
    with (run / "samples.csv").open("ab") as sparse:
        sparse.truncate(MAX_RESULTS_FILE_BYTES + 1)
    with pytest.raises(BadInput, match=r"samples.csv is .* over the limit"):
        load_run(run)
    monkeypatch.setattr(reader, "MAX_CASES", 5)
    with pytest.raises(BadInput, match="more than 5 cases"):
        load_run(run)


def test_a_folder_of_runs_is_read_oldest_first_and_its_baselines_only_if_wanted(tmp_path):
    for name, started in (("a", "2003"), ("b", "2001"), ("baselines/main", "2002"), (".draft", "2004")):
        store(tmp_path / name, timed(1), started=started)
    assert [run.folder.name for run in load_runs([tmp_path, tmp_path / "a"])] == ["b", "main", "a"]
    assert [run.folder.name for run in load_runs([tmp_path], prefer_plain_runs=True)] == ["b", "a"]


@pytest.mark.parametrize(
    ("name", "message"), [("nowhere", "does not exist"), (".", "holds no run"), ("x" * 300, "cannot be read")]
)
def test_a_path_without_a_run_says_so(tmp_path, name, message):
    with pytest.raises(BadInput, match=message):
        load_runs([Path(tmp_path, name)])

import shutil
from dataclasses import replace

import pytest

from cli_support import header, pybench, rows, runs, write_kernels
from pybench.runners.failures import Status
from pybench.suite.errors import BadInput
from pybench.suite.execution.merge import merge_shards
from pybench.suite.planning.settings import Settings
from pybench.suite.records import Case, Measurement, Process, RunInfo
from pybench.suite.report.contents import gather
from pybench.suite.store.reader import load_run, load_runs
from pybench.suite.store.writer import save_run

KERNELS = {f"k{number}": {"code": "same"} for number in (1, 2, 3)}


@pytest.fixture
def add_shard(tmp_path):
    """Shard I of 3 holds the kernel kI. Each that is added is newer than the last."""
    folders = []

    def add_shard(number, seconds=1.0, machine="desk", kernel="", flags=None, **changes):
        case = Case(kernel or f"k{number}", "numpy", "S", "N=1", "float64", 1, "cpu", machine)
        info = RunInfo(
            started=f"{2000 + len(folders)}-01-01T00:00:00+00:00",
            planned=1,
            machines={machine: {"cores": 1}},
            versions={"numpy": "2.0"},
            flags={"shard": f"{number}/3"} | (flags or {}),
            kernels=KERNELS,
        )
        folders.append(tmp_path / "shards" / f"job-{len(folders)}")
        row = Measurement(case, Status.OK).with_processes([Process([seconds] * 3)])
        return save_run(folders[-1], replace(info, **changes), [row]).folder

    return add_shard


@pytest.fixture
def merge(tmp_path):
    return lambda: merge_shards([tmp_path / "shards"], tmp_path / "merged")


def test_real_shards_make_a_run_that_plot_report_and_compare_take(tmp_path):
    write_kernels(
        tmp_path / "k.py",
        """
        @kernel(inputs=inputs, sizes=SIZES)
        def double(x):
            return 2 * x

        @kernel(inputs=inputs, sizes=SIZES)
        def raises(x):
            raise ValueError("no good")
        """,
    )
    for number, code in ((1, 0), (2, 3), (3, 0)):  # the third has nothing to do
        flags = ("--quick", "--no-plots", "--shard", f"{number}/3", "--output", f"jobs/{number}")
        pybench(tmp_path, "run", "-k", "k.py", "-f", "numpy", *flags, expect=code)

    said = pybench(tmp_path, "merge", "jobs/1", "jobs/3", "--output", "partial", expect=2)
    assert "missing 1 shard: 2/3" in said.splitlines()[-1]
    assert "Failed: raises" in pybench(tmp_path, "merge", "jobs", expect=3)

    shutil.rmtree(tmp_path / "jobs")
    (run,) = runs(tmp_path)
    double, raises = rows(run)
    assert (double["status"], raises["status"], header(run)["finished"]) == ("ok", "error", True)
    assert "no good" in (run / raises["message"].rpartition("Log: ")[2]).read_text()
    assert "double" in pybench(tmp_path, "plot", run)
    pybench(tmp_path, "report", run, "--output", "report.md")
    assert "no good" in (tmp_path / "report.md").read_text()
    assert "double" in pybench(tmp_path, "compare", run, run, expect=3)


def test_rows_keep_their_samples_machines_and_versions(add_shard, merge):
    folders = [add_shard(1), add_shard(2, 2.0, "node"), add_shard(3, versions={"numpy": "2.1"})]
    merged = merge()
    run = load_run(merged.run.folder)
    assert list(run.measurements) == [load_run(folder).measurements[0] for folder in folders]
    assert set(run.info.machines) == {"desk", "node"}
    assert [run.versions_of(name)["numpy"] for name in KERNELS] == ["2.0", "2.0", "2.1"]
    assert merged.warnings == ["shard 3/3 has numpy 2.1, and shard 1/3 has 2.0"]


def test_missing_and_unfinished_shards_are_named_and_the_run_is_marked(add_shard, merge):
    folder = add_shard(2, finished=False, planned=4)
    merged = merge()
    assert merged.gaps == [
        "missing 2 shards: 1/3, 3/3",
        f"shard 2/3 is unfinished (1 of 4 cases in {folder})",
    ]
    assert not load_run(merged.run.folder).info.finished


def test_of_a_retried_job_the_newest_finished_shard_counts(add_shard, merge):
    add_shard(1, 1.0)
    add_shard(1, 2.0)
    add_shard(1, 3.0, finished=False)
    merged = merge()
    assert [row.median_s for row in merged.run.measurements] == [2.0]
    assert len(merged.warnings) == 2


@pytest.mark.parametrize(
    ("changes", "difference"),
    [
        ({"flags": {"shard": "3/4"}}, "the number of shards"),
        ({"flags": {"sizes": ["M"]}}, "--size"),
        ({"flags": {"quick": True}}, "--quick"),
        ({"seed": 1}, "--seed"),
        ({"variants": {"jax": "0"}}, "--frameworks"),
        ({"kernels": KERNELS | {"k1": {"code": "edited"}}}, "the code of k1"),
    ],
)
def test_a_shard_of_another_matrix_is_named_and_nothing_is_written(
    add_shard, merge, tmp_path, changes, difference
):
    add_shard(3, **changes)
    add_shard(1)
    add_shard(2)
    with pytest.raises(BadInput, match=rf"job-0 \(it differs in {difference}\)"):
        merge()
    assert not (tmp_path / "merged").exists()


def test_shards_that_overlap_are_refused(add_shard, merge):
    add_shard(1)
    add_shard(2, kernel="k1", machine="node")
    with pytest.raises(BadInput, match="both hold k1"):
        merge()


def test_runs_that_are_no_shards_are_left_out(add_shard, merge):
    add_shard(1, flags={"shard": None})
    with pytest.raises(BadInput, match="none of these runs is a shard"):
        merge()
    add_shard(2)
    assert "job-0 is not a shard" in merge().warnings[0]


def test_a_merged_run_beside_its_shards_is_neither_merged_again_nor_history(add_shard, tmp_path):
    for number in (1, 2, 3):
        add_shard(number, versions={"numpy": f"2.{number}"})
    merged = merge_shards([tmp_path], tmp_path).run
    report = gather(load_runs([tmp_path]), Settings())
    assert [(run.folder, run.info.started) for run in report.runs] == [(merged.folder, merged.info.started)]
    assert merge_shards([tmp_path], tmp_path).run.measurements == merged.measurements

import csv

import pytest

from cli_support import header, pybench
from pybench import Benchmark, load

LABEL = '<b>$x$, "y"</b>'


@pytest.fixture(scope="module")
def sweep():
    bench = Benchmark(repeat=3, min_duration_per_repeat=0, quiet=True)
    for N in 10, 1000:
        data = list(range(N))
        with bench(method=LABEL, N=N):
            sum(data)
        with bench(method="Max", N=N):
            max(data)
    return bench


def test_the_tables_and_the_data_frame_have_a_row_for_each_block(sweep, tmp_path):
    lines = str(sweep).splitlines()
    assert lines[0].split()[:3] == ["method", "N", "median"] and lines[2].startswith(LABEL)
    assert "&lt;b&gt;" in sweep._repr_html_() and "<b>" not in sweep._repr_html_()
    assert sweep.to_dataframe()["N"].tolist() == [10, 10, 1000, 1000]
    sweep.write_csv(tmp_path / "rows.csv")
    with (tmp_path / "rows.csv").open(newline="") as file:
        assert [row["method"] for row in csv.DictReader(file)] == [LABEL, "Max"] * 2


def test_a_numeric_label_gives_lines(sweep):
    lines = sweep.plot().axes[0].lines
    assert [list(line.get_xdata()) for line in lines] == [[10, 1000]] * 2
    assert list(lines[1].get_ydata()) == [row["median_execution_time"] for row in sweep[1::2]]
    firsts = sweep.plot(y="first_execution_time").axes[0].lines[1].get_ydata()
    assert list(firsts) == [row["first_execution_time"] for row in sweep[1::2]]


def test_other_labels_give_bars(bench):
    for method in "ab":
        with bench(method=method, N=1):
            pass
    widths = [bar.get_width() for bar in bench.plot().axes[0].patches]
    assert widths == pytest.approx([row["median_execution_time"] for row in bench])


@pytest.mark.parametrize("choice", [{"x": "M"}, {"x": "method"}, {"reference": "min"}, {"colour": "red"}])
def test_a_plot_that_cannot_be_drawn_says_why(sweep, choice):
    ((name, value),) = choice.items()
    with pytest.raises(ValueError, match=f"'{name}'|'{value}'"):
        sweep.plot(**choice)


def test_saved_blocks_load_with_their_labels(sweep, tmp_path):
    loaded = load(sweep.save(tmp_path / "run"))
    assert [(row["method"], row["N"]) for row in loaded] == [(row["method"], row["N"]) for row in sweep]
    assert loaded[3]["execution_times"] == pytest.approx(sweep[3]["execution_times"], rel=1e-5)
    assert loaded[3]["first_execution_time"] == sweep[3]["first_execution_time"]


def test_the_command_line_reads_saved_blocks_as_not_validated(sweep, tmp_path):
    old, new = sweep.save(tmp_path / "results"), sweep.save(tmp_path / "results")
    assert old != new and header(new)["validated"] is False
    pybench(tmp_path, "plot", new)
    assert list(new.glob("plots/*scaling*.png"))
    pybench(tmp_path, "report", "results", "--output", "report.md")
    assert "not validated" in (tmp_path / "report.md").read_text()
    assert "not validated" in pybench(tmp_path, "compare", old, new)


def test_an_empty_benchmark_prints_but_is_not_saved(bench, tmp_path):
    assert str(bench) == "Nothing has been measured."
    with pytest.raises(ValueError, match="nothing to save"):
        bench.save(tmp_path)

import re

import pytest

from pybench.suite.plots.style import colour
from pybench.suite.records import Process
from pybench.suite.report.bars import bar_charts
from pybench.suite.report.geometry import LogScale
from pybench.suite.report.scaling import scaling_charts


def test_a_distribution_shows_two_modes_and_a_lone_outlier(results):
    processes = [Process([1.0] * 100), Process([2.0] * 50), Process([9.0])]
    results.add(results.timed(1.0).with_processes(processes))
    histogram = bar_charts(results.machine, "heat")[0].bars[0].histogram
    assert (histogram.fastest, histogram.slowest, histogram.samples) == (1.0, 9.0, 151)
    assert re.findall(r"v-(\d+)", histogram.path) == ["20", "10", "2"]


def test_a_sweep_has_a_line_for_each_framework_in_its_colour_with_gaps_and_crossovers(results):
    sizes = (10, 1000, 100_000)
    results.add(
        *(results.timed(n * 1e-6, params=f"N={n}") for n in sizes),
        *(results.timed(1e-4, "jax", params=f"N={n}") for n in sizes[:2]),
        results.failed("timeout", "jax", params="N=100000"),
    )
    (chart,) = scaling_charts(results.machine.results)
    assert [(line.name, line.colour) for line in chart.lines] == [
        ("numpy", colour("numpy")),
        ("jax (gaps: timeout)", colour("jax")),
    ]
    assert chart.lines[1].points[2] is None
    assert [mark.label for mark in chart.marks] == ["≈100"]


def test_thread_counts_make_a_chart_of_their_own(results):
    results.add(*(results.timed(1 / threads, threads=threads) for threads in (1, 2, 4)))
    (chart,) = scaling_charts(results.machine.results)
    heights = [point.y for point in chart.lines[0].points]
    assert chart.title == "Time against threads (N=100)"
    assert heights == sorted(heights) and heights[1] == 50


def test_free_labels_share_one_bar_chart_and_one_line_chart(results):
    labels = [(f"N={n},method={method}", n) for n in (10, 100) for method in ("left", "right")]
    results.add(*(results.timed(n, "jax", params=params) for params, n in labels), validated=False)
    (bars,) = bar_charts(results.machine, "heat")
    (chart,) = scaling_charts(results.machine.results)
    assert bars.bars[1].name == "N=10, method=right · jax"
    assert [line.name for line in chart.lines] == ["method=left · jax", "method=right · jax"]
    assert chart.lines[0].colour != chart.lines[1].colour
    assert "Answers not validated." in chart.remarks


@pytest.mark.parametrize("params", ["N={}", "N=-{}", "{}", "a b,c={}", 'x="{}', "f=true,N=0.{}", "N={},="])
def test_any_labels_and_a_size_at_which_all_fail_still_give_a_page(results, params):
    rows = [results.timed(n + 1.0, params=params.format(n), size="") for n in range(3)]
    results.add(*rows, results.failed("error", "numpy", params=params.format(7), size=""))
    assert results.write().read_text().count('<div class="bar">') == 4


@pytest.mark.parametrize("values", [(1.0,), (7.3e-9,), (0.0091, 0.0093), (3.0, 80.0), (1e-9, 1e5)])
def test_an_axis_holds_its_values_and_a_few_round_ticks(values):
    scale = LogScale(values)
    assert all(0 < scale.place(value) < 100 for value in values)
    assert 1 <= len(scale.ticks(str)) <= 6

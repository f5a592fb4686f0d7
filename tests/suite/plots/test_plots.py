from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from matplotlib.colors import to_hex

from pybench.runners.failures import Status
from pybench.suite.plots.files import plan_plots, save_plots
from pybench.suite.plots.frame import results_frame
from pybench.suite.plots.scaling import crossovers
from pybench.suite.records import Case, Measurement, Process, Run, RunInfo
from pybench.suite.store.latest import latest_results


def measured(framework, seconds, kernel="k", size=10, machine="m", **fields):
    case = Case(kernel, framework, f"N={size}", f"N={size}", "float64", 1, "cpu", machine)
    if seconds is None:
        return Measurement(case, Status.UNSUPPORTED, "k.py:3: too odd")
    samples = Process([seconds * 0.9, seconds, seconds * 1.1])
    return Measurement(case, Status.OK, first_call_s=seconds, **fields).with_processes([samples])


def results(*runs):
    return latest_results([Run(Path(f"run{i}"), RunInfo(), tuple(run)) for i, run in enumerate(runs)])


def drawn(kind, *runs):
    return [plot.draw() for plot in plan_plots(results_frame(results(*runs))) if plot.kind == kind]


def bars_of(figure):
    """Each framework's bar, by its label."""
    axes = figure.axes[0]
    labels = [label.get_text() for label in axes.get_yticklabels()]
    return {labels[round(bar.get_center()[1])]: bar for bar in axes.patches}


def test_numpy_is_first_values_are_labelled_and_a_failure_is_a_labelled_gap():
    (figure,) = drawn("bars", [measured("dace", 0.002), measured("jax", None), measured("numpy", 0.004)])
    axes = figure.axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["numpy", "jax", "dace"]
    assert {name: bar.get_width() for name, bar in bars_of(figure).items()} == {"numpy": 0.004, "dace": 0.002}
    labels = ["4.00 ms", "unsupported: k.py:3: too odd", "2.00 ms  (2.00× faster)"]
    assert [text.get_text() for text in axes.texts] == labels


def test_a_framework_keeps_its_colour_whoever_stands_beside_it():
    (alone,), (among,) = (
        drawn("bars", [measured(name, 1.0) for name in names])
        for names in (["dace"], ["numpy", "jax", "dace"])
    )
    colours = {name: to_hex(bar.get_facecolor()) for name, bar in bars_of(among).items()}
    assert to_hex(bars_of(alone)["dace"].get_facecolor()) == colours["dace"]
    assert len(set(colours.values())) == 3


def test_a_time_with_a_warning_is_marked():
    (figure,) = drawn("bars", [measured("numpy", 1.0), measured("jax", 2.0, notes="warning: a busy machine")])
    assert list(bars_of(figure)) == ["numpy", "jax‡"] and "‡ has a warning" in figure.get_supxlabel()


def test_overviews_name_a_rival_beside_its_bar_and_not_in_the_legend():
    rival = {"kernel": "by_sums", "same_as": "k"}
    run = [measured("numpy", 4.0), measured("numpy", 2.0, **rival)]
    run += [measured("jax", 1.0, compile_s=3.0), measured("jax", 0.5, compile_s=2.0, **rival)]
    (speedups,), (builds,) = (drawn(kind, run) for kind in ("speedups", "compile"))
    assert [text.get_text() for text in speedups.axes[0].texts] == [
        "4.00×",
        "2.00×  by_sums",
        "8.00×  by_sums",
    ]
    assert [text.get_text() for text in speedups.axes[0].get_legend().texts] == ["numpy", "jax"]
    assert [text.get_text() for text in builds.axes[0].texts] == ["3.00 s", "2.00 s  by_sums"]


def test_a_thousandfold_range_gets_a_log_scale():
    scales = [
        drawn("bars", [measured("numpy", 1.0), measured("jax", fast)])[0].axes[0].get_xscale()
        for fast in (0.5, 0.001)
    ]
    assert scales == ["linear", "log"]


def test_the_newest_of_each_case_is_drawn_and_machines_are_never_mixed():
    old = [measured("numpy", 9.0), measured("jax", 3.0)]
    figures = drawn("bars", old, [measured("numpy", 1.0)], [measured("jax", 7.0, machine="other")])
    widths = [{name: bar.get_width() for name, bar in bars_of(figure).items()} for figure in figures]
    assert sorted(widths, key=len) == [{"jax": 7.0}, {"numpy": 1.0, "jax": 3.0}]


def test_a_sweeps_total_counts_each_build_once():
    run = [
        measured(framework, 1.0, size=size, compile_s=10.0, build=build)
        for size in (10, 100)
        for framework, build in (("numba", "same"), ("jax", f"for{size}"))
    ]
    (figure,) = drawn("sizes", run)
    assert (figure.axes[0].get_xscale(), figure.axes[0].get_yscale()) == ("log", "log")
    labels = {text.get_text() for text in figure.axes[2].texts}
    assert labels == {"2.00 s", "22.0 s with 2 builds", "12.0 s with 1 build"}


def test_a_crossover_is_found_between_the_sizes():
    times = pd.DataFrame({"numpy": [1.0, 100.0], "jax": [10.0, 10.0]}, index=[1, 100])
    assert list(crossovers(times)) == [pytest.approx((10, 10))]


def test_names_stay_text_in_a_plot_and_in_its_file_name(tmp_path):
    name = r"../$\frac$<b>"
    files = save_plots(results([measured("numpy", 1.0, name)]), tmp_path / "plots", "svg")
    assert list(tmp_path.rglob("*.svg")) == files and files[0].parent == tmp_path / "plots"
    assert ElementTree.parse(files[0]).getroot().tag.endswith("svg")
    assert r"../$\frac$&lt;b&gt;" in files[0].read_text()

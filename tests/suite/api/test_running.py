import subprocess
import sys

import numpy as np
import pytest
from stored_runs import store, timed

import pybench
from cli_support import header

QUICKLY = {"frameworks": "numpy", "quick": True, "quiet": True}

SCRIPT = """\
from typing import NamedTuple
import numpy as np
import helpers, pybench

print("started")
OFFSET = np.arange(4.0)

class Settings(NamedTuple):
    gain: float

def shifted(x):
    return x + OFFSET

def mine(x, out, settings):
    out[:] = helpers.scaled(shifted(x))[: 4 // helpers.DIVISOR] * settings.gain

helpers.DIVISOR = 1
out = np.zeros(4)
results = pybench.run(mine, args=(np.ones(4), out, Settings(2.0)), frameworks=["numpy", "jax"], quick=True)
print([(row["framework"], row["status"], row["message"]) for row in results], out.any())
"""


def inputs(rng, N):
    return (rng.random(N),)


@pybench.kernel(inputs=inputs, sizes={"S": {"N": 10}, "L": {"N": 100}})
def doubled(x):
    return 2 * x


def broken(x):
    raise RuntimeError("no good")


@pytest.fixture(scope="module")
def swept():
    return pybench.run(doubled, sweep={"N": np.array([10, 20])}, dtype=np.float32, threads=1, **QUICKLY)


def test_a_scripts_function_is_measured_with_its_helpers_and_constants_as_they_are_now(tmp_path):
    (tmp_path / "helpers.py").write_text("DIVISOR = 0\ndef scaled(x):\n    return 3 * x\n")
    (tmp_path / "script.py").write_text(SCRIPT)
    done = subprocess.run(
        [sys.executable, "-B", "script.py"], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert done.stdout == "started\n[('numpy', 'ok', ''), ('jax', 'ok', '')] False\n", done.stderr
    assert {path.name for path in tmp_path.iterdir()} == {"helpers.py", "script.py"}


def test_a_decorated_kernel_takes_the_options_of_the_command_line(swept):
    frame = swept.to_dataframe()
    assert frame[["kernel", "params", "dtype", "threads", "status"]].to_numpy().tolist() == [
        ["doubled", f"N={n}", "float32", 1, "ok"] for n in (10, 20)
    ]
    assert frame["validated"].all() and all(frame["execution_times"])
    assert "N=20" in str(swept) and "<td" in swept._repr_html_()
    assert [10, 20] in [list(line.get_xdata()) for line in swept.plot().axes[0].lines]


def test_a_saved_run_loads_as_it_was(swept, tmp_path):
    folder = swept.save(tmp_path / "run")
    assert pybench.load(tmp_path)[1]["median_s"] == pytest.approx(swept[1]["median_s"], rel=1e-5)
    record = header(folder)["kernels"]["doubled"]
    assert (folder / record["file_from_run"]).samefile(__file__) and "return 2 * x" in record["source"]
    with pytest.raises(ValueError, match="does not exist"):
        pybench.load(tmp_path / "missing")


def test_a_bundled_kernel_runs_by_its_name():
    (row,) = pybench.run("slow_f", size="S", **QUICKLY)
    assert (row["kernel"], row["size"], row["status"]) == ("slow_f", "S", "ok")


def test_a_failure_is_a_row_without_a_time_and_its_log_is_saved(tmp_path):
    results = pybench.run([broken, lambda x: None], args=(np.ones((2, 3)),), **QUICKLY)
    assert [(row["status"], row["median_s"], row["params"]) for row in results] == [
        ("error", None, "x=2x3"),
        ("wrong", None, "x=2x3"),
    ]
    assert "test_running.py" in results[0]["message"] and "no good" in str(results)
    (log,) = results.save(tmp_path / "run").glob("logs/broken*")
    assert "Traceback" in log.read_text()


@pytest.mark.parametrize(
    ("kernel", "options", "message"),
    [
        (broken, {}, "broken has no inputs"),
        (broken, {"args": (1, 2)}, "args do not fit broken"),
        (broken, {"args": 1}, "as a tuple"),
        (broken, {"args": (np.ma.ones(3),)}, "MaskedArray"),
        (broken, {"args": (1,), "size": "S"}, "already have their size"),
        (np.sin, {"args": (1,)}, "ufunc"),
        ("slow_f", {"args": (1,)}, "its own inputs"),
        ("slowf", {}, "Did you mean slow_f"),
        (doubled, {"frameworks": ["jxa"]}, "Did you mean jax"),
        (doubled, {"size": {"M": 3}}, "unknown size parameter"),
        (doubled, {"sweep": {"N": []}}, "sweep"),
        ([], {}, "no kernel"),
    ],
)
def test_bad_input_is_refused_before_any_measuring(kernel, options, message):
    with pytest.raises(ValueError, match=message):
        pybench.run(kernel, **options)


def test_write_plot_saves_every_figure(tmp_path):
    store(tmp_path / "run", timed(1, "first"), timed(1, "second"))
    pybench.load(tmp_path / "run").write_plot(tmp_path / "times.svg")
    assert "first" in (tmp_path / "times.svg").read_text()
    assert "second" in (tmp_path / "times-2.svg").read_text()

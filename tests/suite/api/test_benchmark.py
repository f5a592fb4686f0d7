import contextlib
import runpy
import subprocess
import sys
import time

import numpy as np
import pytest

from pybench import Benchmark

CALLS = 0


def test_importing_pybench_and_timing_a_block_load_nothing_heavy(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys, pybench\n"
        "assert 'numpy' not in sys.modules\n"
        "bench = pybench.Benchmark(repeat=2)\n"
        "with bench(N=5):\n"
        "    total = sum(range(5))\n"
        "pybench.run, pybench.compile, pybench.load\n"
        "assert not {'jax', 'numba', 'pythran', 'dace', 'pandas', 'matplotlib'} & set(sys.modules)\n"
        "print(total, len(bench[0]['execution_times']))\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    assert done.stdout == "10 2\n", done.stderr
    assert done.stderr.startswith("N=5: ")


def test_a_row_has_the_labels_and_repeat_times_in_seconds_per_call(bench):
    with bench(method="sleep", N=3):
        time.sleep(0.002)
    row = bench[0]
    assert (row["method"], row["N"], len(row["execution_times"])) == ("sleep", 3, 3)
    assert min(*row["execution_times"], row["first_execution_time"]) >= 0.002
    assert "hlo" not in row


def test_the_program_goes_on_as_if_the_block_had_run_once(bench, capsys):
    def count():
        global CALLS
        CALLS += 1

    array, items, total, rng = np.zeros(3), [], 0, np.random.default_rng(1)
    with bench():
        assert not array.any() and not items and total == 0  # in every timed call too
        array += 1
        items.append(rng.random())
        total += 1
        count()
        print("once")
    expected = np.random.default_rng(1)
    assert (array.tolist(), items, total, CALLS) == ([1, 1, 1], [expected.random()], 1, 1)
    assert rng.random() == expected.random()
    assert capsys.readouterr().out == "once\n"


def test_a_block_may_jump_nest_and_share_its_with_statement(bench):
    def leave():
        with bench(kind="return"):
            return 7

    for _ in range(3):
        with bench(kind="break"):
            break
    with contextlib.nullcontext(2) as two, bench(kind="middle"), contextlib.suppress(KeyError):
        squares = [i * two for i in range(3)]
        {}[1]
    with bench(kind="outer"):
        time.sleep(0)
        with bench(kind="inner"):
            pass
    assert (leave(), squares) == (7, [0, 2, 4])
    assert [row["kind"] for row in bench] == ["break", "middle", "inner", "outer", "return"]


def test_a_block_works_in_a_method_and_in_a_class_body(bench):
    class Base:
        def value(self):
            return 1

    class Timed(Base):
        size = 4
        with bench():
            doubled = 2 * size

        def value(self):
            self.__own = 2
            with bench():
                return super().value() + self.__own

    assert (Timed.doubled, Timed().value(), len(bench)) == (8, 3, 2)


def test_a_block_that_raises_is_not_recorded(bench):
    with pytest.raises(ZeroDivisionError):  # noqa: SIM117
        with bench():
            1 / 0  # noqa: B018
    assert len(bench) == 0


def test_without_source_it_says_so(bench):
    with pytest.raises(ValueError, match="no source to read"):
        exec("with bench():\n    pass", {"bench": bench})


def test_a_file_that_was_edited_meanwhile_is_not_timed_in_place_of_the_running_code(bench, tmp_path):
    script = tmp_path / "edited.py"
    script.write_text("def go(bench):\n    with bench():\n        x = 1\n")
    go = runpy.run_path(str(script))["go"]
    script.write_text("def go(bench):\n    with bench():\n        x = 2\n")
    with pytest.raises(ValueError, match="was edited"):
        go(bench)


def test_an_iterator_is_refused_before_it_is_used_up(bench):
    numbers = iter([1, 2])
    with pytest.raises(ValueError, match="numbers is an iterator"):  # noqa: SIM117
        with bench():
            sum(numbers)
    assert list(numbers) == [1, 2]


def test_verbose_prints_the_set_up_and_the_timed_code(capsys):
    bench, x = Benchmark(repeat=1, min_duration_per_repeat=0, verbose=True), np.ones(3)
    with bench():
        x.sum()
    assert "Setup code:\n    # x: float64[3]\nBenchmarked code:\n    x.sum()\n" in capsys.readouterr().out


@pytest.mark.parametrize("options", [{"repeat": 0}, {"repeat": 2.5}, {"min_duration_per_repeat": -1}])
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        Benchmark(**options)

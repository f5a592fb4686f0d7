import shlex
import signal
import subprocess

from cli_support import COMMAND, environment, header, pybench, rows, runs, write_kernels

KERNELS = """
    @kernel(inputs=inputs, sizes={"S": {"N": 200_000}})
    def smooth(x):
        for i in range(1, len(x)):
            x[i] = 0.5 * (x[i] + x[i - 1])

    @kernel(same_as=smooth)
    def lazy(x):
        pass
    """
STUCK = """
    import time

    @kernel(inputs=inputs)
    def plain(x):
        return x + 1

    @kernel(same_as=plain)
    def stuck(x):
        time.sleep(1000)
    """
TUNE = ("tune", "--kernel", "k.py", "--threads", "1", "--quick", "--no-plots")


def test_the_winner_is_right_and_its_entry_and_command_reproduce_it(tmp_path):
    write_kernels(tmp_path / "k.py", KERNELS)
    lines = pybench(tmp_path, *TUNE, "--frameworks", "numba:fastmath", "--budget", "500").splitlines()
    assert "Winner: numba:fastmath on 1 thread, the fastest of 3 candidates tried" in lines
    assert any(line.startswith("  fast-math: needed. Without it, numpy") for line in lines)
    assert not any("measured only once" in line for line in lines)
    assert sorted((row["kernel"], row["framework"], row["status"]) for row in rows(runs(tmp_path)[0])) == [
        ("lazy", "numpy", "wrong"),
        ("smooth", "numba:fastmath", "ok"),
        ("smooth", "numpy", "ok"),
    ]
    start = lines.index('[variants."numba:tuned"]')
    (tmp_path / "pybench.toml").write_text("\n".join(lines[start : start + 2]))
    command = next(line for line in lines if "pybench run" in line).partition("pybench ")[2]
    write_kernels(tmp_path / "k.py", KERNELS.partition("@kernel(same_as")[0])
    pybench(tmp_path, *shlex.split(command), "--quick", "--no-plots")
    assert [row["framework"] for row in rows(runs(tmp_path)[1])] == ["numpy", "numba:tuned"]


def test_a_candidate_that_outlasts_the_budget_is_ended(tmp_path):
    write_kernels(tmp_path / "k.py", STUCK.replace("x + 1", "time.sleep(1000)"))
    assert "The budget ran out" in pybench(tmp_path, *TUNE, "--budget", "2", "--timeout", "900", expect=4)


def test_an_interrupted_search_keeps_what_it_has(tmp_path):
    write_kernels(tmp_path / "k.py", STUCK)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, *TUNE], cwd=tmp_path, env=environment(), **pipes) as process:
        next(line for line in process.stderr if "plain numpy" in line and "ok" in line)
        process.send_signal(signal.SIGINT)
        printed, _ = process.communicate()
    assert process.returncode == 130
    assert "Winner: numpy" in printed
    assert "measured only once" in printed
    (run,) = runs(tmp_path)
    assert header(run)["finished"]
    assert [row["kernel"] for row in rows(run)] == ["plain"]


def test_several_kernels_are_refused(tmp_path):
    assert "one kernel at one size" in pybench(tmp_path, "tune", "--kernel", "gemm,heat3d", expect=2)

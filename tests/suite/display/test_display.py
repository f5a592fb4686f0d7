import os
import pty
import subprocess
from pathlib import Path

from cli_support import COMMAND, environment
from pybench.runners.failures import Status
from pybench.suite.display.results import show_run
from pybench.suite.records import Case, Measurement, Run, RunInfo


def case(kernel):
    return Case(kernel, "jax", "S", "", "float64", 1, "cpu", "m")


def test_markup_and_control_characters_stay_text(capsys):
    failed = Measurement(case("[bold]k[/bold]"), Status.ERROR, "[/red] \x1b[2J :smile:")
    show_run(Run(Path("run"), RunInfo(), (failed,)))
    printed = capsys.readouterr().out
    assert r"[bold]k[/bold] jax S: error: [/red] \x1b[2J :smile:" in printed and "\x1b" not in printed


def test_a_note_that_many_cases_share_is_said_once(capsys):
    noted = [Measurement(case(name), Status.OK, median_s=1.0, notes=f"common; on {name}") for name in "abcd"]
    show_run(Run(Path("run"), RunInfo(), tuple(noted)), verbose=True)
    lines = capsys.readouterr().out.splitlines()
    assert [line for line in lines if "common" in line] == [
        "a S (jax), b S (jax), c S (jax), d S (jax): common"
    ]
    assert lines[-1] == "d S (jax): on d"


def test_a_terminal_gets_a_live_display_that_names_the_case_and_the_phase(tmp_path):
    reader, terminal = pty.openpty()
    arguments = ["run", "-k", "slow_f", "-f", "numpy", "--size", "S", "--quick", "--no-plots"]
    streams = {"stdout": terminal, "stderr": terminal}
    process = subprocess.Popen([*COMMAND, *arguments], cwd=tmp_path, env=environment(TERM="xterm"), **streams)
    os.close(terminal)
    shown = b""
    with os.fdopen(reader, "rb", buffering=0) as screen:
        try:
            while data := screen.read(4096):
                shown += data
        except OSError:  # how Linux reports that the terminal's other end was closed
            pass
    assert process.wait() == 0
    assert b"slow_f numpy S: timing" in shown and b"0/1 cases" in shown

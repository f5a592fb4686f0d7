"""Made-up runs with exact times, and the command line run in this process to judge them."""

import contextlib
import io
from dataclasses import dataclass
from pathlib import Path

from pybench.cli import pybench
from pybench.runners.failures import Status
from pybench.suite.records import Case, Measurement, Process, RunInfo
from pybench.suite.store.writer import save_run

FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1"


def case(kernel="heat", framework="numpy", **fields):
    defaults = {"size": "S", "params": "N=100", "dtype": "float64", "threads": 1, "device": "cpu"}
    return Case(kernel=kernel, framework=framework, **defaults | {"machine": "desk"} | fields)


def timed(seconds, kernel="heat", framework="numpy", *, processes=10, facts=None, **fields):
    """A quiet case whose median is `seconds`."""
    samples = [Process([seconds * 0.99, seconds, seconds * 1.01], 2e-5, 0.0)] * processes
    return Measurement(case(kernel, framework, **fields), Status.OK, **facts or {}).with_processes(samples)


def failed(status, kernel="heat", framework="numpy", message="no good", **fields):
    return Measurement(case(kernel, framework, **fields), Status(status), message)


def store(folder, *measurements, **info):
    return save_run(Path(folder), RunInfo(**info), measurements).folder


@dataclass
class Outcome:
    code: int
    output: str

    @property
    def last_line(self):
        return self.output.splitlines()[-1]


def command(*arguments):
    """Bad input is raised, as `BadInput`. Only `cli_support.pybench` turns that into exit 2."""
    with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.redirect_stderr(output):
        code = pybench.main(list(map(str, arguments)), standalone_mode=False)
    return Outcome(code or 0, output.getvalue())

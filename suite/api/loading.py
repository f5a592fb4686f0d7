"""`pybench.load`: stored runs as results."""

from pathlib import Path

from pybench.suite.api.block_results import BlockResults, stored_blocks
from pybench.suite.api.kernel_results import KernelResults
from pybench.suite.api.results import PathLike, Results
from pybench.suite.records import BENCHMARK_COMMAND
from pybench.suite.store.latest import headline_runs
from pybench.suite.store.reader import load_runs


def load(path: PathLike = "results", *more: PathLike) -> Results:
    """Read a run, or the newest of each case in a folder of runs. No code is run.

    One run that a `Benchmark` saved comes back with its labels.
    """
    stored = load_runs([Path(each).expanduser() for each in (path, *more)], prefer_plain_runs=True)
    runs, notes = headline_runs(stored)
    if len(runs) == 1 and runs[0].info.command == BENCHMARK_COMMAND:
        return BlockResults(stored_blocks(runs[0]), runs[0].info)
    return KernelResults(runs, notes=notes)

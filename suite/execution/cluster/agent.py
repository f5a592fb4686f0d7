"""The process that carries out one order on a worker's host, with the same executor as a local run.

It is apart from the Dask worker so that it can have the order's working folder, and so that nothing it
does can cost a worker. It stops measuring when its standard input closes, for whatever reason.

Usage: python -P -m pybench.suite.execution.cluster.agent, with the pickled order on standard input.
"""

import contextlib
import json
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pybench.runners.machine import this_machine
from pybench.runners.system import usable_cores
from pybench.runners.worker.job import Job
from pybench.suite.cache import scratch_space
from pybench.suite.errors import BadInput, Stopped
from pybench.suite.execution.cluster.order import Order
from pybench.suite.execution.cluster.sent_files import Copies
from pybench.suite.execution.execute import Executor
from pybench.suite.execution.progress import Progress
from pybench.suite.execution.supervision import Cancelled, Supervised
from pybench.suite.execution.workers import Workers
from pybench.suite.planning.plan import PlannedCase

_PATH_VARIABLES = ("PYBENCH_CACHE_DIR", "PYBENCH_LOCK_FILE", "PYTHONPATH")
_LAST_BREATH_SECONDS = 1.0


class _Reporter(Progress):
    def __init__(self) -> None:
        self._lock = threading.Lock()

    def send(self, kind: str, **details: Any) -> None:
        with self._lock, contextlib.suppress(BrokenPipeError):
            print(json.dumps({"kind": kind, **details}), flush=True)

    def began(self, subject: str, activity: str) -> None:
        self.send("began", subject=subject, activity=activity)

    def phase(self, subject: str, phase: str) -> None:
        # The other phases are not shown, and sending one would wake Dask in the middle of a timing.
        if phase.startswith("waiting") or phase in ("set-up", "the build"):
            self.send("phase", subject=subject, phase=phase)

    def ended(self, subject: str) -> None:
        self.send("ended", subject=subject)


class _WorkersOnCopies(Workers):
    def __init__(self, scratch: Path, order: Order, localise: Callable[[Job], Job]) -> None:
        super().__init__(scratch, order.options)
        self.salt, self._localise = order.cache_salt, localise

    def _launch(self, job: Job) -> Supervised:
        return super()._launch(self._localise(job))


def main() -> None:
    order, reporter = pickle.load(sys.stdin.buffer), _Reporter()
    try:
        with scratch_space(order.cache_limit) as scratch:
            copies = Copies(order.sent, scratch.resolve() / "client")
            _enter(copies.working_folder)
            with contextlib.closing(_WorkersOnCopies(scratch, order, copies.localise_job)) as workers:
                threading.Thread(target=_cancel_when_input_closes, args=[workers], daemon=True).start()
                _measure(order, copies, workers, reporter)
    except (BadInput, Stopped) as error:
        reporter.send("broken", cause=str(error))
    except Cancelled:
        pass


def _measure(order: Order, copies: Copies, workers: Workers, reporter: _Reporter) -> None:
    numbers = {_here(copies.localise(each), order): number for number, each in enumerate(order.cases)}
    for finished in Executor(workers, reporter, order.earlier).measure(list(numbers), order.effort):
        row = finished.measurement
        if "SIGKILL" in row.message:
            # A batch system ends a job's processes one by one. If this one is next, the kernel is blameless.
            time.sleep(_LAST_BREATH_SECONDS)
        row = replace(row, message=copies.as_on_client(row.message), notes=copies.as_on_client(row.notes))
        log = copies.as_on_client(finished.log)
        reporter.send("row", number=numbers[finished.planned], measurement=asdict(row), log=log)


def _here(planned: PlannedCase, order: Order) -> PlannedCase:
    threads = planned.case.threads if order.options.threads else usable_cores()
    return replace(planned, case=planned.case._replace(machine=this_machine().id, threads=threads))


def _enter(folder: Path) -> None:
    """Paths in the worker's environment keep their meaning."""
    for name in filter(os.environ.get, _PATH_VARIABLES):
        paths = os.environ[name].split(os.pathsep) if name == "PYTHONPATH" else [os.environ[name]]
        os.environ[name] = os.pathsep.join(str(Path(path).expanduser().absolute()) for path in paths)
    os.chdir(folder)


def _cancel_when_input_closes(workers: Workers) -> None:
    while os.read(0, 1024):
        pass
    workers.cancel()


if __name__ == "__main__":
    main()

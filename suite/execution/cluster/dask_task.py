"""The Dask task: starts an agent, passes on what it reports, and stops it once nobody wants its results."""

import contextlib
import json
import os
import select
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any

from distributed import get_worker

_POLL_SECONDS = 0.2
_TIDYING_SECONDS = 30
# A nanny sets these for Dask's own sake. With the first, malloc maps fresh pages for every large
# temporary, and NumPy's times would differ from a local run's.
_NANNY_VARIABLES = ("MALLOC_TRIM_THRESHOLD_", "PYTHONHASHSEED")


def run_order(order: bytes, key: str, topic: str) -> None:
    worker: Any = get_worker()

    def send(line: str) -> None:
        worker.log_event(topic, [key, line])

    def is_wanted() -> bool:
        """Dask cannot stop a task, but marks it when its client has cancelled it or is gone."""
        task = worker.state.tasks.get(key)
        return task is not None and task.state != "cancelled" and not worker.status.name.startswith("clos")

    send(json.dumps({"kind": "started", "worker": worker.address}))
    complaint = ""
    with _agent(order) as agent:
        for line in _lines(agent, is_wanted):
            if line.startswith('{"kind"'):
                send(line)
            elif line.strip():
                complaint = line
    if agent.returncode > 0:
        send(json.dumps({"kind": "broken", "cause": complaint}))


@contextlib.contextmanager
def _agent(order: bytes) -> Iterator[subprocess.Popen[bytes]]:
    agent = subprocess.Popen(
        [sys.executable, "-P", "-m", "pybench.suite.execution.cluster.agent"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={name: value for name, value in os.environ.items() if name not in _NANNY_VARIABLES},
        start_new_session=True,  # so that it outlives a killed worker long enough to tidy up
    )
    assert agent.stdin
    try:
        with contextlib.suppress(BrokenPipeError):
            agent.stdin.write(order)
            agent.stdin.flush()
        yield agent
    finally:
        try:
            agent.communicate(timeout=_TIDYING_SECONDS)  # closes its input, which tells it to stop
        except subprocess.TimeoutExpired:
            agent.kill()
            agent.wait()


def _lines(agent: subprocess.Popen[bytes], is_wanted: Callable[[], bool]) -> Iterator[str]:
    assert agent.stdout
    unread = b""
    while is_wanted():
        if select.select([agent.stdout], [], [], _POLL_SECONDS)[0]:
            if not (data := os.read(agent.stdout.fileno(), 1 << 20)):
                return
            *lines, unread = (unread + data).split(b"\n")
            yield from (line.decode(errors="replace") for line in lines)

"""Starts one worker and watches its time, its memory and its output until it ends."""

import contextlib
import json
import os
import selectors
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

import psutil

from pybench.runners.failures import Failure, Status
from pybench.runners.job import Job
from pybench.suite.errors import disk_full

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "PJRT_NPROC",
)
# Where glibc's own adaptive thresholds end up in a program that has run for a while. Left to adapt in a
# fresh process, they made one kernel take 2.1 ms or 0.15 ms, depending on which modules were imported.
_SETTLED_MALLOC = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}
_OUTPUT_KEPT = 64 << 10
_POLL_SECONDS = 0.05
_FAMILY_POLL_SECONDS = 2.0  # finding a worker's children reads all of /proc, which would disturb a timing
_USERS_PHASES = ("import", "inputs", "the build", "a call", "a NumPy call")
_HEARTBEAT_GRACE_SECONDS = 0.3  # the timing loop reports only some of its calls
_OWN_WORK_GRACE_SECONDS = 45.0  # so that a short --timeout does not cut off a toolchain's set-up


class JobFailed(Failure):
    def __init__(self, status: Status, message: str, log: str = "") -> None:
        super().__init__(message, log)
        self.status = status


class Cancelled(Exception):
    """The run is ending, so this job's outcome is of no use."""


def run_job(job: Job, timeout: float, on_phase: Callable[[str], None], cancel: threading.Event) -> Any:
    """The job's result. Raises `JobFailed`. When this returns, no process of the job is alive."""
    events, events_end = os.pipe()
    try:
        guardian = subprocess.Popen(
            [sys.executable, "-P", "-m", "pybench.runners.guardian", str(events_end)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            pass_fds=[events_end],
            env=_environment(job),
            start_new_session=True,
        )
    finally:
        os.close(events_end)
    assert guardian.stdin and guardian.stdout
    watch = _Watch(job, timeout, on_phase, cancel)
    try:
        with contextlib.suppress(BrokenPipeError):
            guardian.stdin.write(job.to_json().encode() + b"\n")
        watch.until_the_end(guardian, events, guardian.stdout.fileno())
    finally:
        guardian.stdin.close()  # which tells the guardian to kill whatever is left
        guardian.stdout.close()
        os.close(events)
        guardian.wait()
    return watch.result()


def _environment(job: Job) -> dict[str, str]:
    threads = dict.fromkeys(_THREAD_VARIABLES, str(job.threads))
    # A fixed hash seed gives sets of strings one order in the reference and in every timing.
    return {"PYTHONHASHSEED": "0", **_SETTLED_MALLOC, **os.environ, **threads, "TMPDIR": job.scratch}


class _Watch:
    def __init__(
        self, job: Job, timeout: float, on_phase: Callable[[str], None], cancel: threading.Event
    ) -> None:
        self.memory_limit, self.timeout, self.on_phase, self.cancel = (
            job.memory_limit,
            timeout,
            on_phase,
            cancel,
        )
        self.phase, self.heard = "start-up", time.monotonic()
        self.worker: psutil.Process | None = None
        self.family: list[psutil.Process] = []
        self.family_found = self.heard
        self.output, self.unread = b"", bytearray()
        self.outcome: dict[str, Any] = {}

    def until_the_end(self, guardian: subprocess.Popen[bytes], events: int, output: int) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(events, selectors.EVENT_READ)
            selector.register(output, selectors.EVENT_READ)
            polled = 0.0
            while selector.get_map():
                ready = selector.select(_POLL_SECONDS)
                for key, _ in ready:
                    if not (data := os.read(key.fd, 1 << 20)):
                        selector.unregister(key.fd)
                    elif key.fd == events:
                        self._read_events(data)
                    else:
                        self.output = (self.output + data)[-_OUTPUT_KEPT:]
                if not ready and guardian.poll() is not None:
                    return
                if time.monotonic() - polled >= _POLL_SECONDS:
                    polled = time.monotonic()
                    self._enforce_limits()

    def result(self) -> Any:
        if "result" in self.outcome:
            return self.outcome["result"]
        if self.outcome.get("disk_full"):
            raise disk_full(self.outcome["message"])
        if "status" in self.outcome:
            raise self._failure(Status(self.outcome["status"]), self.outcome["message"])
        code = self.outcome.get("exit_code")
        if code is None or code == -signal.SIGKILL:
            cause = f"was killed (SIGKILL) during {self.phase}, perhaps for running out of memory"
        elif code < 0:
            names = {number.value: number.name for number in signal.Signals}
            cause = f"crashed during {self.phase}: {signal.strsignal(-code)} ({names.get(-code, -code)})"
        else:
            cause = f"exited with code {code} during {self.phase}"
        raise self._failure(Status.ERROR, f"the process {cause}")

    def _read_events(self, data: bytes) -> None:
        self.unread += data
        if b"\n" not in data:
            return
        *lines, self.unread = self.unread.split(b"\n")
        for line in lines:
            with contextlib.suppress(ValueError, psutil.Error):  # a worker may be killed in mid-line
                event = json.loads(line)
                self.heard = time.monotonic()
                if "phase" not in event:
                    self.outcome |= event
                    continue
                if event["phase"] != self.phase:
                    self.phase = event["phase"]
                    self.on_phase(self.phase)
                self.worker = self.worker or psutil.Process(event["pid"])

    def _enforce_limits(self) -> None:
        if self.cancel.is_set():
            raise Cancelled
        grace = _HEARTBEAT_GRACE_SECONDS if self.phase in _USERS_PHASES else _OWN_WORK_GRACE_SECONDS
        if time.monotonic() - self.heard > self.timeout + grace:
            message = (
                f"{self.phase} timed out after {self.timeout:g} s. Try a smaller --size or raise --timeout"
            )
            raise self._failure(Status.TIMEOUT, message)
        if self.memory_limit and self._resident_bytes() > self.memory_limit:
            raise self._failure(
                Status.ERROR,
                f"out of memory during {self.phase}: over the limit of {self.memory_limit / 2**20:,.0f} MB. "
                "Try a smaller --size or raise --memory-limit",
            )

    def _resident_bytes(self) -> int:
        if self.worker is None:
            return 0
        if time.monotonic() - self.family_found > _FAMILY_POLL_SECONDS:
            self.family_found = time.monotonic()
            with contextlib.suppress(psutil.Error):
                self.family = self.worker.children(recursive=True)
        total = 0
        for process in (self.worker, *self.family):
            with contextlib.suppress(psutil.Error):
                total += process.memory_info().rss
        return total

    def _failure(self, status: Status, message: str) -> JobFailed:
        log = f"{self.outcome.get('log', '')}\n\n{self.output.decode(errors='replace')}"
        return JobFailed(status, message, log.strip())

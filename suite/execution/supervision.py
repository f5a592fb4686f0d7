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

from pybench.runners.failures import Status
from pybench.runners.worker.job import PAUSED, Job
from pybench.suite.errors import JobFailed, disk_full
from pybench.suite.execution.environment import worker_environment

_OUTPUT_KEPT = 64 << 10
_POLL_SECONDS = 0.05
_STOP_POLL_SECONDS = 2e-4
_FAMILY_POLL_SECONDS = 2.0  # finding a worker's children reads all of /proc, which would disturb a timing
_USERS_PHASES = ("import", "inputs", "the build", "a call", "a NumPy call")
_HEARTBEAT_GRACE_SECONDS = 0.3  # the timing loop reports only some of its calls
_OWN_WORK_GRACE_SECONDS = 45.0  # so that a short --timeout does not cut off a toolchain's set-up


class Cancelled(Exception):
    """The run is ending, so this job's outcome is of no use."""


def _start_guardian(job: Job, events_end: int) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            [job.python or sys.executable, "-P", "-m", "pybench.runners.worker.guardian", str(events_end)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            pass_fds=[events_end],
            env=worker_environment(job),
            start_new_session=True,
        )
    finally:
        os.close(events_end)


class Supervised:
    """One job's processes. After `close`, none of them is alive."""

    def __init__(self, job: Job, timeout: float, cancel: threading.Event) -> None:
        self.memory_limit, self.timeout, self.cancel = job.memory_limit, timeout, cancel
        self.on_phase: Callable[[str], None] = lambda _: None
        self.phase, self.heard, self.pauses = "start-up", time.monotonic(), 0
        self.worker: psutil.Process | None = None
        self.family: list[psutil.Process] = []
        self.family_found = self.heard
        self.output, self.unread = b"", bytearray()
        self.outcome: dict[str, Any] = {}
        with contextlib.ExitStack() as stack:
            self.selector = stack.enter_context(selectors.DefaultSelector())
            self.events, events_end = os.pipe()
            stack.callback(os.close, self.events)
            self.guardian = _start_guardian(job, events_end)
            stack.callback(self._end_guardian)
            assert self.guardian.stdin and self.guardian.stdout
            for stream in (self.events, self.guardian.stdout):
                self.selector.register(stream, selectors.EVENT_READ)
            with contextlib.suppress(BrokenPipeError):
                self.guardian.stdin.write(job.to_json().encode() + b"\n")
            self.close = stack.pop_all().close

    def run_until_paused(self) -> bool:
        """False if it ended instead. `finish` then tells how."""
        self.heard, before = time.monotonic(), self.pauses
        try:
            self._watch(lambda: self.pauses > before)
            self._wait_for_the_stop()
        except JobFailed as failure:
            self.outcome = {"status": failure.status, "message": str(failure)}
            self.close()
        return self.pauses > before

    def finish(self, on_phase: Callable[[str], None]) -> Any:
        """The job's result. Raises `JobFailed`."""
        self.on_phase, self.heard = on_phase, time.monotonic()
        self._watch(lambda: False)
        return self._result()

    def cpu_seconds(self) -> float:
        """What the guardian and the worker have used so far, with the children that they waited for."""
        total = 0.0
        with contextlib.suppress(psutil.Error):
            for process in filter(None, (psutil.Process(self.guardian.pid), self.worker)):
                total += sum(process.cpu_times()[:4])
        return total

    def _end_guardian(self) -> None:
        assert self.guardian.stdin and self.guardian.stdout
        self.guardian.stdin.close()  # which tells the guardian to kill whatever is left
        self.guardian.stdout.close()
        self.guardian.wait()

    def _wait_for_the_stop(self) -> None:
        """A worker announces its pause, and on a busy machine may run on for a while before it stops."""
        still = (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE)
        with contextlib.suppress(psutil.Error):
            while self.worker and self.phase == PAUSED and self.worker.status() not in still:
                self._enforce_limits()
                time.sleep(_STOP_POLL_SECONDS)

    def _watch(self, is_enough: Callable[[], bool]) -> None:
        polled = 0.0
        while self.selector.get_map() and not is_enough():
            if self.worker and self.phase == PAUSED:  # every time, since it may not have stopped yet
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(self.worker.pid, signal.SIGCONT)
            ready = self.selector.select(_POLL_SECONDS)
            for key, _ in ready:
                if not (data := os.read(key.fd, 1 << 20)):
                    self.selector.unregister(key.fileobj)
                elif key.fd == self.events:
                    self._read_events(data)
                else:
                    self.output = (self.output + data)[-_OUTPUT_KEPT:]
            if not ready and self.guardian.poll() is not None:
                return
            if time.monotonic() - polled >= _POLL_SECONDS:
                polled = time.monotonic()
                self._enforce_limits()

    def _result(self) -> Any:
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
                self.pauses += event["phase"] == PAUSED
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

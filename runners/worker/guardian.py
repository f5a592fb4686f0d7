"""The process that the parent starts: it runs one worker, and leaves nothing alive behind it.

A kernel may fork, and a build starts compilers; none of them would notice that the parent was killed.
So the guardian holds the other end of the parent's pipe. When that closes, for whatever reason, or when
the worker ends, it kills every descendant.

Usage: python -P -m pybench.runners.worker.guardian EVENT_FD, with the job as one line on standard input.
"""

import contextlib
import json
import os
import resource
import select
import signal
import sys

from pybench.runners import system
from pybench.runners.worker.job import Job


def main() -> None:
    events = int(sys.argv[1])
    os.set_inheritable(events, False)
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        return
    job = Job.from_json(line)
    system.adopt_orphans()
    # Before NumPy is imported: thread pools that exist already ignore a later change of affinity.
    system.pin(job.cores)
    if worker := os.fork():
        exit_code = _watch(worker)
        _kill_descendants(worker)
        with contextlib.suppress(OSError):
            os.write(events, b"\n" + json.dumps({"exit_code": exit_code}).encode() + b"\n")
        os._exit(0)
    _become_worker(job, events)


def _become_worker(job: Job, events: int) -> None:
    os.setpgid(0, 0)
    system.die_with_parent()
    system.volunteer_for_oom_killer()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    from pybench.runners.worker.serving import serve

    serve(job, events)


def _watch(worker: int) -> int | None:
    """Sleep until the worker ends (its exit code) or we are told to stop (None)."""
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    while True:
        ended, status = os.waitpid(worker, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status)
        ready, _, _ = select.select([0, woken], [], [])
        if 0 in ready or set(os.read(woken, 256)) != {signal.SIGCHLD}:
            return None


def _kill_descendants(worker: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(worker, signal.SIGKILL)
    # Whatever left the group becomes our child once its own parent is dead, and is met in a later turn.
    with contextlib.suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            import psutil  # rarely needed, and slower to import than the rest of this module

            for process in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    process.kill()
            os.waitpid(-1, 0)


if __name__ == "__main__":
    main()

"""Runs one job, and tells the parent of each phase and of the outcome, as lines of JSON."""

import contextlib
import errno
import faulthandler
import json
import os
import sys
import traceback
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NoReturn

from pybench.runners.failures import Failure, Status
from pybench.runners.worker import user_imports
from pybench.runners.worker.job import Job

_MESSAGE_LIMIT, _LOG_LIMIT = 2_000, 500_000
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def serve(job: Job, events: int) -> NoReturn:
    own_id = os.getpid()
    phase = "start-up"

    def send(**event: Any) -> None:
        if os.getpid() != own_id:
            os._exit(0)  # a kernel forked, and its child came back here: only the original may speak
        data = memoryview(json.dumps(event).encode() + b"\n")
        while data:
            data = data[os.write(events, data) :]

    def report_phase(name: str) -> None:
        nonlocal phase
        phase = name
        send(phase=name, pid=own_id)

    faulthandler.enable()
    try:
        user_imports.install(job.origin, job.scratch)
        report_phase(phase)
        send(result=resolve_name(job.task)(job, report_phase))
    except BaseException as error:
        status = error.status if isinstance(error, Failure) else Status.ERROR
        message = str(error) if isinstance(error, Failure) else _describe(error, phase)
        log = getattr(error, "log", "") if isinstance(error, Failure) else ""
        log = f"{log}\n\n{traceback.format_exc()}"
        disk_full = _is_disk_full(error, log)
        send(status=status, message=message[:_MESSAGE_LIMIT], log=log[-_LOG_LIMIT:], disk_full=disk_full)
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    os._exit(0)  # not sys.exit, which would wait for the kernel's threads and exit hooks


def _describe(error: BaseException, phase: str) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    places = [(frame.filename, frame.lineno) for frame in frames if user_imports.is_user_code(frame.filename)]
    text = str(error)
    if isinstance(error, SyntaxError) and error.filename:
        places, text = [(error.filename, error.lineno)], error.msg
    where = f" at {Path(places[-1][0]).name}:{places[-1][1]}" if places else ""
    if isinstance(error, SystemExit):
        return f"sys.exit({error.code!r}) was called during {phase}{where}. Return instead of exiting"
    if isinstance(error, MemoryError):
        return f"out of memory during {phase}{where} (MemoryError: {text}). Try a smaller --size"
    return f"{type(error).__name__} during {phase}{where}: {text}"


def _is_disk_full(error: BaseException, log: str) -> bool:
    """Whether pybench's own files or a compiler's found no room. A kernel's own files are its own affair."""
    frames = traceback.extract_tb(error.__traceback__)
    if any(user_imports.is_user_code(frame.filename) for frame in frames):
        return False
    return any(os.strerror(number) in log for number in _DISK_FULL)

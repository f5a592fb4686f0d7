"""Keeps a timing apart from all other work of every pybench run on this machine."""

import contextlib
import fcntl
import itertools
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from pybench.runners import system
from pybench.suite.errors import BadInput
from pybench.suite.files import open_lock


@contextlib.contextmanager
def lock_machine(alone: bool, poll: Callable[[], None], say: Callable[[str], None]) -> Iterator[None]:
    """A timing holds the lock `alone`. Builds share it. While it waits, `poll` may raise to give up."""
    asked, reminders = time.monotonic(), itertools.chain((1, 10, 30), itertools.count(60, 60))
    due = next(reminders)
    with _opened(0) as queue, _opened(1) as machine:
        # Everyone passes through the queue, so a stream of builds cannot starve a waiting timing.
        for lock, mode in ((queue, fcntl.LOCK_EX), (machine, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)):
            while not _acquired(lock, mode):
                poll()
                if time.monotonic() - asked > due:
                    holders = system.lock_holders(machine) or system.lock_holders(queue)
                    say(f"waiting for another run{_described(holders)}, for {due} s so far")
                    due = next(reminders)
                time.sleep(0.02)
        fcntl.flock(queue, fcntl.LOCK_UN)
        yield


@contextlib.contextmanager
def _opened(which: int) -> Iterator[int]:
    chosen = os.environ.get("PYBENCH_LOCK_FILE")
    file = (
        (Path(f"{chosen}.queue"), Path(chosen))[which] if chosen else system.machine_wide_lock_files()[which]
    )
    try:
        descriptor = open_lock(file) if chosen else os.open(file, os.O_RDONLY)
    except OSError as error:
        raise BadInput(f"cannot open the lock {file}: {error.strerror}. Set PYBENCH_LOCK_FILE") from error
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _acquired(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _described(holders: list[int]) -> str:
    """Without its command line, which is not ours to put into a log."""
    for holder in holders:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(holder)
            started = time.strftime("%H:%M", time.localtime(process.create_time()))
            return f" (process {holder} of {process.username()}, started at {started})"
    return ""

"""Keeps a timing apart from all other work of every pybench run on this machine."""

import contextlib
import fcntl
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from pybench.runners.system import machine_wide_lock_files
from pybench.suite.errors import BadInput


@contextlib.contextmanager
def turn(alone: bool, while_waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """A timing takes its turn `alone`. Builds share theirs. `while_waiting` may raise to give up."""
    with _opened(0) as queue, _opened(1) as machine:
        # Everyone passes through the queue, so a stream of builds cannot starve a waiting timing.
        _acquire(queue, fcntl.LOCK_EX, while_waiting)
        _acquire(machine, fcntl.LOCK_EX if alone else fcntl.LOCK_SH, while_waiting)
        fcntl.flock(queue, fcntl.LOCK_UN)
        yield


@contextlib.contextmanager
def _opened(which: int) -> Iterator[int]:
    chosen = os.environ.get("PYBENCH_LOCK_FILE")
    files = (Path(f"{chosen}.queue"), Path(chosen)) if chosen else machine_wide_lock_files()
    try:
        descriptor = os.open(files[which], os.O_RDONLY | (os.O_CREAT if chosen else 0), 0o644)
    except OSError as error:
        raise BadInput(
            f"cannot open the lock {files[which]}: {error.strerror}. Set PYBENCH_LOCK_FILE"
        ) from error
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _acquire(descriptor: int, mode: int, while_waiting: Callable[[], None]) -> None:
    while True:
        try:
            return fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            while_waiting()
            time.sleep(0.02)

"""Files that pybench is about to write: whether it can, and keeping other runs away from them."""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

from pybench.suite.errors import BadInput


def require_writable(file: Path, option: str) -> None:
    """Finds out early, before minutes are spent on what goes in it."""
    nearest = next(place for place in (file, *file.absolute().parents) if place.exists())
    if not os.access(nearest, os.W_OK) or (nearest != file and not nearest.is_dir()):
        raise BadInput(f"cannot write {file}. Choose another {option}")


def open_lock(file: Path) -> int:
    """A descriptor for `flock`, of a file that any user may then lock.

    On NFS, only a file's lock reaches other hosts, never a folder's, and an exclusive one needs the file
    open for writing. In a sticky folder, Linux refuses O_CREAT on another user's file, unless with O_EXCL.
    """
    while True:
        with contextlib.suppress(FileExistsError):
            descriptor = os.open(file, os.O_RDWR | os.O_CREAT | os.O_EXCL)
            with contextlib.suppress(OSError):  # the file system has no permissions
                os.fchmod(descriptor, 0o666)
            return descriptor
        try:
            return os.open(file, os.O_RDWR if os.access(file, os.W_OK) else os.O_RDONLY)
        except FileNotFoundError:  # its holder has just removed it
            if file.is_symlink():
                raise


@contextlib.contextmanager
def locked(file: Path, mode: int) -> Iterator[int]:
    descriptor = open_lock(file)
    try:
        fcntl.flock(descriptor, mode)
        yield descriptor
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def locked_without_trace(file: Path, waits: bool = True) -> Iterator[None]:
    """An exclusive lock whose file is removed again. Unless it `waits`, it may raise `BlockingIOError`."""
    while True:
        with locked(file, fcntl.LOCK_EX | fcntl.LOCK_NB * (not waits)) as descriptor:
            try:
                if not os.path.samestat(os.fstat(descriptor), file.stat()):
                    continue
            except FileNotFoundError:  # its last holder removed it meanwhile
                continue
            try:
                yield
            finally:
                file.unlink(missing_ok=True)
            return

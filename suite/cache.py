"""The cache folder: where it is, each run's scratch space in it, and its size."""

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from pybench.suite.errors import BadInput
from pybench.suite.files import locked

# Only names that we make are touched: PYBENCH_CACHE_DIR may point at a folder that holds other things.
_DIGEST = "[0-9a-f]" * 32


@dataclass(frozen=True)
class Entry:
    path: Path
    size_bytes: int
    is_build: bool


def cache_root() -> Path:
    chosen = os.environ.get("PYBENCH_CACHE_DIR")
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_cache_path("pybench")


@contextlib.contextmanager
def scratch_space(limit_bytes: int) -> Iterator[Path]:
    """A private folder for one run. While any run has one, nothing is evicted from the cache."""
    root = cache_root()
    with contextlib.ExitStack() as stack:
        try:
            (root / "scratch").mkdir(parents=True, exist_ok=True)
            stack.callback(_tidy, limit_bytes)
            stack.enter_context(_cache_locked(fcntl.LOCK_SH))
            scratch = Path(tempfile.mkdtemp(prefix="pybench-", dir=root / "scratch"))
        except OSError as error:
            raise BadInput(
                f"cannot write to the cache folder {root}: {error.strerror}. Set PYBENCH_CACHE_DIR to another"
            ) from error
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        yield scratch


def entries() -> list[Entry]:
    """In the order of eviction: builds by their last use, then the toolchains' precompiled headers."""
    root = cache_root()
    builds = sorted(root.glob(f"builds/{_DIGEST}"), key=lambda path: path.stat().st_mtime)
    toolchains = sorted(root.glob("pybench-toolchains/*"))
    return [Entry(path, _size(path), path.parent.name == "builds") for path in builds + toolchains]


def clear() -> int:
    """Remove every build, and return the bytes freed."""
    try:
        return _evict(0)
    except BlockingIOError as error:
        raise BadInput("a run is using the cache. Wait for it to end, then clear the cache") from error


def _tidy(limit_bytes: int) -> None:
    with contextlib.suppress(OSError):  # another run is active, and will tidy when it ends
        _evict(limit_bytes)


def _evict(limit_bytes: int) -> int:
    root = cache_root()
    if not (root / "scratch").is_dir():
        return 0
    with _cache_locked(fcntl.LOCK_EX | fcntl.LOCK_NB):
        for left_by_killed_run in root.glob("scratch/pybench-*"):
            shutil.rmtree(left_by_killed_run, ignore_errors=True)
        for lock in root.glob(f"builds/{_DIGEST}.lock"):
            lock.unlink()
        found = entries()
        total, freed = sum(entry.size_bytes for entry in found), 0
        for entry in found:
            if total - freed <= limit_bytes and limit_bytes:
                break
            if entry.path.is_dir():
                shutil.rmtree(entry.path)
            else:
                entry.path.unlink()
            freed += entry.size_bytes
        for link in root.glob(f"builds/{_DIGEST}.link"):
            if not link.exists():
                link.unlink()
        return freed


@contextlib.contextmanager
def _cache_locked(mode: int) -> Iterator[None]:
    """The file's lock reaches other hosts on NFS. The folder's is the one that version 0.1 heeds."""
    folder = os.open(cache_root() / "scratch", os.O_RDONLY)
    try:
        fcntl.flock(folder, mode)
        with locked(cache_root() / "pybench.lock", mode):
            yield
    finally:
        os.close(folder)


def _size(path: Path) -> int:
    return sum(file.lstat().st_size for file in (path, *path.rglob("*")) if not file.is_dir())

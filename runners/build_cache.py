"""One cache for every compiler, keyed on all that decides a build.

The frameworks' own caches miss edits to helpers, constants and flags, and then give stale, wrong answers.
A build is made in a scratch folder and renamed into place, so an interrupted one is never seen.
"""

import fcntl
import hashlib
import inspect
import json
import os
import shutil
import tempfile
import time
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

from pybench.runners.adapter import Adapter, Request
from pybench.runners.adapters.packing import unpacked
from pybench.runners.compiler.recursion import room_to_recurse
from pybench.runners.failures import Unsupported
from pybench.runners.machine import cpu_flags, this_machine, versions
from pybench.runners.measure.arguments import exact_signature
from pybench.runners.registry import BUILT_IN
from pybench.runners.worker import user_imports

_RECORD = "pybench-build.json"
_COMPILER_VARIABLES = ("XLA_", "JAX_", "NUMBA_", "TORCH_", "TORCHDYNAMO_")


@dataclass(frozen=True)
class StoredBuild:
    folder: str
    compile_s: float
    notes: list[str]
    specialised: bool
    rewritten: bool
    cached: bool = False


class BuildCache:
    def __init__(self, root: Path, scratch: Path, salt: str = "") -> None:
        self._builds, self._scratch, self._salt = root / "builds", scratch, salt

    def find(self, adapter: Adapter, request: Request) -> StoredBuild | None:
        general, exact = self._folders(*unpacked(adapter, request))
        return _open(general) or _open(exact)

    def get_or_build(
        self, adapter: Adapter, request: Request, report_phase: Callable[[str], None] = lambda _: None
    ) -> StoredBuild:
        adapter, request = unpacked(adapter, request)
        general, exact = self._folders(adapter, request)
        self._builds.mkdir(parents=True, exist_ok=True)
        # Whoever needs the same build waits for it, rather than making it a second time.
        with general.with_suffix(".lock").open("w") as lock:
            _wait_for(lock.fileno(), report_phase)
            if found := _open(general) or _open(exact):
                return found
            report_phase("set-up")
            request.toolchain_folder.mkdir(parents=True, exist_ok=True)
            adapter.set_up(request)
            report_phase("the build")
            draft = Path(tempfile.mkdtemp(dir=self._scratch))
            start = time.perf_counter()
            with room_to_recurse():
                build = adapter.build(request, draft)
            seconds = time.perf_counter() - start
            folder = exact if build.specialised else general
            notes = [*(() if request.as_written else request.program.notes), *build.notes]
            notes += [f"warning: {warning.removeprefix('warning: ')}" for warning in build.warnings]
            return _store(draft, StoredBuild(str(folder), seconds, notes, build.specialised, build.rewritten))

    def _folders(self, adapter: Adapter, request: Request) -> tuple[Path, Path]:
        """Where a build for all sizes goes, and where one for just these arguments does."""
        key = self._key(adapter, request)
        return self._builds / key, self._builds / _digest([key, exact_signature(request.args)])

    def _key(self, adapter: Adapter, request: Request) -> str:
        # Source as written, or a pass, is any Python at all, so every file that it imported counts.
        is_opaque = request.as_written or bool(request.passes)
        return _digest(
            [
                self._salt,
                _adapter_fingerprint(type(adapter)),
                adapter.signature(request),
                request.function.__name__,
                _source_fingerprint(request, self._scratch),
                sorted(user_imports.imported_sources.values()) if is_opaque else None,
                [_identify(rewrite) for rewrite in request.passes],
                dict(request.options),
                [request.threads, request.platform, request.device_index],
                versions(("numpy", *adapter.packages)),
                [this_machine().id, cpu_flags()],
                {name: value for name, value in os.environ.items() if name.startswith(_COMPILER_VARIABLES)},
            ]
        )


def _source_fingerprint(request: Request, scratch: Path) -> str:
    if request.hand_port:
        return ""
    try:
        return request.program.fingerprint()
    except Unsupported:
        if not request.unaided:
            raise
        # A framework may take what our front end refuses. Its constants are then unknown, so no other run
        # may reuse the build.
        return str(scratch)


def _wait_for(lock: int, report_phase: Callable[[str], None]) -> None:
    while True:
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            report_phase("waiting for the same build")  # which keeps this wait out of the timeout
            time.sleep(0.1)


def _open(folder: Path) -> StoredBuild | None:
    """The build in `folder`, unless it is missing or damaged."""
    try:
        record = json.loads((folder / _RECORD).read_text())
        if any(_checksum(folder / name) != checksum for name, checksum in record["files"].items()):
            return None
        os.utime(folder)  # builds are evicted by their last use
        facts = {name: record[name] for name in ("compile_s", "notes", "specialised", "rewritten")}
        return StoredBuild(str(folder), **facts, cached=True)
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _store(draft: Path, build: StoredBuild) -> StoredBuild:
    files = [file for file in draft.rglob("*") if file.is_file() and not file.is_symlink()]
    checksums = {str(file.relative_to(draft)): _checksum(file) for file in files}
    (draft / _RECORD).write_text(json.dumps(asdict(replace(build, folder="")) | {"files": checksums}))
    shutil.rmtree(build.folder, ignore_errors=True)
    draft.rename(build.folder)
    return build


def _identify(rewrite: Callable[..., object]) -> list[str]:
    code = getattr(rewrite, "__code__", None)
    source = user_imports.imported_sources.get(code.co_filename, "") if code else ""
    return [getattr(rewrite, "__qualname__", type(rewrite).__name__), source]


@cache
def _adapter_fingerprint(adapter: type[Adapter]) -> list[object]:
    """Our own translation decides a build too, and changes between versions of the same number."""
    runners, home = Path(__file__).parent, Path(inspect.getfile(adapter))
    sources = [file for file in sorted(runners.rglob("*")) if file.suffix in (".py", ".h", ".hpp")]
    others = {runners / "adapters" / name for name in BUILT_IN} - {home.parent}
    used = [file for file in sources if others.isdisjoint(file.parents)]
    return [adapter.__qualname__, *map(_checksum, [home, *used])]


def _checksum(file: Path) -> int:
    return zlib.crc32(file.read_bytes())


def _digest(parts: list[object]) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]

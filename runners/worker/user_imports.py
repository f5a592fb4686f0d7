"""How a worker imports users' code: always from the source, and in whatever encoding it was saved.

Bytecode caches are neither read nor written. They would litter the user's folders, and they miss an edit
that keeps a file's size within the same second.
"""

import hashlib
import importlib.util
import linecache
import os
import site
import sys
import sysconfig
from collections.abc import Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from pybench.runners.worker.decoding import read_source
from pybench.runners.worker.job import Origin

_PACKAGE = Path(__file__).parents[2]

imported_sources: dict[str, str] = {}
"""The text of each user's file that this process has imported, by path."""

_first_reads: Path | None = None


def _as_first_read(path: str) -> str:
    """The text that the run's first worker found, so that an edit in mid-run changes nothing in it."""
    if _first_reads is None:
        return read_source(path)
    kept = _first_reads / hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()
    if not kept.exists():
        draft = kept.with_suffix(f".{os.getpid()}")
        draft.write_bytes(read_source(path).encode())
        draft.replace(kept)
    return kept.read_bytes().decode()


class UserLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        text = imported_sources[self.path] = _as_first_read(self.path)
        # Without a time of change, linecache keeps this text: the compilers see what Python saw.
        linecache.cache[self.path] = (len(text), None, [f"{line}\n" for line in text.split("\n")], self.path)
        return compile(text, self.path, "exec", dont_inherit=True)


class _UserFinder:
    def __init__(self, origin: Origin) -> None:
        self.origin = origin

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = self._named(name) or next(filter(None, specs), None)
        if spec is None or type(spec.loader) is not SourceFileLoader or not is_user_code(spec.loader.path):
            return spec
        file = self.redirected(spec.loader.path)
        return importlib.util.spec_from_file_location(name, file, loader=UserLoader(name, file))

    def _named(self, name: str) -> ModuleSpec | None:
        folders = self.origin.modules.get(name)
        spec = PathFinder.find_spec(name, folders) if folders else None
        if spec and spec.submodule_search_locations:
            # A namespace package would otherwise look for its folders again whenever sys.path changes.
            spec.submodule_search_locations = list(spec.submodule_search_locations)
        return spec

    def redirected(self, path: str) -> str:
        real = Path(path).resolve()
        for folder, other in self.origin.redirect.items():
            is_inside = real.is_relative_to(folder) and not real.is_relative_to(other)
            if is_inside and (twin := other / real.relative_to(folder)).exists():
                return str(twin)
        return path


def install(origin: Origin, scratch: str) -> None:
    global _first_reads
    _first_reads = Path(scratch, "sources")
    _first_reads.mkdir(exist_ok=True)
    _library_folders()  # now, because sysconfig imports a module, which would come back to the finder
    finder = _UserFinder(origin)
    sys.meta_path.insert(0, finder)
    if origin.redirect:
        # For modules that exist only in the other folder, or were packages there.
        twins = {entry: finder.redirected(entry) for entry in sys.path if is_user_code(f"{entry}/")}
        sys.path[:] = dict.fromkeys(each for entry in sys.path for each in (twins.get(entry, entry), entry))
    if origin.folder:
        os.chdir(origin.folder)


@cache
def is_user_code(filename: str) -> bool:
    """Whether a file is a kernel's own code, rather than Python's, a library's or pybench's."""
    if filename.startswith("<"):
        return filename.startswith("<ipython")
    if filename.startswith(_library_folders()):
        return Path(filename).parent.parent == _PACKAGE / "kernels"
    return not str(Path(filename).resolve()).startswith(_library_folders())


@cache
def _library_folders() -> tuple[str, ...]:
    standard = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    own = [str(_PACKAGE / name) for name in ("", "runners", "suite")]
    # Spack and environment modules put each library on PYTHONPATH, and `pip install --target` all in one.
    apart = [entry for entry in sys.path if Path(entry).name == "site-packages" or _holds_dependencies(entry)]
    folders = [*standard, *site.getsitepackages(), site.getusersitepackages(), *apart, *own]
    return tuple({f"{spelling}/" for folder in folders for spelling in (folder, Path(folder).resolve())})


def _holds_dependencies(entry: str) -> bool:
    """bs4 above all: it reads users' files, so it cannot be one."""
    return Path(entry, "bs4", "dammit.py").exists()

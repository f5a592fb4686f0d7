"""The job that finds all that a user's file needs: its own modules, and the data files that it names."""

import ast
import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

from pybench.runners.worker.decoding import read_source
from pybench.runners.worker.job import Job
from pybench.runners.worker.user_files import import_file
from pybench.runners.worker.user_imports import imported_sources, is_user_code


def find_dependencies(job: Job, report_phase: Callable[[str], None]) -> dict[str, Any]:
    """The `files` that `job.file` needs, and the folders in which its top-level `modules` were found."""
    report_phase("import")
    file = Path(job.file)
    with contextlib.suppress(Exception, SystemExit):  # a hand port's framework may be on the workers alone
        import_file(file)
    report_phase("finding files")
    search = _Search()
    for module in list(sys.modules.values()):
        if isinstance(spec := getattr(module, "__spec__", None), ModuleSpec):
            search.add_module(spec)
    for source in (file, *_package_markers(file), *map(Path, imported_sources)):
        search.add_file(source)
    return {"files": sorted(map(str, search.files)), "modules": search.modules}


class _Search:
    def __init__(self) -> None:
        self.files: set[Path] = set()
        self.modules: dict[str, list[str]] = {}

    def add_module(self, spec: ModuleSpec) -> None:
        own_file = [spec.origin] if spec.has_location and spec.origin else []
        places = list(spec.submodule_search_locations or own_file)
        is_pybench = spec.name.partition(".")[0] == "pybench"
        if is_pybench or not places or not all(map(is_user_code, places)):
            return
        if all(_normal(place).name.partition(".")[0] == spec.name for place in places):
            self.modules[spec.name] = [str(_normal(place).parent) for place in places]
        for file in own_file:
            self.add_file(Path(file))

    def add_file(self, file: Path) -> None:
        file = _normal(file)
        if file in self.files or not file.is_file() or file.is_relative_to(Path(__file__).parents[3]):
            return
        self.files.add(file)
        try:
            nodes = list(ast.walk(ast.parse(read_source(file)))) if file.suffix == ".py" else []
        except (OSError, SyntaxError, ValueError):
            return  # whoever imports it gets the error, as in a local run
        # Imports inside functions have not run yet.
        for spec in (spec for node in nodes for spec in _imported_by(node, file)):
            self.add_module(spec)
        texts = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
        for named in _files_named(texts, file.parent):
            self.add_file(named)


def _imported_by(node: ast.AST, file: Path) -> Iterator[ModuleSpec]:
    if isinstance(node, ast.Import):
        for alias in node.names:
            yield from _specs_along(alias.name.split("."), None)
    elif isinstance(node, ast.ImportFrom) and node.level <= len(file.parents):
        start = [str(file.parents[node.level - 1])] if node.level else None
        for alias in node.names:
            yield from _specs_along([*filter(None, (node.module or "").split(".")), alias.name], start)


def _specs_along(parts: Sequence[str], folders: list[str] | None) -> Iterator[ModuleSpec]:
    """Each package on the way to a module, then the module. None of them is run."""
    for part in parts:
        specs = (finder.find_spec(part, folders) for finder in sys.meta_path)
        spec = PathFinder.find_spec(part, folders) if folders else next(filter(None, specs), None)
        if spec is None:
            return
        is_inner, folders = bool(folders), list(spec.submodule_search_locations or ())
        if is_inner:
            spec.name = f".{part}"
        yield spec
        if not folders:
            return


def _files_named(texts: set[str], folder: Path) -> Iterator[Path]:
    """Data files that the code names in string literals, from its own folder or the working folder."""
    names = [text for text in texts if 0 < len(text) < 256 and text.isprintable() and text[0] != "/"]
    starts = {folder, folder.parent, Path.cwd()}
    # os.path answers False where pathlib would raise, as for a name that is too long.
    starts |= {start / name for start in starts for name in names if os.path.isdir(start / name)}  # noqa: PTH112
    return (start / name for start in starts for name in names if os.path.isfile(start / name))  # noqa: PTH113


def _package_markers(file: Path) -> Iterator[Path]:
    for folder in file.parents:
        if not (folder / "__init__.py").is_file():
            return
        yield folder / "__init__.py"


def _normal(path: str | Path) -> Path:
    """Without `..`, but with links as they are: a copy must lie where the code will look for it."""
    return Path(os.path.abspath(path))  # noqa: PTH100

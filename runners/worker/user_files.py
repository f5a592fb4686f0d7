"""Imports the Python files that users write: kernels, hand ports and passes."""

import hashlib
import importlib
import importlib.util
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from pybench.kernels.catalog import bundled_files
from pybench.kernels.definition import Kernel, kernel_of
from pybench.runners.worker.decoding import read_source
from pybench.runners.worker.user_imports import UserLoader


def import_file(path: Path) -> ModuleType:
    """Import `path` whatever its name, so that it can import the files beside it."""
    if bundled_files().get(path.stem) == path:
        return importlib.import_module(f"pybench.kernels.{path.parent.name}.{path.stem}")
    path = path.resolve()
    name = private_name(path)
    if name not in sys.modules:
        loader = UserLoader(name, str(path))
        spec = importlib.util.spec_from_file_location(name, path, loader=loader)
        assert spec is not None
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def private_name(path: Path) -> str:
    """A module name for `path`, inside its package if it has one. What it may import is put on the path."""
    folder, package = path.parent, list[str]()
    while (folder / "__init__.py").is_file() and folder.name.isidentifier():
        folder, package = folder.parent, [folder.name, *package]
    roots = [root for root in import_roots() if path.is_relative_to(root)]
    if roots and not package and re.search(r"(?m)^from \.", read_source(path)):  # a namespace package
        package = list(path.parent.relative_to(max(roots)).parts)
    # Last on the path, so that a neighbour called random.py or numba.py does not replace the real one.
    entries = dict.fromkeys(map(str, (path.parent, folder, *roots)))
    sys.path.extend(entry for entry in entries if entry not in sys.path)
    digest = hashlib.sha256(bytes(path)).hexdigest()[:8]
    return ".".join([*package, re.sub(r"\W", "_", f"user_{path.stem}_{digest}")])


def import_roots() -> list[Path]:
    """Where a project keeps a package that is not installed: here or at its root, or in their src/."""
    here = Path.cwd().resolve()
    project = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    return [root for folder in dict.fromkeys((here, project)) for root in (folder, folder / "src")]


def kernels_in(module: ModuleType) -> dict[str, Kernel]:
    """The kernels that `module` defines, by the names it gives them, leaving out those it imports."""
    found: dict[str, Kernel] = {}
    for name, value in (*vars(module).items(), *_methods_in(module)):
        definition = kernel_of(value)
        if definition is None or any(definition is other for other in found.values()):
            continue
        if definition.original or module.__name__ in _homes(definition):
            found[name] = definition
    return found


def _methods_in(module: ModuleType) -> Iterator[tuple[str, object]]:
    for name, owner in list(vars(module).items()):
        if isinstance(owner, type) and owner.__module__ == module.__name__:
            for attribute, value in vars(owner).items():
                yield f"{name}.{attribute}", value.__func__ if isinstance(value, staticmethod) else value


def address_of(definition: Kernel) -> tuple[str, str]:
    """The file that defines a kernel, which is empty if none does, and its name there."""
    for module in filter(None, map(sys.modules.get, _homes(definition))):
        for name, found in kernels_in(module).items():
            if found is definition and (file := getattr(module, "__file__", None)):
                return file, name
    return "", definition.function.__name__


def _homes(definition: Kernel) -> list[str]:
    return [getattr(part, "__module__", "") for part in (definition.inputs, definition.function)]

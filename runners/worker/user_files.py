"""Imports the Python files that users write: kernels, hand ports and passes."""

import hashlib
import importlib
import importlib.util
import re
import sys
from pathlib import Path
from types import ModuleType

from pybench.kernels.catalog import bundled_files
from pybench.kernels.definition import Kernel, kernel_of
from pybench.runners.worker.user_imports import UserLoader


def import_file(path: Path) -> ModuleType:
    """Import `path` whatever its name, so that it can import the files beside it."""
    if bundled_files().get(path.stem) == path:
        return importlib.import_module(f"pybench.kernels.{path.parent.name}.{path.stem}")
    path = path.resolve()
    folder, package = path.parent, list[str]()
    while (folder / "__init__.py").is_file() and folder.name.isidentifier():
        folder, package = folder.parent, [folder.name, *package]
    # Last on the path, so that a neighbour called random.py or numba.py does not replace the real one.
    sys.path.extend(
        entry for entry in dict.fromkeys(map(str, (path.parent, folder))) if entry not in sys.path
    )
    digest = hashlib.sha256(bytes(path)).hexdigest()[:8]
    name = ".".join([*package, re.sub(r"\W", "_", f"user_{path.stem}_{digest}")])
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


def kernels_in(module: ModuleType) -> dict[str, Kernel]:
    """The kernels that `module` defines, by the names it gives them, leaving out those it imports."""
    found: dict[str, Kernel] = {}
    for name, value in vars(module).items():
        definition = kernel_of(value)
        if definition is None or any(definition is other for other in found.values()):
            continue
        if definition.original or module.__name__ in _homes(definition):
            found[name] = definition
    return found


def address_of(definition: Kernel) -> tuple[str, str]:
    """The file that defines a kernel, which is empty if none does, and its name there."""
    for module in filter(None, map(sys.modules.get, _homes(definition))):
        for name, found in kernels_in(module).items():
            if found is definition and (file := getattr(module, "__file__", None)):
                return file, name
    return "", definition.function.__name__


def _homes(definition: Kernel) -> list[str]:
    return [getattr(part, "__module__", "") for part in (definition.inputs, definition.function)]

"""Finds where this environment keeps a repository's packages, and which files a worker has loaded."""

import importlib.util
import inspect
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

from pybench.runners import system
from pybench.runners.machine import PACKAGES
from pybench.runners.worker.job import Job, Origin
from pybench.runners.worker.user_imports import is_user_code


def find_installed(job: Job, report_phase: Callable[[str], None]) -> dict[str, Any]:
    """The folder or file of each of the repository's `packages`, and the folders that hold `libraries`.

    `job.extra` has the repository's `root`, the names of its `projects`, and the modules among its
    `sources`, each with whether it is a package. Nothing is imported.
    """
    root, frameworks = Path(job.extra["root"]), set(map(_normal, PACKAGES))
    projects = set(map(_normal, job.extra["projects"])) - frameworks
    packages, libraries = dict[str, Any](), set[str]()
    for distribution in metadata.distributions():
        if distribution.read_text("RECORD") is None:  # as in the egg-info that a build leaves behind
            continue
        libraries.add(os.path.realpath(str(distribution.locate_file(""))))
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        folder = Path(unquote(urlparse(origin.get("url", "")).path)).resolve()
        if ("dir_info" in origin and folder.is_relative_to(root)) or _normal(distribution.name) in projects:
            packages |= dict(_packages_of(distribution, origin.get("dir_info", {}).get("editable", False)))
    for name, is_package in job.extra["sources"].items():
        is_taken = name in sys.stdlib_module_names or name in frameworks or name in sys.modules
        spec = None if is_taken else importlib.util.find_spec(name)
        if spec and spec.has_location and (spec.submodule_search_locations is not None) == is_package:
            file = Path(str(spec.origin)).resolve()
            packages[name] = str(file.parent if is_package else file)
    own = {name: place for name, place in packages.items() if name.partition(".")[0] != "pybench"}
    return {"packages": own, "libraries": sorted(libraries - {str(root)})}


def _packages_of(distribution: metadata.Distribution, is_editable: bool) -> Iterator[tuple[str, str]]:
    """Its outermost packages and modules, within any namespace packages."""
    files = {Path(file) for file in distribution.files or ()}
    for file in files:
        module = inspect.getmodulename(file.name)
        # An editable installation's own Python files only point to the sources.
        if module is None or file.suffix == ".pyc" or (is_editable and file.suffix == ".py"):
            continue
        folders = [folder for folder in file.parents[:-1] if folder / "__init__.py" in files]
        parts, place = (folders[-1].parts, folders[-1]) if folders else ((*file.parent.parts, module), file)
        if all(part.isidentifier() for part in parts):
            yield ".".join(parts), os.path.realpath(str(distribution.locate_file(str(place))))


def _normal(name: str | None) -> str:
    return re.sub(r"[-_.]+", "_", name or "").lower()


def loaded_files(origin: Origin) -> list[str]:
    """The modules and shared libraries in this process that are the user's, or in a watched place."""
    if not origin.side:
        return []
    files = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
    real = {os.path.realpath(file) for file in (*files, *system.loaded_libraries()) if isinstance(file, str)}
    prefixes = map(os.path.realpath, (sys.prefix, sys.base_prefix))
    pythons = tuple(f"{prefix}/{part}/" for prefix in prefixes for part in ("bin", "lib", "lib64"))
    places = tuple(f"{place}/" for place in origin.watched)
    return sorted(
        file
        for file in real
        if f"{file}/".startswith(places) or (not file.startswith(pythons) and is_user_code(file))
    )

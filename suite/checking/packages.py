"""Finds a repository's own packages: where an environment has them, and where a tree has their source."""

import contextlib
import re
import shutil
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from pybench.runners.worker.job import Job
from pybench.suite.checking.trees import Tree, link
from pybench.suite.errors import BadInput, JobFailed
from pybench.suite.planning.discovery import StartJob

_PROJECT_FILES = ("pyproject.toml", "setup.cfg", "setup.py")


@dataclass(frozen=True)
class Installed:
    packages: Mapping[str, Path]
    """The folder or file that Python would import, for each of the repository's packages and modules."""
    libraries: list[Path]
    """The folders that packages are installed into."""

    def is_copy(self, name: str, root: Path) -> bool:
        """Whether it is anything but the working tree's own file, as it is when installed editable."""
        place = self.packages[name]
        return not place.is_relative_to(root) or any(map(place.is_relative_to, self.libraries))


def find_installed(today: Tree, python: str | None, start: StartJob) -> Installed:
    homes, sources = _usual_homes(today), {}
    for file in map(Path, today.files):
        if file.name == "__init__.py" and file.parent.parent in homes:
            sources[file.parent.name] = True
        elif file.suffix == ".py" and file.parent in homes:
            sources.setdefault(file.stem, False)
    facts = {
        "root": str(today.folder),
        "projects": list(_project_names(today)),
        "sources": {name: is_package for name, is_package in sources.items() if name.isidentifier()},
    }
    try:
        found = start(Job("pybench.runners.worker.installed:find_installed", python=python, extra=facts))
        packages, libraries = found.result()["packages"], found.result()["libraries"]
    except JobFailed as failure:
        raise BadInput(f"cannot tell which packages are installed: {failure}. Try `pip check`") from failure
    return Installed({name: Path(place) for name, place in packages.items()}, list(map(Path, libraries)))


def source_of(name: str, tree: Tree) -> Path | None:
    """The package's folder or the module's file. Layouts change, so each tree is searched by itself."""
    path, homes, found = name.replace(".", "/"), _usual_homes(tree), []
    for ending, source in ((f"{path}/__init__.py", path), (f"{path}.py", f"{path}.py")):
        folders = (Path(f.removesuffix(ending)) for f in tree.files if f"/{f}".endswith(f"/{ending}"))
        for home in folders:
            if home in homes or str(home / "__init__.py") not in tree.files:
                found.append((home not in homes, home.name != "src", len(home.parts), home / source))
    return min(found)[-1] if found else None


def build_products(installed: Path, sources: list[Path]) -> list[Path]:
    """What an installed package holds and none of `sources` does, such as a compiled extension."""
    files = (file.relative_to(installed) for file in installed.rglob("*") if file.is_file())
    return [
        file
        for file in files
        if "__pycache__" not in file.parts and not any(_is_own(source / file) for source in sources)
    ]


def copy_with_products(source: Path, installed: Path, products: list[Path], copy: Path) -> None:
    shutil.copytree(source, copy, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for product in products:
        if (copy / product).is_symlink() and (copy / product).parent.resolve().is_relative_to(copy):
            (copy / product).unlink()
        link(installed / product, copy, str(product))


def _is_own(file: Path) -> bool:
    return file.is_file() and not file.is_symlink()


def _usual_homes(tree: Tree) -> set[Path]:
    projects = {Path(), *(Path(file).parent for file in tree.files if file.endswith(_PROJECT_FILES))}
    return {project / folder for project in projects for folder in ("", "src", "lib", "python")}


def _project_names(tree: Tree) -> Iterator[str]:
    for file in (tree.folder / name for name in tree.files if name.endswith(_PROJECT_FILES)):
        with contextlib.suppress(OSError, ValueError, AttributeError):  # it may be a template, or a fixture
            text = file.read_text(encoding="utf-8-sig")
            if file.suffix != ".toml":
                yield from re.findall(r"""\bname\s*=\s*["']?([\w.-]+)""", text)[:1]
                continue
            settings = tomllib.loads(text)
            tables = settings.get("project", {}), settings.get("tool", {}).get("poetry", {})
            yield from (str(table["name"]) for table in tables if table.get("name"))

"""One side of a check: a tree and an environment, set up so that its workers run that tree's code."""

import re
import tempfile
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from typing import Any

from pybench.runners.worker.job import Job, Origin, Variant
from pybench.suite.cache import cache_root
from pybench.suite.checking.packages import Installed, build_products, copy_with_products, source_of
from pybench.suite.checking.trees import Tree
from pybench.suite.execution.workers import Workers
from pybench.suite.planning.options import RunOptions

_COMPILED = (*EXTENSION_SUFFIXES, ".dylib")
_VERSION_FILE = re.compile(r"_*version\w*\.py")  # which a build writes, and which holds only a number
_OWN_BUILD = "Install that commit into another environment, and add --against-python with its Python"


class Side:
    def __init__(self, name: str, options: RunOptions, workers: Workers, tree: Tree | None = None) -> None:
        """Until `use_own_code`, its workers import whatever their environment has."""
        self.options, self.tree, self.origin, self._workers = options, tree, Origin(name), workers
        self._root = Path.cwd()
        self._own: dict[Path, Path] = {self._root: Path()}
        self._borrowed: dict[Path, Path] = {}
        self._ignored = [cache_root().resolve()]
        self._sources_today: dict[Path, Path] = {}
        self._stand_ins: set[Path] = set()
        self._compiled: list[str] = []

    def start(self, job: Job) -> Future[Any]:
        return self._workers.start(replace(job, python=self.options.python, origin=self.origin))

    def use_own_code(self, today: Tree, installed: Installed, shared: Installed | None) -> None:
        """Installed copies give way to this side's tree. Those in `shared` were built from another."""
        assert self.tree
        tree, modules, self._root = self.tree, {}, today.folder
        self._own, self._borrowed = {tree.folder: Path()}, {today.folder: Path()} if tree.commit else {}
        self._ignored += installed.libraries
        self._compiled = [name for name in tree.lent if name.endswith(_COMPILED)]
        for name, place in installed.packages.items():
            is_copy = installed.is_copy(name, today.folder)
            if is_copy:
                is_foreign = shared and shared.packages.get(name) == place
                (self._borrowed if is_foreign else self._own)[place] = Path("installed", place.name)
                self._compiled += [place.name] * bool(is_foreign and place.name.endswith(_COMPILED))
            if (source := source_of(name, tree)) and (is_copy or tree.commit):
                now = source_of(name, today) or source
                self._sources_today[place if is_copy else today.folder / now] = source
                modules[name] = [str(self._importable(source, today.folder / now, place, is_copy).parent)]
        folder = tree.folder / Path.cwd().resolve().relative_to(today.folder)
        folder.mkdir(parents=True, exist_ok=True)
        redirect = {str(today.folder): str(tree.folder)} if tree.commit else {}
        watched = [str(place) for place in installed.packages.values()]
        self.origin = Origin(self.origin.side, str(folder), redirect, modules, watched)

    def _importable(self, source: Path, today: Path, installed: Path, is_copy: bool) -> Path:
        """The tree's package; or a copy of it, if it needs what only a build makes."""
        assert self.tree
        own, is_foreign = self.tree.folder / source, installed in self._borrowed
        products = build_products(installed, [own, today] if is_foreign else [own]) if is_copy else []
        if not products or not own.is_dir():
            return own
        copy = Path(tempfile.mkdtemp(dir=self._workers.scratch)).resolve() / own.name
        copy_with_products(own, installed, products, copy)
        self._own[copy] = source
        self._compiled += [file.name for file in products if is_foreign and file.name.endswith(_COMPILED)]
        return copy

    def file_for(self, file: Path) -> Path | None:
        """This side's version of a file that the working tree's side uses."""
        if not self.tree or not self.tree.commit:
            return file
        real = file.resolve()
        names: list[str] = []
        if real.is_relative_to(self._root):
            name = str(real.relative_to(self._root))
            names = [name, self.tree.former_paths.get(name, name)]
        names += [
            str(s / real.relative_to(p)) for p, s in self._sources_today.items() if real.is_relative_to(p)
        ]
        return next((self.tree.folder / name for name in names if name in self.tree.files), None)

    def stand_in(self, file: Path) -> Path:
        """Today's file serves, as the commit has none."""
        self._stand_ins.add(file.resolve())
        return file

    def variant(self, variant: Variant) -> Variant:
        """Today's definition, with this side's hand ports and passes."""

        def own(file: str) -> str:
            return str(self.file_for(Path(file)) or self.stand_in(Path(file)))

        passes = [f"{own(file)}:{name}" for file, _, name in (p.rpartition(":") for p in variant.passes)]
        return replace(variant, passes=passes, source=variant.source and own(variant.source))

    def sort_files(self, loaded: Iterable[str]) -> tuple[list[str], list[str]]:
        """The names of those that are this side's own, and of those that it took from the working tree's."""
        own, borrowed, places = [], [], [*self._own, *self._borrowed, *self._ignored]
        for file in (Path(name).resolve() for name in loaded):
            place = max(filter(file.is_relative_to, places), key=lambda each: len(each.parts), default=None)
            if place in self._own:
                own.append(str(self._own[place] / file.relative_to(place)))
            elif place in self._borrowed:
                borrowed.append(str(self._borrowed[place] / file.relative_to(place)))
        return own, borrowed

    def obstacle(self, borrowed: Sequence[str], has_failed: bool) -> str:
        """Why a kernel's outcome on this side says nothing of its commit, and the way out."""
        if not self.tree or not self.tree.commit:
            return ""
        commit = self.tree.commit[:10]
        foreign = [name for name in borrowed if not self._is_harmless(name)]
        suspects = [*foreign, *self._compiled * has_failed]
        if compiled := [name for name in suspects if name.endswith(_COMPILED) or ".so." in name]:
            return f"{commit} has no build of its own of {compiled[0]}. {_OWN_BUILD}"
        if self.tree.gaps and (foreign or has_failed):
            return f"{commit} is incomplete: {self.tree.gaps[0]}"
        if foreign:
            return f"{commit} has no {foreign[0]}, so today's ran on both sides. {_OWN_BUILD}"
        return ""

    def _is_harmless(self, name: str) -> bool:
        """A benchmark that is newer than the commit may bring helpers with it, in its own folder."""
        file = self._root / name
        is_helper = file.suffix == ".py" and any(file.parent == each.parent for each in self._stand_ins)
        return is_helper or bool(_VERSION_FILE.fullmatch(file.name))

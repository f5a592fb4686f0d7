"""A repository's files: as the working tree has them, or as a commit had them, in scratch space."""

import contextlib
import hashlib
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from pybench.suite import git

_SUBMODULE_MODE = "160000"
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\s+(?:ext-.*\s+)*oid sha256:([0-9a-f]{64})\s+size ")
_LONGEST_POINTER = 1024
# LFS's filter is off, since it may or may not be set up. A split index would be written into .git.
_EXPORT_SETTINGS = (
    *("-c", "filter.lfs.smudge=", "-c", "filter.lfs.process=", "-c", "filter.lfs.required=false"),
    *("-c", "core.splitIndex=false", "-c", "core.fsmonitor=false"),
)


@dataclass
class Tree:
    folder: Path
    commit: str | None = None
    """None for the working tree."""
    files: set[str] = field(default_factory=set)
    """Those that are its own, with those of its submodules. All paths are relative to `folder`."""
    lent: list[str] = field(default_factory=list)
    """What git does not track, such as downloaded data. A commit's tree links to the working tree's."""
    former_paths: dict[str, str] = field(default_factory=dict)
    """For each file that has been moved since the commit."""
    gaps: list[str] = field(default_factory=list)
    """What could not be written out, and the way to get it."""


def working_tree(root: Path) -> Tree:
    tracked = git.names("ls-files", "-z", "--recurse-submodules", folder=root)
    return Tree(root, files={name for name in tracked if (root / name).exists()})


def export_commit(commit: str, root: Path, folder: Path) -> Tree:
    tree = Tree(folder, commit)
    _export(commit, Path(git.ask("rev-parse", "--absolute-git-dir", folder=root)), root, Path(), tree)
    moves = git.names("diff", "-z", "--name-status", "-M", "--diff-filter=R", commit, "--", folder=root)
    tree.former_paths = dict(zip(moves[2::3], moves[1::3], strict=True))
    return tree


def link(original: Path, folder: Path, name: str) -> None:
    """Put a file that is not a tree's own into it, unless its folder would hide a module."""
    places = [folder / name, *(folder / parent for parent in Path(name).parents[:-1])]
    if not any(Path(f"{place}.py").exists() or place.is_symlink() for place in places):
        with contextlib.suppress(FileExistsError, NotADirectoryError):
            places[0].parent.mkdir(parents=True, exist_ok=True)
            places[0].symlink_to(original)


def _export(commit: str, repository: Path, root: Path, part: Path, tree: Tree) -> None:
    """`part` is the whole tree or a submodule. Unlike `git archive`, this honours no export-ignore."""
    folder = tree.folder / part
    folder.mkdir(parents=True, exist_ok=True)
    index = tree.folder.with_suffix(".index")
    variables = _within(repository, folder) | {"GIT_INDEX_FILE": str(index)}
    for command in (("read-tree", commit), ("checkout-index", "--all")):
        git.ask(*_EXPORT_SETTINGS, *command, folder=folder, variables=variables)
    index.unlink()
    for entry in git.names("ls-tree", "-z", "-r", "--long", commit, folder=folder, variables=variables):
        facts, _, name = entry.partition("\t")
        mode, _, digest, size = facts.split()
        if mode == _SUBMODULE_MODE:
            _export_submodule(digest, repository, root, part, name, tree)
            continue
        tree.files.add(str(part / name))
        if int(size) < _LONGEST_POINTER and _lfs_digest(folder / name):
            _fetch_lfs_data(repository, root, part, name, tree)
    if (root / part / ".git").exists():
        _lend_untracked(repository, root, part, tree)


def _within(repository: Path, checkout: Path) -> dict[str, str]:
    """In a git hook, these variables would otherwise name the outermost repository."""
    return {
        "GIT_DIR": str(repository),
        "GIT_WORK_TREE": str(checkout),
        "GIT_INDEX_FILE": str(repository / "index"),
    }


def _lend_untracked(repository: Path, root: Path, part: Path, tree: Tree) -> None:
    checkout = root / part
    variables = _within(repository, checkout)
    for name in git.names("ls-files", "-z", "--others", "--directory", folder=checkout, variables=variables):
        if Path(name).name != "__pycache__" and not (tree.folder / part / name).exists():
            link(checkout / name, tree.folder, str(part / name))
            tree.lent.append(str(part / name))


def _export_submodule(commit: str, parent: Path, root: Path, part: Path, name: str, tree: Tree) -> None:
    checkout = root / part / name
    # Its repository is where its checkout says; or, if it has been removed since, still in its parent's.
    places = [checkout / ".git"]
    with contextlib.suppress(git.GitFailed):
        listing = str(tree.folder / part / ".gitmodules")
        for entry in git.names("config", "-z", "--file", listing, "--get-regexp", r"^submodule\..*\.path$"):
            key, _, path = entry.partition("\n")
            places += [parent / "modules" / key[len("submodule.") : -len(".path")]] * (path == name)
    for place in places:
        try:
            repository = Path(git.ask("rev-parse", "--resolve-git-dir", str(place)))
            git.ask("cat-file", "-e", commit, variables=_within(repository, tree.folder))
        except git.GitFailed:
            continue
        return _export(commit, repository, root, part / name, tree)
    if not checkout.is_dir() or any(checkout.iterdir()):  # else the working tree does without it too
        tree.gaps.append(
            f"this clone lacks the commit {commit[:10]} of the submodule {part / name}. "
            "Get it with `git submodule update --init`, and `git fetch --unshallow` in there"
        )
    return None


def _fetch_lfs_data(repository: Path, root: Path, part: Path, name: str, tree: Tree) -> None:
    file, today = tree.folder / part / name, root / part / name
    digest, pointer = _lfs_digest(file), file.read_bytes()
    variables = _within(repository, tree.folder / part) | {"GIT_LFS_SKIP_SMUDGE": "0"}
    shared = repository / git.ask("rev-parse", "--git-common-dir", folder=repository, variables=variables)
    for copy in (shared / "lfs" / "objects" / digest[:2] / digest[2:4] / digest, today):
        if _digest_of(copy) == digest:
            shutil.copyfile(copy, file)
            return
    if _lfs_digest(today):
        return  # the working tree does without the data too
    try:
        with file.open("wb") as stream:
            git.ask("lfs", "smudge", "--", name, variables=variables, given=pointer, output=stream)
        cause = "" if _digest_of(file) == digest else "git-lfs skipped it"
    except git.GitFailed as error:
        cause = error.cause
    if cause:
        file.unlink()
        file.symlink_to("not-fetched")  # so that reading it fails, and a glob does not pass over it
        tree.gaps.append(f"{part / name} is in Git LFS, and not here ({cause}). Get it with `git lfs fetch`")


def _lfs_digest(file: Path) -> str:
    """That of the data for which `file` stands. Empty unless it is a pointer."""
    if file.is_symlink() or not file.is_file():
        return ""
    with file.open("rb") as stream:
        match = _LFS_POINTER.match(stream.read(_LONGEST_POINTER))
    return match[1].decode() if match else ""


def _digest_of(file: Path) -> str:
    if not file.is_file():
        return ""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()

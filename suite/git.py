"""What pybench asks of git. Nothing here changes the user's checkout, index or repository."""

import os
import subprocess
from pathlib import Path

from pybench.suite.errors import BadInput


def current_commit() -> str | None:
    """The checked-out commit, with `-dirty` where tracked files differ from it."""
    commit = _git("rev-parse", "--verify", "HEAD")
    return commit and commit + ("-dirty" if _git("status", "--porcelain", "--untracked-files=no") else "")


def repository_root() -> Path:
    if not (root := _git("rev-parse", "--show-toplevel")):
        raise BadInput(
            "--against needs git, and a repository here that git will open (try `git status`). "
            "Run it inside one, or use --baseline"
        )
    return Path(root).resolve()


def resolve_commit(ref: str) -> str:
    if not (commit := _git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")):
        raise BadInput(f"git knows no commit {ref!r}. Check its spelling; in a shallow clone, fetch it first")
    return commit


def export_commit(commit: str, root: Path, target: Path) -> None:
    """Write the commit's files under `target`. Unlike `git archive`, this honours no export-ignore."""
    target.mkdir()
    own_index = {"GIT_INDEX_FILE": str(target.with_suffix(".index"))}
    for command in (["read-tree", commit], ["checkout-index", "--all", f"--prefix={target}/"]):
        if _git("-C", str(root), *command, environment=own_index) is None:
            raise BadInput(f"git could not write out the commit {commit[:12]}. Is the clone complete?")


def _git(*arguments: str, environment: dict[str, str] | None = None) -> str | None:
    try:
        answer = subprocess.run(
            ["git", "--no-optional-locks", *arguments],
            capture_output=True,
            check=True,
            stdin=subprocess.DEVNULL,
            env=os.environ | (environment or {}),
        )
    except (OSError, ValueError, subprocess.CalledProcessError):
        return None
    return os.fsdecode(answer.stdout).rstrip("\n")

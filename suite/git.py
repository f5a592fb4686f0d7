"""What pybench asks of git. Nothing here changes the user's checkout, index or branches."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from pybench.suite.errors import BadInput
from pybench.suite.text import one_line


class GitFailed(BadInput):
    """`cause` is git's own message."""

    def __init__(self, command: str, cause: str) -> None:
        super().__init__(f"`git {command}` failed: {cause}")
        self.cause = cause


def current_commit() -> str | None:
    """The checked-out commit, with `-dirty` where tracked files differ from it."""
    try:
        commit = ask("rev-parse", "--verify", "HEAD")
        return commit + "-dirty" * bool(ask("status", "--porcelain", "--untracked-files=no"))
    except GitFailed:
        return None


def repository_root() -> Path:
    try:
        return Path(ask("rev-parse", "--show-toplevel")).resolve()
    except GitFailed as error:
        raise BadInput(
            f"this needs git, and a repository here that it will open ({error.cause}). "
            "Run it inside one, or use --baseline"
        ) from error


def resolve_commit(ref: str) -> str:
    try:
        return ask("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except GitFailed as error:
        raise BadInput(
            f"git knows no commit {ref!r} ({error.cause}). "
            "Check its spelling; in a shallow clone, fetch it first"
        ) from error


def subject_of(commit: str) -> str:
    return one_line(ask("show", "--no-patch", "--no-show-signature", "--format=%s", commit, "--"))


def parents_of(commit: str) -> list[str]:
    return ask("rev-parse", f"{commit}^@").split()


def fork_point(one: str, other: str) -> str:
    """Where two branches parted; or the first commit of `other`, if they never met."""
    try:
        return ask("merge-base", one, other)
    except GitFailed:
        return ask("rev-list", "--first-parent", "--max-parents=0", other, "--")


def line_between(first: str, last: str) -> list[str]:
    """The commits from `first` to `last`, along first parents where it can. Empty if there is no way."""
    rows = ask("rev-list", "--parents", "--ancestry-path", f"{first}..{last}", "--").splitlines()
    parents = {commit: others for commit, *others in map(str.split, rows)}
    line = [last]
    while line[-1] in parents:
        line.append(next(each for each in parents[line[-1]] if each == first or each in parents))
    return line[::-1] if line[-1] == first else []


def names(*arguments: str, folder: Path | None = None, variables: Mapping[str, str] = {}) -> list[str]:
    """The answer of a command that was given `-z`."""
    return ask(*arguments, folder=folder, variables=variables).split("\0")[:-1]


def ask(
    *arguments: str,
    folder: Path | None = None,
    variables: Mapping[str, str] = {},
    given: bytes = b"",
    output: IO[bytes] | int = subprocess.PIPE,
) -> str:
    """What git prints. Raises `GitFailed`."""
    command = next(word for word in arguments if word != "-c" and "=" not in word)
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", *arguments],
            cwd=folder,
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0", **variables},
            input=given,
            stdout=output,
            stderr=subprocess.PIPE,
            check=False,
        )
    except (OSError, ValueError) as error:
        raise GitFailed(command, f"git cannot be run: {error}") from error
    if done.returncode:
        cause = one_line(done.stderr.decode(errors="replace"))[:400].rstrip(".")
        raise GitFailed(command, cause or f"exit code {done.returncode}")
    return os.fsdecode(done.stdout or b"").rstrip("\n")

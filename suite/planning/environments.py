"""The Python environment in which workers run: this one, or the one that --python names."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlparse

import pybench
from pybench.runners.machine import source_digest, versions
from pybench.suite.errors import BadInput
from pybench.suite.text import one_line

_ANSWER_SECONDS = 120  # it imports NumPy, perhaps for the first time and from a network file system


@dataclass(frozen=True)
class Environment:
    versions: dict[str, str]
    """Those that a run records."""
    installed: dict[str, str]
    """Those of every package."""
    bundled: dict[str, str]
    """The file of each bundled kernel."""


def find_python(text: str, flag: str) -> str:
    """A program, or an environment's folder. Links stay: a virtual environment's Python is one."""
    path = os.path.expanduser(text)  # noqa: PTH111 - a Path would drop the ./ that keeps `which` off the PATH
    if not path or not (found := shutil.which(f"{path}/bin/python") or shutil.which(path)):
        raise BadInput(f"{flag}: there is no Python at {text!r}. Give one such as .venv/bin/python")
    examine(python := str(Path(found).absolute()))
    return python


def versions_in(python: str | None) -> dict[str, str]:
    return examine(python).versions if python else versions()


def differing(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    return [f"{name} {then} → {new[name]}" for name, then in old.items() if new.get(name, then) != then]


@cache
def examine(python: str | None) -> Environment:
    """Raises `BadInput` unless it has this very pybench: another might measure in another way."""
    python = python or sys.executable
    try:
        done = subprocess.run(
            [python, "-P", "-m", "pybench.runners.worker.software"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_ANSWER_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BadInput(f"{python} does not run ({error}). Give a Python such as .venv/bin/python") from error
    install = shlex.join([python, "-m", "pip", "install", _requirement()])
    replace = f"Replace it with: {install} --force-reinstall --no-deps"
    if "No module named pybench.runners.worker.software" in done.stderr:
        raise BadInput(f"{python} has an older pybench than this one. {replace}")
    try:
        facts = json.loads(done.stdout.splitlines()[-1])
        source, found = facts["source"], Environment(facts["versions"], facts["installed"], facts["bundled"])
    except (IndexError, ValueError, KeyError, TypeError) as error:
        cause = one_line(done.stderr.strip().rpartition("\n")[2])[-200:] or "it gave no answer"
        if "Unknown option: -P" in done.stderr:
            raise BadInput(f"{python} is too old. pybench needs Python 3.11 or later") from error
        raise BadInput(f"{python} has no working pybench ({cause}). Install it with: {install}") from error
    if source != source_digest():
        theirs, ours = (each["pybench-suite"] for each in (found.versions, versions()))
        difference = f"{theirs}, not {ours}" if theirs != ours else f"also {ours}, but with other source code"
        raise BadInput(f"{python} has another pybench than this one ({difference}). {replace}")
    return found


def _requirement() -> str:
    """What pip takes to install the pybench that is running."""
    if ((project := Path(pybench.__file__).parents[2]) / "src" / "pybench" / "cli.py").exists():
        return str(project)
    distribution = metadata.distribution("pybench-suite")
    origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        return f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    if origin.get("url", "").startswith("file:"):
        return unquote(urlparse(origin["url"]).path)
    return str(origin.get("url") or f"pybench-suite=={distribution.version}")

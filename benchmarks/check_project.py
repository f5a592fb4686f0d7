"""What check_reliability.py and check_bisect.py share: a repository of check_kernels.py, and a tally."""

import contextlib
import csv
import io
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from scipy.stats import binomtest

from pybench.cli import pybench

KERNELS = Path(__file__).with_name("check_kernels.py").read_text()


@contextlib.contextmanager
def repository() -> Iterator[None]:
    """A new one as the working folder."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        git("init")
        yield


def git(*arguments: str) -> str:
    who = ("-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "commit.gpgsign=false")
    return subprocess.run(
        ["git", *who, *arguments], capture_output=True, text=True, check=True
    ).stdout.strip()


def write_kernels(percent_slower: int = 0, ending: str = "") -> None:
    passes = 20 + percent_slower // 5
    Path("check_kernels.py").write_text(KERNELS.replace("PASSES = 20", f"PASSES = {passes}") + ending)


def commit() -> str:
    git("add", "check_kernels.py")
    git("commit", "--allow-empty", "-m", "Change")
    return git("rev-parse", "HEAD")


def command(*arguments: str) -> tuple[int, str]:
    """The exit code and the output. It runs here, to save its start-up; every worker is a new process."""
    with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.redirect_stderr(io.StringIO()):
        code = pybench.main(arguments, standalone_mode=False)
    return int(code or 0), output.getvalue()


def attempts(
    file: Path, count: int, seconds: float, attempt: Callable[[int], Mapping[str, object]]
) -> list[dict[str, str]]:
    """Goes on from where `file` ends, to `count` rows or for `seconds`. Nothing is ever tried twice."""

    def read() -> list[dict[str, str]]:
        return list(csv.DictReader(file.read_text().splitlines())) if file.exists() else []

    deadline = time.monotonic() + seconds
    for number in range(len(read()), count):
        if (start := time.monotonic()) > deadline:
            break
        row = {**attempt(number), "seconds": round(time.monotonic() - start, 1)}
        with file.open("a") as stream:
            csv.writer(stream, lineterminator="\n").writerows([row.keys()] * (not number) + [row.values()])
    return read()


def rate(hits: list[bool]) -> tuple[str, float]:
    """As text, with its exact 95% interval, and as a share."""
    if not hits:
        return "not tried", float("nan")
    interval = binomtest(sum(hits), len(hits)).proportion_ci()
    return f"{sum(hits)}/{len(hits)} ({interval.low:.1%} to {interval.high:.1%})", sum(hits) / len(hits)

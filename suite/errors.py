"""What stops a command, and the exit codes."""

import difflib
from collections.abc import Iterable
from enum import IntEnum

from pybench.runners.failures import Failure, Status


class Exit(IntEnum):
    OK = 0
    REGRESSION = 1
    BAD_INPUT = 2
    FAILED_CASE = 3
    NOTHING_TO_JUDGE = 4
    INTERNAL_FAULT = 70
    INTERRUPTED = 130


class BadInput(ValueError):
    """Bad usage or an unreadable file. The message names the cause and the next step."""


class Stopped(Exception):
    """The run cannot go on, as when the disk is full. What it had finished is saved."""


class JobFailed(Failure):
    """A worker's job ended without a result. That is a row of the run, and stops nothing."""

    def __init__(self, status: Status, message: str, log: str = "") -> None:
        super().__init__(message, log)
        self.status = status


def disk_full(detail: object) -> Stopped:
    return Stopped(f"there is no room to write ({detail}). Free some disk space")


def unknown(kind: str, name: str, known: Iterable[str], otherwise: str = "") -> BadInput:
    """An error that suggests the nearest known name, or lists them if there are few."""
    choices = list(dict.fromkeys(known))
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.5)
    advice = [f"Did you mean {by_lower_case[nearest[0]]}?"] if nearest else []
    if 0 < len(choices) <= 20:
        advice.append(f"Known: {', '.join(choices)}.")
    return BadInput(" ".join([f"unknown {kind} {name!r}.", *advice, otherwise]).strip())

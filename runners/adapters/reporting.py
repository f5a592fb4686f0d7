"""What the adapters tell the user about a build, and about a framework's error."""

import importlib
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pybench.runners.adapter import Build, Request
from pybench.runners.failures import Unavailable

WARNING = "warning: "
"""Starts a note that changes what the user should believe or do."""

TRY_REWRITES = "Leave out :unaided, and pybench may rewrite it"
"""The next step after a refusal by a framework alone."""


def describe_build(
    request: Request, notes: Iterable[str], rewritten: bool, specialised: bool = False
) -> Build:
    """`rewritten` is about the adapter's own translation. The passes before it count too."""
    notes = list(notes)
    return Build(
        notes=tuple(note for note in notes if not note.startswith(WARNING)),
        specialised=specialised,
        rewritten=not request.as_written and (rewritten or bool(request.program.notes)),
        warnings=tuple(note.removeprefix(WARNING) for note in notes if note.startswith(WARNING)),
    )


class StageClock:
    """Adds up the compile time of each stage. One that never runs stays unknown."""

    def __init__(self) -> None:
        self.seconds: dict[str, float | None] = dict.fromkeys(("trace", "lower", "optimise", "back end"))

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.seconds[stage] = (self.seconds[stage] or 0) + time.perf_counter() - start


def import_framework(module: str, requirement: str = "") -> Any:
    name = module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except Exception as error:
        fix = f"Run: pip install -U {requirement or name}"
        raise Unavailable(
            f"{name}: it cannot be imported ({first_line(error)}). {fix}", repr(error)
        ) from error


def first_line(error: BaseException) -> str:
    return next(iter(str(error).strip().splitlines()), type(error).__name__)[:200]

"""What the adapters tell the user about a build, and about a framework's error."""

from collections.abc import Iterable

from pybench.runners.adapter import Build, Request

WARNING = "warning: "
"""Starts a note that changes what the user should believe or do."""

TRY_REWRITES = "Leave out :unaided, and pybench rewrites the kernel"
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


def first_line(error: BaseException) -> str:
    return next(iter(str(error).strip().splitlines()), type(error).__name__)[:200]

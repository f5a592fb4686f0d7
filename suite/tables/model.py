"""The one table, for the terminal, the Python API, the report's page and Markdown."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Cell:
    text: str = ""
    number: float | None = None
    """What it sorts by, since "900 µs" is less than "1.10 ms"."""
    detail: str = ""
    """Said in smaller type."""
    kind: str = ""
    """How it is set: as a subject, framework, status or prose; a gap where a time would be; a row's best."""
    anchor: str = ""
    flags: tuple[str, ...] = ()

    def __str__(self) -> str:
        """For a medium that has only text."""
        asides = ", ".join(filter(None, (self.detail, "fastest" * (self.kind == "best"), *self.flags)))
        return f"{self.text} ({asides})" if asides else self.text


class Table:
    """Columns that are empty throughout are left out. `remarks` stand under the table."""

    def __init__(
        self,
        headings: Sequence[str],
        rows: Iterable[Sequence[Cell | str]],
        numeric: Container[str] = (),
        remarks: Sequence[str] = (),
    ) -> None:
        cells = [[Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
        shown = [index for index in range(len(headings)) if any(row[index].text for row in cells)]
        self.headings = [headings[index] for index in shown]
        self.rows = [[row[index] for index in shown] for row in cells]
        self.numeric = [
            heading in numeric or any(cell.number is not None or cell.kind == "gap" for cell in column)
            for heading, column in zip(self.headings, zip(*self.rows, strict=True), strict=True)
        ]
        self.remarks = remarks

    def __bool__(self) -> bool:
        return bool(self.rows)

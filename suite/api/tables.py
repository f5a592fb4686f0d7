"""One table as text, HTML and Markdown. In each, users' text stays text."""

import html
from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from pybench.suite import markdown
from pybench.suite.text import one_line


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[str]
    is_numeric: bool = False


class Table:
    """Columns that are empty throughout are left out. `remarks` stand under the table."""

    def __init__(self, columns: Sequence[Column], remarks: Sequence[str] = ()) -> None:
        self._columns = [column for column in columns if any(column.cells)]
        texts = ([column.heading, *column.cells] for column in self._columns)
        self._lines = [list(map(one_line, line)) for line in zip(*texts, strict=True)]
        self._remarks = list(map(one_line, remarks)) if self._lines else ["Nothing has been measured."]

    def as_text(self) -> str:
        widths = [max(map(cell_len, cells)) for cells in zip(*self._lines, strict=True)]

        def aligned(line: Sequence[str]) -> str:
            gaps = (" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
            cells = zip(self._columns, line, gaps, strict=True)
            return "  ".join(gap + cell if c.is_numeric else cell + gap for c, cell, gap in cells).rstrip()

        lines = [*self._lines[:1], ["-" * width for width in widths], *self._lines[1:]]
        return "\n\n".join(filter(None, ["\n".join(map(aligned, lines)), "\n".join(self._remarks)]))

    def as_html(self) -> str:
        def row(line: Sequence[str], tag: str) -> str:
            sides = ("right" if column.is_numeric else "left" for column in self._columns)
            cells = zip(sides, map(html.escape, line), strict=True)
            return f"<tr>{''.join(_CELL.format(tag, side, cell) for side, cell in cells)}</tr>"

        head = "".join(row(line, "th") for line in self._lines[:1])
        body = "".join(row(line, "td") for line in self._lines[1:])
        remarks = "".join(f"<div><small>{html.escape(remark)}</small></div>" for remark in self._remarks)
        table = f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
        return f'<div class="{_NO_FORMULAS}">{table}{remarks}</div>'

    def as_markdown(self) -> str:
        table = markdown.table(self._lines[0], self._lines[1:]) if self._lines else ""
        return "\n\n".join(filter(None, [table, *map(markdown.escape, self._remarks)])) + "\n"


_CELL = '<{0} style="text-align: {1}">{2}</{0}>'
_NO_FORMULAS = "tex2jax_ignore mathjax_ignore"  # or Jupyter would typeset what lies between two `$`

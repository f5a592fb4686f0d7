"""A table as text, HTML and Markdown. In each, users' text stays text."""

import html
import re
from collections.abc import Sequence

from rich.cells import cell_len

from pybench.suite.tables.model import Table
from pybench.suite.text import one_line

_NO_FORMULAS = "tex2jax_ignore mathjax_ignore"  # or Jupyter would typeset what lies between two `$`


def as_text(table: Table) -> str:
    lines = _lines(table)
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def aligned(line: Sequence[str]) -> str:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        cells = zip(table.numeric, line, gaps, strict=True)
        return "  ".join(gap + cell if is_numeric else cell + gap for is_numeric, cell, gap in cells).rstrip()

    grid = "\n".join(map(aligned, [*lines[:1], ["-" * width for width in widths], *lines[1:]]))
    return "\n\n".join(filter(None, [grid, "\n".join(map(one_line, table.remarks))]))


def as_html(table: Table) -> str:
    def row(line: Sequence[str], tag: str) -> str:
        sides = ("right" if is_numeric else "left" for is_numeric in table.numeric)
        cells = zip(sides, map(html.escape, line), strict=True)
        return "<tr>" + "".join(f'<{tag} style="text-align: {s}">{c}</{tag}>' for s, c in cells) + "</tr>"

    lines = _lines(table)
    head, body = (
        "".join(row(line, "th") for line in lines[:1]),
        "".join(row(line, "td") for line in lines[1:]),
    )
    remarks = "".join(f"<div><small>{html.escape(one_line(each))}</small></div>" for each in table.remarks)
    grid = f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
    return f'<div class="{_NO_FORMULAS}">{grid}{remarks}</div>'


def as_markdown(table: Table) -> str:
    lines = [list(map(escape_markdown, line)) for line in _lines(table)]
    ruled = [lines[0], ["---"] * len(table.headings), *lines[1:]] if lines else []
    grid = "\n".join(f"| {' | '.join(cells)} |" for cells in ruled)
    return "\n\n".join(filter(None, [grid, *map(escape_markdown, table.remarks)]))


def escape_markdown(text: str) -> str:
    """No markup, HTML, link, formula or @mention survives. An underscore within a word is harmless."""
    entities = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8203;"}
    special = r"[\\`*\[\]|~$#&<>@]|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(special, lambda match: entities.get(match[0], f"\\{match[0]}"), one_line(text))


def _lines(table: Table) -> list[list[str]]:
    lines = [table.headings, *([str(cell) for cell in row] for row in table.rows)]
    return [list(map(one_line, line)) for line in lines] if table else []

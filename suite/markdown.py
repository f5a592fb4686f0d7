"""Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from pybench.suite.text import one_line


def escape(text: str) -> str:
    """No markup, HTML, link, formula or @mention survives. An underscore within a word is harmless."""
    entities = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8203;"}
    special = r"[\\`*\[\]|~$#&<>@]|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(special, lambda match: entities.get(match[0], f"\\{match[0]}"), one_line(text))


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [list(map(escape, headings)), ["---"] * len(headings), *(list(map(escape, row)) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)

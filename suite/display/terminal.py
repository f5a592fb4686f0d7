"""Prints text and tables. Everything goes through here, so that users' text is never read as markup."""

import sys
from collections.abc import Container, Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pybench.suite.text import printable

_UNWRAPPED_WIDTH = 250
_STYLES = {
    "ok": "green",
    "faster": "green",
    **dict.fromkeys(("wrong", "error", "timeout", "failed", "slower", "missing"), "bold red"),
    **dict.fromkeys(("unsupported", "unavailable", "inconclusive", "not comparable"), "yellow"),
}


def console(stderr: bool = False) -> Console:
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    width = None if is_terminal else _UNWRAPPED_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def say(text: str = "", style: str = "", stderr: bool = False) -> None:
    console(stderr).print(Text(printable(text), style), soft_wrap=True)


def say_verbatim(text: str) -> None:
    """For code, which may be megabytes long, and whose tabs must stay."""
    print(printable(text))


def status_style(word: str) -> str:
    return _STYLES.get(word, "")


def show_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], numeric: Container[str] = (), title: str = ""
) -> None:
    """Columns that are empty throughout are left out."""
    cells = list(rows)
    shown = [index for index in range(len(headings)) if any(row[index] for row in cells)]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index in shown:
        is_number = headings[index] in numeric
        table.add_column(headings[index], justify="right" if is_number else "left", overflow="fold")
    for row in cells:
        table.add_row(*(Text(printable(row[index]), status_style(row[index])) for index in shown))
    if title:
        say(title, "bold")
    console().print(table)

"""Prints text and tables. Everything goes through here, so that users' text is never read as markup."""

import sys

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from pybench.suite.tables.model import Table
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


def show_table(table: Table, title: str = "", stderr: bool = False) -> None:
    grid = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading, is_numeric in zip(table.headings, table.numeric, strict=True):
        grid.add_column(heading, justify="right" if is_numeric else "left", overflow="fold")
    for row in table.rows:
        grid.add_row(*(Text(printable(str(cell)), status_style(cell.text)) for cell in row))
    if title:
        say(title, "bold", stderr)
    console(stderr).print(grid)

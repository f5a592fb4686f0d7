"""Turns the bytes of a user's file into text."""

import logging
import re
from pathlib import Path

_CODING_LINE = re.compile(rb"(?:[ \t\f]*(?:#.*)?\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)")


def decode_text(data: bytes, *declared: str) -> str:
    """UTF-8, UTF-16 with a byte-order mark, or Windows-1252. Line ends become Python's own."""
    from bs4.dammit import UnicodeDammit  # slow to import, and most of a run's workers have no need of it

    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of every empty file
    text = UnicodeDammit(data, user_encodings=[*declared, "utf-8", "windows-1252"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def read_source(path: str | Path) -> str:
    """A Python file may declare its encoding in one of its first two lines."""
    data = Path(path).read_bytes()
    return decode_text(data, *map(bytes.decode, line.groups() if (line := _CODING_LINE.match(data)) else ()))

"""Reads a CSV file as people save it: through a spreadsheet, in any locale, with titles and spare rows."""

import contextlib
import csv
import io
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TextIO

from pybench.runners.worker.decoding import decode_text
from pybench.suite.errors import BadInput
from pybench.suite.limits import MAX_RESULTS_FILE_BYTES
from pybench.suite.store.format import CASE_COLUMNS, from_cell
from pybench.suite.text import format_bytes

_HEADER_WITHIN_LINES = 50
_DECIMAL_MARK_WITHIN_LINES = 500
_LONGEST_LINE = 1 << 20
_TRUE = ("true", "yes", "y", "1", "wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar")
_FALSE = ("false", "no", "n", "0", "", "falsch", "faux", "falso", "onwaar")
_NO_NUMBER = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")
_TOTALS = ("total", "totals", "grand total", "sum", "average", "mean", "summe", "gesamt", "somme", "totale")
_WORD = re.compile(r"[^\W\d_]{2}")
_AS_WRITTEN = re.compile(r"[0-9]{1,20}(\.[0-9]+)?(e-[0-9]+)?")
_CLEAR_DECIMAL = re.compile(r"0[.,][0-9]+|[0-9]+[.,](?:[0-9]{1,2}|[0-9]{4,}|[0-9]+[eE][-+]?[0-9]+)")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([.,' \xa0\u202f])[0-9]{3}(\1[0-9]{3})*((?!\1)[.,][0-9]+)?")


class Table:
    """Iterating moves through the rows; the other methods read the current row's cells by column name.

    Only the current row is held as cells. The last of `required` is the time.
    """

    def __init__(self, file: Path, required: Sequence[str], drop_unfinished_row: bool = False) -> None:
        self.file, self._required, self._drops_unfinished_row = file, required, drop_unfinished_row
        self._row: list[str] = []
        self._line, self._is_last_line, self._is_torn = 0, False, False

    def __iter__(self) -> Iterator["Table"]:
        try:
            with _opened(self.file) as stream:
                delimiter = self._read_head(stream)
                yield from self._rows(
                    csv.reader(self._lines(stream), delimiter=delimiter, skipinitialspace=True)
                )
        except csv.Error as error:
            raise self.problem(f"it cannot be read as CSV ({error})") from error
        except OSError as error:
            raise BadInput(f"cannot read {self.file}: {error.strerror}. Restore it, or run again") from error

    def cells(self, columns: Sequence[str]) -> tuple[str, ...]:
        """Unparsed, and so quick: a key for recognising a case that was met before."""
        return tuple([self._row[self._columns[name]] for name in columns])

    def text(self, column: str) -> str:
        index = self._columns.get(column)
        return "" if index is None else from_cell(self._row[index].strip())

    def number(self, column: str) -> float | None:
        written = self.text(column)
        if self._decimal_marks.get(column) == "." and _AS_WRITTEN.fullmatch(written):
            return float(written)
        if written.lower() in _NO_NUMBER:
            return None
        plain = self._plain(written.removeprefix("'"), column)
        try:
            value = float(plain)
        except ValueError:
            value = math.nan
        if not 0 <= value < math.inf:
            raise self.problem(f"{column} is {written!r}, not a plain number of 0 or more")
        return value

    def whole_number(self, column: str) -> int | None:
        # A count has no decimals, so 61.248 can mean only one thing. 61.000 can mean two.
        if re.fullmatch(r"[1-9][0-9]{0,2}[.,](?!000)[0-9]{3}", written := self.text(column)):
            return int(written[:-4] + written[-3:])
        value = self.number(column)
        if value is not None and not value.is_integer():
            raise self.problem(f"{column} is {written!r}, not a whole number")
        return None if value is None else int(value)

    def flag(self, column: str) -> bool:
        if (word := self.text(column).lower()) not in _TRUE + _FALSE:
            raise self.problem(f"{column} is {self.text(column)!r}, not true or false")
        return word in _TRUE

    def problem(self, cause: str) -> BadInput:
        return BadInput(f"{self.file}, line {self._line}: {cause}. Correct it, or restore the original file")

    def _plain(self, written: str, column: str) -> str:
        """`written` with a decimal point and without separators of thousands."""
        grouped = _GROUPED.fullmatch(written)
        if not grouped:
            return written.replace(",", ".")
        if grouped[2] or grouped[3] or grouped[1] not in ".,":
            return written.replace(grouped[1], "").replace(",", ".")
        if (mark := self._decimal_marks[column]) is None:
            raise self.problem(f"{column} is {written!r}, which is ambiguous: a decimal mark, or thousands")
        return written.replace(grouped[1], "." if grouped[1] == mark else "")

    def _read_head(self, stream: TextIO) -> str:
        """Learn the columns and decimal marks, and stop under the header. Returns the delimiter."""
        lines = iter(partial(stream.readline, _LONGEST_LINE), "")
        self._line, delimiter, self._header = self._find_header(lines)
        self._columns = {name: index for index, name in enumerate(self._header) if name}
        self._width = max(self._columns.values()) + 1
        if twice := [name for name in self._required if self._header.count(name) > 1]:
            raise BadInput(f"{self.file} has two columns named {twice[0]}. Remove or rename one")
        start = stream.tell()
        rows = csv.reader(
            itertools.islice(lines, _DECIMAL_MARK_WITHIN_LINES), delimiter=delimiter, skipinitialspace=True
        )
        self._decimal_marks = _decimal_marks(self._header, rows, delimiter)
        stream.seek(start)
        return delimiter

    def _find_header(self, lines: Iterator[str]) -> tuple[int, str, list[str]]:
        required, best = set(self._required), list[str]()
        for number, line in enumerate(itertools.islice(lines, _HEADER_WITHIN_LINES), 1):
            for delimiter in ",;\t|":
                cells = next(csv.reader([line[:20_000]], delimiter=delimiter, skipinitialspace=True), [])
                header = [_column_name(cell) for cell in cells]
                if required <= set(header):
                    return number, delimiter, header
                best = max(best, header, key=lambda names: len(required & set(names)))
        if len(required & set(best)) < 2:
            raise BadInput(
                f"{self.file} is empty, cut off, or not a pybench results file: it has no header row. "
                "Restore it, or give a run's folder"
            )
        missing = ", ".join(name for name in self._required if name not in best)
        raise BadInput(f"{self.file} lacks the column(s) {missing}, or is cut off. Restore the original file")

    def _lines(self, stream: TextIO) -> Iterator[str]:
        following = stream.readline(_LONGEST_LINE)
        while line := following:
            following = stream.readline(_LONGEST_LINE)
            self._line += 1
            self._is_last_line, self._is_torn = not following, line[-1] != "\n"
            if self._is_torn and following:
                raise self.problem(f"the line is longer than {_LONGEST_LINE:,} characters")
            if not (self._is_torn and self._drops_unfinished_row):
                yield line

    def _rows(self, rows: Iterator[list[str]]) -> Iterator["Table"]:
        kernel, framework = self._columns["kernel"], self._columns["framework"]
        for self._row in rows:
            if len(self._row) != self._width:
                if self._is_remark():
                    continue
                self._check_width()
            name = self._row[kernel].strip()
            if name.lower() == "kernel" and [_column_name(cell) for cell in self._row] == self._header:
                continue
            if (name and self._row[framework].strip()) or not self._is_remark():
                yield self

    def _is_remark(self) -> bool:
        """A blank row, a line of words, or totals. The last bytes of a cut-off file are none of these."""
        filled = [cell for cell in self._row if cell.strip(" \t\xa0\x1a")]
        words = [cell.strip(" :").lower() for cell in filled if _WORD.search(cell)]
        is_total = len(words) == 1 and words[0] in _TOTALS
        if len(filled) == 1:
            return " " in filled[0].strip() or not (self._is_torn and len(self._row) < self._width)
        return not filled or is_total

    def _check_width(self) -> None:
        count = len(self._row)
        if any(cell.strip() for cell in self._row[len(self._header) :]):
            raise self.problem(
                f"it has {count} fields and the header has {len(self._header)}; "
                "a decimal comma or a text with a comma may have lost its quotes"
            )
        # An editor may have ended the torn line, and 1.3e-06 cut short is 1.3.
        ends_in_time = self._is_last_line and count - 1 == self._columns[self._required[-1]]
        if count < self._width and (self._is_torn or ends_in_time):
            raise self.problem(f"the file is cut off after {count} of {self._width} fields")
        self._row += [""] * (self._width - count)  # some programs drop empty trailing cells


def _opened(file: Path) -> TextIO:
    if (size := file.stat().st_size) > MAX_RESULTS_FILE_BYTES:
        limit = format_bytes(MAX_RESULTS_FILE_BYTES)
        raise BadInput(
            f"{file} is {format_bytes(size)}, over the limit of {limit} for a results file. Split the run up"
        )
    if (data := file.read_bytes()).startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise BadInput(f"{file} is a workbook, not text. Save it as CSV")
    # A StringIO would hold four bytes for each character.
    return io.TextIOWrapper(io.BytesIO(decode_text(data).encode()), "utf-8")


def _decimal_marks(header: list[str], rows: Iterator[list[str]], delimiter: str) -> dict[str, str | None]:
    """Each column's, from its cells that can be read in only one way, such as 0,25; or else the file's."""
    seen: dict[str, set[str]] = {name: set() for name in header}
    with contextlib.suppress(csv.Error):  # reported with its line when the rows are read
        for row in rows:
            for name, cell in zip(header, row, strict=False):
                if name not in CASE_COLUMNS and _CLEAR_DECIMAL.fullmatch(cell.strip()):
                    seen[name].add("," if "," in cell else ".")
    anywhere = set().union(*seen.values()) or ({"."} if delimiter == "," else set())
    candidates = {name: own or anywhere for name, own in seen.items()}
    return {name: min(marks) if len(marks) == 1 else None for name, marks in candidates.items()}


def _column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip(" \xa0\ufeff\t").lower())

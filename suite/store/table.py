"""Reads a CSV file as people save it: through a spreadsheet, in any locale, with titles and spare rows."""

import csv
import io
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pybench.runners.user_imports import decode_text
from pybench.suite.errors import BadInput
from pybench.suite.limits import MAX_RESULTS_FILE_BYTES
from pybench.suite.store.format import from_cell
from pybench.suite.text import format_bytes

_HEADER_WITHIN_LINES = 50
_TRUE = ("true", "yes", "y", "1", "wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar")
_FALSE = ("false", "no", "n", "0", "", "falsch", "faux", "falso", "onwaar")
_NO_NUMBER = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([.,' \xa0\u202f])[0-9]{3}(\1[0-9]{3})*((?!\1)[.,][0-9]+)?")


class Table:
    """Iterating moves through the rows; the other methods read the current row's cells by column name."""

    def __init__(self, file: Path, required: Sequence[str], drop_unfinished_row: bool = False) -> None:
        self.file = file
        text = _read(file)
        if drop_unfinished_row:
            text = text[: text.rfind("\n") + 1]
        self._lines = io.StringIO(text, newline=None)
        self._header_line, self._delimiter, header = self._find_header(required)
        self._columns = {name: index for index, name in enumerate(header) if name}
        self._width = max(self._columns.values()) + 1
        self._header = header
        self._ends_cleanly = text.endswith(("\n", "\r"))
        self._decimal_mark = _decimal_mark(text, self._delimiter)
        self._row: list[str] = []
        self._line = 0
        if twice := [name for name in required if header.count(name) > 1]:
            raise BadInput(f"{file} has two columns named {twice[0]}. Remove or rename one")

    def __iter__(self) -> Iterator["Table"]:
        reader = csv.reader(self._lines, delimiter=self._delimiter, skipinitialspace=True)
        first = self._columns["kernel"]
        try:
            for self._row in reader:
                self._line = self._header_line + reader.line_num
                if len(self._row) < self._width or any(self._row[self._width :]):
                    if self._is_remark():
                        continue
                    self._check_width()
                kernel = self._row[first].strip()
                if kernel.lower() == "kernel" and [_column_name(c) for c in self._row] == self._header:
                    continue
                if (kernel and self.text("framework")) or not self._is_remark():
                    yield self
        except csv.Error as error:
            raise self.problem(f"it cannot be read as CSV ({error})") from error

    def cells(self, columns: Sequence[str]) -> tuple[str, ...]:
        """Unparsed, and so quick: a key for recognising a case that was met before."""
        return tuple([self._row[self._columns[name]] for name in columns])

    def text(self, column: str) -> str:
        index = self._columns.get(column)
        return "" if index is None else from_cell(self._row[index].strip())

    def number(self, column: str) -> float | None:
        written = self.text(column)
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
        value = self.number(column)
        if value is not None and not value.is_integer():
            raise self.problem(f"{column} is {self.text(column)!r}, not a whole number")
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
        if self._decimal_mark is None:
            raise self.problem(f"{column} is {written!r}, which is ambiguous: a decimal mark, or thousands")
        return written.replace(grouped[1], "." if grouped[1] == self._decimal_mark else "")

    def _is_remark(self) -> bool:
        """A blank row, or a line of words under the table. The last bytes of a cut-off file are neither."""
        filled = [cell for cell in self._row if cell.strip(" \xa0\x1a")]
        is_torn = len(self._row) < self._width and not self._ends_cleanly and self._is_last_line()
        return not filled or (len(filled) == 1 and not is_torn)

    def _is_last_line(self) -> bool:
        position = self._lines.tell()
        is_last = not self._lines.read(1)
        self._lines.seek(position)
        return is_last

    def _check_width(self) -> None:
        if len(self._row) > self._width:
            if any(cell.strip() for cell in self._row[len(self._header) :]):
                raise self.problem(
                    f"it has {len(self._row)} fields and the header has {len(self._header)}; "
                    "a decimal comma or a text with a comma may have lost its quotes"
                )
        elif not self._ends_cleanly and self._is_last_line():
            raise self.problem(f"the file is cut off after {len(self._row)} of {self._width} fields")
        else:
            self._row += [""] * (self._width - len(self._row))  # some programs drop empty trailing cells

    def _find_header(self, required: Sequence[str]) -> tuple[int, str, list[str]]:
        best: list[str] = []
        for number, line in enumerate(itertools.islice(self._lines, _HEADER_WITHIN_LINES), 1):
            for delimiter in ",;\t|":
                cells = next(csv.reader([line[:20_000]], delimiter=delimiter, skipinitialspace=True), [])
                header = [_column_name(cell) for cell in cells]
                if set(required) <= set(header):
                    return number, delimiter, header
                best = max(best, header, key=lambda names: len(set(required) & set(names)))
        missing = ", ".join(name for name in required if name not in best)
        if len(set(required) & set(best)) < 2:
            raise BadInput(
                f"{self.file} is empty, cut off, or not a pybench results file: it has no header row"
            )
        raise BadInput(f"{self.file} lacks the column(s) {missing}, or is cut off. Restore the original file")


def _read(file: Path) -> str:
    try:
        if (size := file.stat().st_size) > MAX_RESULTS_FILE_BYTES:
            limit = format_bytes(MAX_RESULTS_FILE_BYTES)
            raise BadInput(f"{file} is {format_bytes(size)}, over the limit of {limit} for a results file")
        data = file.read_bytes()
    except OSError as error:
        raise BadInput(f"cannot read {file}: {error.strerror}") from error
    if data.startswith(b"PK\x03\x04"):
        raise BadInput(f"{file} is a workbook, not text. Save it as CSV")
    return decode_text(data)


def _column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip(" \xa0\ufeff\t").lower())


def _decimal_mark(text: str, delimiter: str) -> str | None:
    """The file's own decimal mark, from cells that can be read in only one way, such as 0,25."""
    plain = r"0[.,][0-9]+|[0-9]+[.,](?:[0-9]{1,2}|[0-9]{4,})|[0-9]+[.,][0-9]+[eE][-+]?[0-9]+"
    rows = csv.reader(text[:100_000].splitlines(), delimiter=delimiter, skipinitialspace=True)
    marks = {"," if "," in cell else "." for row in rows for cell in row if re.fullmatch(plain, cell.strip())}
    return marks.pop() if len(marks) == 1 else "." if not marks and delimiter == "," else None

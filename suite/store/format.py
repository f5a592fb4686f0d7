"""The stored format: its version, its files and their columns."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

# 1: summary.csv, samples.csv and run.json.
# A new column needs no new version. A change of meaning does, with a migration in reader.py and a stored
# run of the old version under tests/fixtures/.
FORMAT_VERSION = 1

SUMMARY, SAMPLES, INFO = "summary.csv", "samples.csv", "run.json"
LOG_MARK = ". Log: "
"""In a message, what stands before the path of the case's log, which is relative to the run."""

CASE_COLUMNS = ("kernel", "framework", "size", "params", "dtype", "threads", "device", "machine")
MEASUREMENT_COLUMNS: dict[str, type] = {
    "status": str,
    "message": str,
    "median_s": float,
    "compile_s": float,
    "cached": bool,
    "first_call_s": float,
    "notes": str,
    "min_s": float,
    "q1_s": float,
    "q3_s": float,
    "cpu_over_wall": float,
    "page_faults": float,
    "peak_memory_bytes": int,
    "data_bytes": int,
    "dispatch_s": float,
    "transfer_s": float,
    "break_even_calls": int,
    "inputs": str,
    "build": str,
    "rewritten": bool,
    "untimed_s": float,
    "plain_process_s": float,
    "same_as": str,
}
SUMMARY_COLUMNS = (*CASE_COLUMNS, *MEASUREMENT_COLUMNS)
SAMPLE_COLUMNS = (*CASE_COLUMNS, "process", "seconds", "probe_s", "contention", "calls_per_sample")

_LONGEST_TEXT = 32_000  # a spreadsheet's cell holds 32,767 characters
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def with_log_path(message: str, run_folder: Path) -> str:
    return message.replace(f"{LOG_MARK}logs/", f"{LOG_MARK}{run_folder}/logs/")


def csv_bytes(*tables: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(to_cell, row) for table in tables for row in table)
    return text.getvalue().encode(errors="backslashreplace")


def to_cell(value: object) -> str:
    """A spreadsheet would run text that starts like a formula, so that gets an apostrophe in front."""
    if isinstance(value, str):
        # The csv module of Python 3.11 leaves a lone carriage return unquoted, which would split the row.
        text = value[:_LONGEST_TEXT].replace("\r\n", "\n").replace("\r", "\n")
        return f"'{text}" if _FORMULA.match(text) else text
    if isinstance(value, float):
        return f"{value:.6g}"
    return "" if value is None else str(value).lower()


def from_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text

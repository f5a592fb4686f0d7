"""Loads stored runs. Reading runs no code and unpickles nothing."""

import json
import os
import unicodedata
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from pybench.runners.failures import Status
from pybench.runners.worker.decoding import decode_text
from pybench.suite.errors import BadInput
from pybench.suite.limits import MAX_CASES, MAX_RESULTS_FILE_BYTES
from pybench.suite.records import Case, Measurement, Process, Run, RunInfo
from pybench.suite.store.format import (
    CASE_COLUMNS,
    FORMAT_VERSION,
    INFO,
    MEASUREMENT_COLUMNS,
    SAMPLES,
    SUMMARY,
)
from pybench.suite.store.table import Table
from pybench.suite.text import one_line

BASELINES = "baselines"

_LIST_FLAGS = {"kernels": str, "frameworks": str, "sizes": str, "sweeps": str, "threads": int}
_SINGLE_FLAGS: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("dtype", "device", "shard", "allocator"), str),
    **dict.fromkeys(("memory_limit", "seed", "quick", "no_cache"), int),
    "timeout": (int, float),
}


def load_runs(paths: Iterable[Path], prefer_plain_runs: bool = False) -> list[Run]:
    """Every run at or under `paths`, oldest first.

    With `prefer_plain_runs`, a results folder's baselines count only if it holds no other run.
    """
    found: dict[Path, Path] = {}
    for path in paths:
        try:
            places = list(_places(path))
        except OSError as error:
            cause = "does not exist" if isinstance(error, FileNotFoundError) else f"cannot be read ({error})"
            raise BadInput(
                f"{path} {cause}. Give a run's folder, or a folder of runs such as results/"
            ) from error
        plain = [place for place in places if BASELINES not in place.relative_to(path).parts[:-1]]
        if not places:
            raise BadInput(f"{path} holds no run (no {SUMMARY}). Make one with `pybench run`")
        found |= {place.resolve(): place for place in (plain if prefer_plain_runs and plain else places)}
    return sorted(map(load_run, found.values()), key=lambda run: (run.info.started, run.folder.name))


def load_run(path: Path) -> Run:
    """`path` is a run's folder, one of its files, or a summary that was saved somewhere on its own."""
    try:
        return _load_run(path)
    except BadInput as error:
        folder = path.parent if path.is_file() else path
        for file in (path, folder / INFO, folder / SUMMARY, folder / SAMPLES):
            if _has_merge_conflict(file):
                raise BadInput(
                    f"{file} holds the markers of a merge conflict. Two sets of times cannot be joined by "
                    f"hand: take one side's whole folder, as with `git checkout main -- {folder}`"
                ) from error
        raise


def _has_merge_conflict(file: Path) -> bool:
    if not os.access(file, os.R_OK) or not file.is_file() or file.stat().st_size > MAX_RESULTS_FILE_BYTES:
        return False
    with file.open("rb") as stream:
        return any(line.startswith((b"<<<<<<< ", b">>>>>>> ")) for line in stream)


def _load_run(path: Path) -> Run:
    if path.is_file() and path.name not in (SUMMARY, SAMPLES, INFO):
        return Run(path.parent, RunInfo(), tuple(_read_summary(path, False).values()))
    folder = path.parent if path.is_file() else path
    info, counts = _read_info(folder / INFO) if (folder / INFO).exists() else (RunInfo(), {})
    # A killed run may have been appending a case. What run.json has not counted yet may be torn.
    is_live = not info.finished
    measurements = _read_summary(folder / SUMMARY, is_live, counts.get(SUMMARY))
    if (folder / SAMPLES).exists() or counts.get(SAMPLES):
        for case, processes in _read_samples(folder / SAMPLES, is_live, counts.get(SAMPLES)).items():
            if case in measurements and measurements[case].ok:
                measurements[case] = replace(measurements[case], processes=processes)
            elif case not in measurements and not is_live and counts:
                raise BadInput(
                    f"{folder / SAMPLES} has samples of {one_line(f'{case}({case.params})')}, "
                    f"which {SUMMARY} lacks. One of the two was edited; restore the originals"
                )
    return Run(folder, info, tuple(measurements.values()))


def _places(path: Path, depth: int = 4) -> Iterator[Path]:
    if path.is_file() or (path / SUMMARY).exists() or (path / INFO).exists():
        yield path
    elif depth:
        for child in sorted(path.iterdir()):
            if child.is_dir() and not child.name.startswith("."):
                yield from _places(child, depth - 1)


def _read_info(file: Path) -> tuple[RunInfo, dict[str, int]]:
    try:
        if file.stat().st_size > MAX_RESULTS_FILE_BYTES:
            raise BadInput("it is over the size limit for a results file")
        record = json.loads(decode_text(file.read_bytes()))
        version = record["format_version"]
        is_newer = version > FORMAT_VERSION
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise BadInput(f"{file} is cut off or damaged ({error}). Restore it, or run again") from error
    if is_newer:
        raise BadInput(
            f"{file} has format version {version}, which is newer than this pybench reads "
            f"(up to {FORMAT_VERSION}). Upgrade pybench"
        )
    known = {field.name: record[field.name] for field in fields(RunInfo) if field.name in record}
    shapes: dict[str, Any] = vars(RunInfo(commit="")) | {"rows": {}}
    inner = {
        "machines": dict,
        "kernels": dict,
        "versions": str,
        "variants": str,
        "open_groups": str,
        "rows": int,
    }
    for name, value in record.items():
        fits = (
            name not in shapes or isinstance(value, type(shapes[name])) or (name, value) == ("commit", None)
        )
        if not fits or (name in inner and not all(isinstance(item, inner[name]) for item in value.values())):
            raise BadInput(f"{file} is damaged: {name} is not what pybench wrote. Restore it, or run again")
    if odd := [name for name, value in record.get("flags", {}).items() if not _is_flag(name, value)]:
        raise BadInput(
            f"{file} is damaged: flags.{odd[0]} is not what pybench wrote. Restore it, or run again"
        )
    return RunInfo(**known), record.get("rows", {})


def _is_flag(name: str, value: object) -> bool:
    """Whether `value` can be given to a run again. A flag that this pybench does not know is ignored."""
    if name in _LIST_FLAGS:
        return isinstance(value, list) and all(isinstance(item, _LIST_FLAGS[name]) for item in value)
    return value is None or isinstance(value, _SINGLE_FLAGS.get(name, object))


def _read_summary(file: Path, is_live: bool, expected: int | None = None) -> dict[Case, Measurement]:
    measurements: dict[Case, Measurement] = {}
    for row in Table(file, (*CASE_COLUMNS, "status", "median_s"), is_live):
        measurement = _measurement(row)
        if measurement.case.identity in measurements:
            raise row.problem(f"{measurement.case} appears twice")
        if len(measurements) == MAX_CASES:
            raise BadInput(f"{file} holds more than {MAX_CASES:,} cases, the limit for one run")
        measurements[measurement.case.identity] = measurement
    _check_count(file, len(measurements), expected, is_live)
    return measurements


def _measurement(row: Table) -> Measurement:
    readers = {str: row.text, float: row.number, int: row.whole_number, bool: row.flag}
    values: dict[str, Any] = {name: readers[kind](name) for name, kind in MEASUREMENT_COLUMNS.items()}
    try:
        status = Status(values.pop("status").lower())
    except ValueError:
        raise row.problem(f"the status {row.text('status')!r} is none of {', '.join(Status)}") from None
    if status is not Status.OK:
        values = {name: value for name, value in values.items() if isinstance(value, str)}
    elif not values["median_s"]:
        raise row.problem("an ok row has no median_s above 0; a spreadsheet may have rounded it away")
    return Measurement(_case(row), status, **values)


def _case(row: Table) -> Case:
    kernel, framework, size, params, dtype, _, device, machine = map(row.text, CASE_COLUMNS)
    threads = row.whole_number("threads")
    if not kernel or not framework or not threads:
        raise row.problem("the kernel, the framework or the threads are missing")
    # Python spells a function's name with composed accents, and some editors save them decomposed.
    file, colon, function = kernel.rpartition(":")
    kernel = file + colon + unicodedata.normalize("NFC", function)
    return Case(
        kernel, framework.lower(), size, params, dtype.lower(), threads, device.lower(), machine.lower()
    )


def _read_samples(file: Path, is_live: bool, expected: int | None) -> dict[Case, tuple[Process, ...]]:
    samples: dict[Case, dict[int | None, Process]] = {}
    seen: dict[tuple[str, ...], array[float]] = {}
    columns, count = (*CASE_COLUMNS, "process"), 0
    for row in Table(file, (*columns, "seconds"), is_live):
        if (key := row.cells(columns)) not in seen:
            calls = row.whole_number("calls_per_sample") or 1
            fresh = Process(array("d"), row.number("probe_s"), row.number("contention"), calls)
            process = samples.setdefault(_case(row).identity, {}).setdefault(
                row.whole_number("process"), fresh
            )
            assert isinstance(process.seconds, array)
            seen = {key: process.seconds}
        if not (seconds := row.number("seconds")):
            raise row.problem("a sample has no seconds above 0; a spreadsheet may have rounded it away")
        seen[key].append(seconds)
        count += 1
    _check_count(file, count, expected, is_live)
    return {case: tuple(p[n] for n in sorted(p, key=lambda n: n or 0)) for case, p in samples.items()}


def _check_count(file: Path, found: int, expected: int | None, is_live: bool) -> None:
    if expected is None or found == expected or (is_live and found > expected):
        return
    cause = "it is cut off, or rows were removed" if found < expected else "rows were added"
    raise BadInput(
        f"{file} has {found:,} rows where {INFO} counts {expected:,}: {cause}. "
        f"Restore it; or, to plot an edited summary, copy {SUMMARY} to a folder of its own"
    )

"""Writes a run as its cases end, so that an interruption loses none of them.

A case's samples are appended first, then its summary row, then run.json is replaced with the new row
counts. So whenever the run is killed, every summary row has all of its samples.
"""

import contextlib
import json
import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path

from pybench.suite.errors import BadInput, disk_full
from pybench.suite.files import locked_without_trace
from pybench.suite.records import Measurement, Run, RunInfo
from pybench.suite.store.format import (
    FORMAT_VERSION,
    INFO,
    LOG_MARK,
    MEASUREMENT_COLUMNS,
    SAMPLE_COLUMNS,
    SAMPLES,
    SUMMARY,
    SUMMARY_COLUMNS,
    csv_bytes,
)
from pybench.suite.text import file_name


def new_run_folder(output: Path) -> Path:
    return output / f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}"


def save_run(folder: Path, info: RunInfo, measurements: Sequence[Measurement]) -> Run:
    """Write a whole run at once."""
    with open_writer(folder, info, measurements) as writer:
        return writer.finish() if info.finished else writer.run


@contextlib.contextmanager
def open_writer(folder: Path, info: RunInfo, kept: Sequence[Measurement] = ()) -> Iterator["RunWriter"]:
    """Start an unfinished run in `folder`, holding `kept`. No other process can write to it meanwhile."""
    writer = RunWriter(folder, replace(info, finished=False), kept)
    with contextlib.ExitStack() as stack:
        try:
            if not folder.exists():
                _create_whole(folder, writer)
            stack.enter_context(locked_without_trace(folder / ".lock", waits=False))
            writer.write_all(folder)
        except BlockingIOError as error:
            raise BadInput(
                f"{folder} is still being written by another pybench. Wait for it to end"
            ) from error
        except OSError as error:
            raise BadInput(
                f"cannot write to {folder.parent}: {error.strerror}. Choose another --output"
            ) from error
        yield writer


def _create_whole(folder: Path, writer: "RunWriter") -> None:
    """Under a hidden name first, so that no run is ever seen without its three files."""
    draft = folder.with_name(f".{folder.name}-{secrets.token_hex(3)}")
    draft.mkdir(parents=True)
    try:
        writer.write_all(draft)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


class RunWriter:
    def __init__(self, folder: Path, info: RunInfo, kept: Sequence[Measurement]) -> None:
        self.folder, self.info = folder, info
        self._measurements = list(kept)
        self._sample_rows = _count_samples(kept)

    @property
    def run(self) -> Run:
        return Run(self.folder, self.info, tuple(self._measurements))

    def write_all(self, folder: Path) -> None:
        self._write_info(folder, counted=False)  # until both tables are replaced, no counts hold
        _replace(folder / SAMPLES, csv_bytes([SAMPLE_COLUMNS], *map(_sample_rows, self._measurements)))
        _replace(folder / SUMMARY, csv_bytes([SUMMARY_COLUMNS], map(_summary_row, self._measurements)))
        self._write_info(folder)

    def add(self, measurement: Measurement, log: str = "") -> Measurement:
        """Store a case. Returns it as stored: where there is a log, the message says so."""
        samples = list(_sample_rows(measurement))
        with self._all_or_nothing():
            if log:
                measurement = self._with_log(measurement, log)
            _append(self.folder / SAMPLES, csv_bytes(samples))
            _append(self.folder / SUMMARY, csv_bytes([_summary_row(measurement)]))
            self._measurements.append(measurement)
            self._sample_rows += len(samples)
            self._write_info(self.folder)
        return measurement

    def revise(self, measurements: Sequence[Measurement]) -> None:
        """Store these in place of all the cases so far, as when some were measured again."""
        self._measurements, self._sample_rows = list(measurements), _count_samples(measurements)
        with _signals_deferred():
            try:
                self.write_all(self.folder)
            except OSError as error:
                raise disk_full(f"{self.folder}: {error.strerror}") from error

    def finish(self) -> Run:
        with self._all_or_nothing():
            self.info = replace(self.info, finished=True)
            self._write_info(self.folder)
        return self.run

    def _with_log(self, measurement: Measurement, log: str) -> Measurement:
        case = measurement.case
        name = f"logs/{file_name(case.kernel, case.framework, case.size, f't{case.threads}')}.log"
        (self.folder / "logs").mkdir(exist_ok=True)
        (self.folder / name).write_text(f"{log}\n", encoding="utf-8", errors="replace")
        return replace(measurement, message=f"{measurement.message.rstrip('.')}{LOG_MARK}{name}")

    @contextlib.contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        sizes = {file: file.stat().st_size for file in (self.folder / SUMMARY, self.folder / SAMPLES)}
        count, sample_rows = len(self._measurements), self._sample_rows
        with _signals_deferred():
            try:
                yield
            except OSError as error:
                for file, size in sizes.items():
                    os.truncate(file, size)
                del self._measurements[count:]
                self._sample_rows = sample_rows
                raise disk_full(f"{self.folder}: {error.strerror}") from error

    def _write_info(self, folder: Path, counted: bool = True) -> None:
        rows = {SUMMARY: len(self._measurements), SAMPLES: self._sample_rows} if counted else {}
        record = {"format_version": FORMAT_VERSION, "rows": rows, **asdict(self.info)}
        _replace(folder / INFO, json.dumps(record, indent=1).encode() + b"\n")


@contextlib.contextmanager
def _signals_deferred() -> Iterator[None]:
    """Ctrl-C waits until the case is stored."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    arrived: list[int] = []
    stops = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    handlers = {number: signal.signal(number, lambda number, _: arrived.append(number)) for number in stops}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if arrived:
            signal.raise_signal(arrived[0])


def _count_samples(measurements: Iterable[Measurement]) -> int:
    return sum(len(process.seconds) for measurement in measurements for process in measurement.processes)


def _summary_row(measurement: Measurement) -> Sequence[object]:
    return [*measurement.case, *(getattr(measurement, column) for column in MEASUREMENT_COLUMNS)]


def _sample_rows(measurement: Measurement) -> Iterator[Sequence[object]]:
    for number, process in enumerate(measurement.processes):
        conditions = (process.probe_s, process.contention, process.calls_per_sample)
        for seconds in process.seconds:
            yield [*measurement.case, number, seconds, *conditions]


def _append(file: Path, data: bytes, mode: str = "ab") -> None:
    with file.open(mode) as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())


def _replace(file: Path, data: bytes) -> None:
    draft = file.with_name(f".{file.name}.new")
    try:
        _append(draft, data, "wb")
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)

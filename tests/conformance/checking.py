"""Builds many rows as one kernel, and finds the rows that disagree with NumPy."""

import faulthandler
import gc
import linecache
import multiprocessing
import os
import re
import warnings
import zlib
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache

import numpy as np

from conformance.back_ends import BACK_ENDS
from conformance.inputs import CASES, inputs
from conformance.table import INPUT_NAMES, Row
from pybench.runners.failures import Unsupported

_FALLBACKS = ("second attempt", "compiled as written", "built without")
_PYTHON_KINDS = {bool: "b", int: "iu", float: "f", complex: "c"}
_QUICK_BUILDS = {"CXXFLAGS": "-O0", "NUMBA_OPT": "0"}
"""g++ and LLVM do not optimise. What is checked is the translation, and each framework's own optimiser."""


@dataclass(frozen=True)
class Fault:
    row: Row
    back_end: str
    problem: str

    def __str__(self):
        return f"{self.back_end}: {self.row.topic}: {self.row.title}: {self.problem}"


class Kernel:
    """A function that returns the value of each row."""

    def __init__(self, rows):
        self.parameters = [name for name in INPUT_NAMES if any(name in row.inputs for row in rows)]
        lines = [
            (line, None) for text in dict.fromkeys(r.preamble for r in rows) for line in text.split("\n")
        ]
        lines += [(line, row) for row in rows for line in row.definition.splitlines()]
        lines.append((f"def kernel({', '.join(self.parameters)}):", None))
        lines += [(f"    row{number} = {row.call}", row) for number, row in enumerate(rows)]
        lines.append((f"    return {''.join(f'row{number}, ' for number in range(len(rows)))}", None))
        self._row_at = {number: row for number, (_, row) in enumerate(lines, 1)}
        text = "".join(f"{line}\n" for line, _ in lines)
        self._file, namespace = f"rows{zlib.crc32(text.encode())}.py", {"__name__": "rows"}
        linecache.cache[self._file] = (len(text), None, text.splitlines(keepends=True), self._file)
        exec(compile(text, self._file, "exec"), namespace)
        self.function = namespace["kernel"]

    def arguments(self, case):
        values = inputs(case)
        return tuple(values[name] for name in self.parameters)

    def results(self, call):
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            return [call(*self.arguments(case)) for case in range(len(CASES))]

    def row_blamed_by(self, message):
        place = re.search(rf"{re.escape(self._file)}:(\d+)", message)
        return self._row_at.get(int(place[1])) if place else None


def faults_of(rows, back_end):
    """One build if all is well. A build that fails is made again without the row to blame, or in halves."""
    if not rows:
        return []
    kernel = Kernel(rows)
    expected, (actual, failure) = kernel.results(kernel.function), _in_worker(rows, back_end)
    if failure and len(rows) == 1:
        return [Fault(rows[0], back_end, failure)]
    if failure:
        blamed, half = kernel.row_blamed_by(failure), len(rows) // 2
        parts = ([blamed], [r for r in rows if r is not blamed]) if blamed else (rows[:half], rows[half:])
        faults = [fault for part in parts for fault in faults_of(part, back_end)]
        return faults or [Fault(rows[0], back_end, f"fails only in its batch: {failure}")]
    faults = {}
    for case, wanted, found in zip(CASES, expected, actual, strict=True):
        for row, left, right in zip(rows, wanted, found, strict=True):
            if problem := difference(left, right):
                faults.setdefault(row, Fault(row, back_end, f"on {case}, {problem}"))
    return list(faults.values())


def refusal_fault(row, back_end):
    """A declared refusal must be `unsupported`, and say where."""
    _, failure = _in_worker([row], back_end)
    if re.match(r"Unsupported: rows\d+\.py:\d+", failure):
        return None
    return Fault(row, back_end, f"is declared as refused, but gives {failure or 'an answer'}")


@cache
def _worker():
    """A process of its own has settings of its own, and compiled code that crashes ends only that."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_worker)


def _start_worker():
    faulthandler.disable()
    gc.set_threshold(100_000)
    if not os.environ.get("PYBENCH_TEST_OPTIMISED"):
        os.environ.update(_QUICK_BUILDS)


def _in_worker(rows, back_end):
    try:
        return _worker().submit(_outcome, rows, back_end).result()
    except BrokenProcessPool:
        _worker.cache_clear()
        return None, "it ends the process"


def cpu_seconds():
    """Of the worker and its compilers."""
    return sum(_worker().submit(os.times).result()[:4])


def _outcome(rows, back_end):
    """The results for each case, or else the failure."""
    kernel = Kernel(rows)
    try:
        call, notes = BACK_ENDS[back_end](kernel.function, kernel.arguments(0))
        # A fallback for one row would change how all the others are compiled.
        fallbacks = [note for note in notes if any(words in note for words in _FALLBACKS)]
        return (None, fallbacks[0]) if fallbacks else (kernel.results(call), "")
    except Exception as error:
        kind = Unsupported if isinstance(error, Unsupported) else type(error)
        return None, f"{kind.__name__}: {str(error)[:400]}"


def difference(expected, actual):
    if isinstance(expected, tuple | list):
        if not isinstance(actual, tuple | list) or len(actual) != len(expected):
            return f"{actual!r} instead of {len(expected)} values"
        problems = enumerate(map(difference, expected, actual))
        return next((f"item {place}: {problem}" for place, problem in problems if problem), None)
    wanted, found = np.asarray(expected), np.asarray(actual)
    if wanted.shape != found.shape:
        return f"shape {found.shape} instead of {wanted.shape}"
    # Numba and Pythran hand scalars back as Python numbers, which have a kind but no width.
    if wanted.dtype != found.dtype and wanted.dtype.kind not in _PYTHON_KINDS.get(type(actual), ""):
        return f"dtype {found.dtype} instead of {wanted.dtype}"
    if wanted.dtype.kind in "fc":
        tolerance = 1e-10 if wanted.real.itemsize == 8 else 1e-5
        agrees = np.isclose(found, wanted, rtol=tolerance, atol=tolerance / 10, equal_nan=True)
    else:
        agrees = np.asarray(found == wanted)
    if agrees.all():
        return None
    places = np.flatnonzero(~agrees)[:4]
    return f"{found.ravel()[places]} instead of {wanted.ravel()[places]} at {places}"

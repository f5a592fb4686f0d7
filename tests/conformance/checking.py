"""Builds many rows as one kernel, and finds the rows that disagree with NumPy."""

import itertools
import linecache
import re
import warnings
from dataclasses import dataclass

import numpy as np

from conformance.back_ends import BACK_ENDS
from conformance.inputs import CASES, inputs
from conformance.table import INPUT_NAMES, Row
from pybench.runners.failures import Unsupported

_FALLBACKS = ("second attempt", "compiled as written", "built without")
_PYTHON_KINDS = {bool: "b", int: "iu", float: "f", complex: "c"}
_numbers = itertools.count()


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
        self._file, namespace = f"rows{next(_numbers)}.py", {"__name__": "rows"}
        text = "".join(f"{line}\n" for line, _ in lines)
        linecache.cache[self._file] = (len(text), None, text.splitlines(keepends=True), self._file)
        exec(compile(text, self._file, "exec"), namespace)
        self.function = namespace["kernel"]

    def arguments(self, values):
        return tuple(values[name] for name in self.parameters)

    def row_blamed_by(self, message):
        place = re.search(rf"{re.escape(self._file)}:(\d+)", message)
        return self._row_at.get(int(place[1])) if place else None


def faults_of(rows, back_end, inputs=inputs):
    """One build if all is well. A build that fails is made again without the row to blame, or in halves."""
    if not rows:
        return []
    kernel = Kernel(rows)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        expected = [kernel.function(*kernel.arguments(inputs(case))) for case in range(len(CASES))]
        try:
            call, notes = BACK_ENDS[back_end](kernel.function, kernel.arguments(inputs(0)))
            if fallbacks := [note for note in notes if note.startswith(_FALLBACKS)]:
                raise Unsupported(fallbacks[0])  # it would change how all the other rows are compiled
            actual = [call(*kernel.arguments(inputs(case))) for case in range(len(CASES))]
        except Exception as error:
            if len(rows) == 1:
                return [Fault(rows[0], back_end, f"{type(error).__name__}: {str(error)[:400]}")]
            blamed, half = kernel.row_blamed_by(str(error)), len(rows) // 2
            parts = ([blamed], [r for r in rows if r is not blamed]) if blamed else (rows[:half], rows[half:])
            faults = [fault for part in parts for fault in faults_of(part, back_end, inputs)]
            if faults or isinstance(error, Unsupported):
                return faults
            return [Fault(rows[0], back_end, f"fails only with the {len(rows) - 1} rows after it: {error!r}")]
    faults = {}
    for case, wanted, found in zip(CASES, expected, actual, strict=True):
        for row, left, right in zip(rows, wanted, found, strict=True):
            if problem := difference(left, right):
                faults.setdefault(row, Fault(row, back_end, f"on {case}, {problem}"))
    return list(faults.values())


def refusal_fault(row, back_end):
    """A declared refusal must be `unsupported`, and say where."""
    kernel = Kernel([row])
    try:
        BACK_ENDS[back_end](kernel.function, kernel.arguments(inputs(0)))
    except Unsupported as refusal:
        return (
            None
            if re.match(r"rows\d+\.py:\d+", str(refusal))
            else Fault(row, back_end, f"no place: {refusal}")
        )
    except Exception as error:
        return Fault(row, back_end, f"is not refused, but raises {error!r}")
    return Fault(row, back_end, "is declared as refused, but builds")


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

"""A script for a plain process, in which pybench cannot be imported: runs an export's test, and times it.

    python trial.py FOLDER NAME ANSWER.json WRITES WHOLE

The last two are empty for no. Without WHOLE, only the exported function is timed.
"""

import importlib
import json
import resource
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

_SECONDS, _FEWEST, _SHORTEST_SAMPLE = 0.5, 5, 2e-4


def _measure(function: Callable[..., Any], example: Callable[[], Any], writes: bool) -> dict[str, float]:
    """Medians for one call. Arguments that a call changes are made anew, outside the timer."""
    args, kwargs = example()
    seconds: list[float] = []
    faults: list[float] = []
    calls, began = 1, time.perf_counter()
    while (spent := time.perf_counter() - began) < _SECONDS or (
        len(seconds) < _FEWEST and spent < 6 * _SECONDS
    ):
        if writes:
            args, kwargs = example()
        before, start = resource.getrusage(resource.RUSAGE_SELF).ru_minflt, time.perf_counter()
        for _ in range(calls):
            function(*args, **kwargs)
        seconds.append((took := time.perf_counter() - start) / calls)
        faults.append((resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before) / calls)
        calls *= 2 if took < _SHORTEST_SAMPLE and not writes else 1
    return {"seconds": statistics.median_low(seconds), "page_faults": statistics.median_low(faults)}


def main(folder: str, name: str, answer: str, writes: str, whole: str) -> None:
    sys.modules["pybench"] = None  # type: ignore[assignment]
    sys.path.insert(0, folder)
    test = importlib.import_module(f"test_{name}_fast")
    found = {}
    if whole:
        for key in [key for key in vars(test) if key.startswith("test_")]:
            getattr(test, key)()
        found["original"] = _measure(test.original, test.example, bool(writes))
    args, kwargs = test.example()
    test.exported(*args, **kwargs)
    found["exported"] = _measure(test.exported, test.example, bool(writes))
    Path(answer).write_text(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""NumPy: the function as it is."""

import inspect
import sys
import time
from dataclasses import dataclass
from linecache import getline
from pathlib import Path
from types import FrameType
from typing import Any

from pybench.runners.adapter import Adapter, Build, Compiled, PlainCall, Request
from pybench.runners.explanation import Inspection, Profile, Region
from pybench.runners.measure.arguments import Snapshot
from pybench.runners.worker.user_imports import is_user_code


class _PythonCall(PlainCall):
    empty_call_seconds = 1e-7


class NumpyAdapter(Adapter):
    packages = ("numpy",)
    stages = ("source",)

    def build(self, request: Request, folder: Path) -> Build:
        return Build()

    def load(self, request: Request, folder: Path) -> Compiled:
        return _PythonCall(request.function)

    def inspect(self, request: Request, folder: Path) -> Inspection:
        return Inspection({"source": inspect.getsource(request.function)}, notes=["NumPy compiles nothing"])

    def profile(self, request: Request, folder: Path) -> Profile:
        inputs = Snapshot(request.args)
        request.function(*inputs.fresh())
        args, clock, previous = inputs.fresh(), _LineClock(), sys.gettrace()
        sys.settrace(clock.trace)
        try:
            request.function(*args)
        finally:
            sys.settrace(previous)
        regions, start = [], 0.0
        for (file, number), line in clock.lines.items():
            text = getline(file, number).strip()
            regions.append(Region(text, start, line.seconds, f"{Path(file).name}:{number}", line.count))
            start += line.seconds
        note = "each line's own time, without its helpers'; tracing adds about 0.1 µs each time a line runs"
        return Profile(start, regions, notes=[note])


@dataclass
class _Line:
    seconds: float = 0.0
    count: int = 0


class _LineClock:
    """Charges the time between two events of the user's code to the line that was running."""

    def __init__(self) -> None:
        self.lines: dict[tuple[str, int], _Line] = {}
        self._running: list[_Line | None] = []
        self._since = 0.0

    def trace(self, frame: FrameType, event: str, _: object) -> Any:
        now = time.perf_counter()
        if event == "call" and not is_user_code(frame.f_code.co_filename):
            return None
        if self._running and (running := self._running[-1]):
            running.seconds += now - self._since
        if event == "call":
            self._running.append(None)
        elif event == "return":
            self._running.pop()
        elif event == "line":
            line = self._running[-1] = self.lines.setdefault(
                (frame.f_code.co_filename, frame.f_lineno), _Line()
            )
            line.count += 1
        self._since = time.perf_counter()
        return self.trace

"""Counts the lines that a call runs in NumPy, for frameworks that pay for each."""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from pybench.runners.measure.arguments import Arguments, Snapshot


class TooManyLines(Exception):
    pass


class LineCounter:
    def __init__(self, most: int, counts: Callable[[str], bool]) -> None:
        self.lines, self._most, self._counts = 0, most, counts

    def run(self, function: Callable[..., Any], args: Arguments) -> None:
        copies, previous = Snapshot(args).fresh(), sys.gettrace()
        sys.settrace(lambda frame, *_: self._trace if self._counts(frame.f_code.co_filename) else None)
        try:
            function(*copies)
        finally:
            sys.settrace(previous)

    def _trace(self, frame: FrameType, event: str, _: object) -> Any:
        self.lines += event == "line"
        if self.lines > self._most:
            raise TooManyLines
        return self._trace

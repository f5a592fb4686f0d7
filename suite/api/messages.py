"""One-line news of work in progress."""

import sys

from pybench.suite.execution.progress import Progress
from pybench.suite.records import Measurement
from pybench.suite.text import format_seconds, one_line


def tell(message: str) -> None:
    """A script's standard output is left to the script. A notebook would paint standard error red."""
    print(one_line(message), file=sys.stdout if "ipykernel" in sys.modules else sys.stderr, flush=True)


class CaseLines(Progress):
    def __init__(self) -> None:
        self._expected = self._done = 0

    def expect(self, cases: int) -> None:
        self._expected += cases

    def finished(self, measurement: Measurement) -> None:
        self._done += 1
        outcome = f"{measurement.status} {format_seconds(measurement.median_s)}"
        self.say(f"[{self._done}/{self._expected}] {measurement.case}: {outcome}")

    def say(self, message: str) -> None:
        tell(message)

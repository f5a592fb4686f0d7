"""How a run tells of its progress. This base says nothing; `display` has the ones that do."""

from pybench.suite.records import Measurement
from pybench.suite.text import format_seconds


class Progress:
    """`began`, `phase` and `ended` may be called from any thread."""

    def expect(self, cases: int) -> None:
        """This many more cases will be measured."""

    def began(self, subject: str, activity: str) -> None:
        """A worker has started on a case."""

    def phase(self, subject: str, phase: str) -> None:
        """That worker has reached another phase."""

    def ended(self, subject: str) -> None:
        """That worker is gone."""

    def finished(self, measurement: Measurement) -> None:
        """A case has its result."""

    def say(self, message: str) -> None:
        """A step of the run as a whole."""

    def detail(self, message: str) -> None:
        """A step that a command of many runs leaves unsaid."""
        self.say(message)

    def warn(self, message: str) -> None:
        self.say(f"warning: {message}")


class CaseLines(Progress):
    """Says one line for each case."""

    def __init__(self) -> None:
        self._expected = self._done = 0

    def expect(self, cases: int) -> None:
        self._expected += cases

    def finished(self, measurement: Measurement) -> None:
        self._done += 1
        outcome = f"{measurement.status} {format_seconds(measurement.median_s)}"
        self.detail(f"[{self._done}/{self._expected}] {measurement.case}: {outcome}")

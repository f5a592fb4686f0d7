"""Shows which case is in which phase: live in a terminal, as plain lines elsewhere."""

import contextlib
import threading
from collections.abc import Iterator

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from pybench.suite.display.terminal import console
from pybench.suite.execution.progress import CaseLines, Progress
from pybench.suite.text import one_line

_SHOWN_PHASES = {"set-up": "setting up the toolchain", "the build": "compiling"}


@contextlib.contextmanager
def show_progress(verbose: bool = False, lists_cases: bool = True) -> Iterator[Progress]:
    screen = console(stderr=True)
    if not screen.is_terminal or screen.is_dumb_terminal:
        yield _Lines(screen, verbose, lists_cases)
        return
    # Redrawn only when something changes: an animation would take processor time from the timings.
    with Live(console=screen, auto_refresh=False, transient=True) as live:
        yield _LiveDisplay(live, lists_cases)


class _Lines(CaseLines):
    def __init__(self, screen: Console, verbose: bool = False, lists_cases: bool = True) -> None:
        super().__init__()
        self._screen, self._verbose, self._lists_cases = screen, verbose, lists_cases
        self._lock = threading.RLock()
        self._activities: dict[str, str] = {}

    def began(self, subject: str, activity: str) -> None:
        with self._lock:
            self._activities[subject] = activity
            self._changed(subject)

    def phase(self, subject: str, phase: str) -> None:
        activity = phase if phase.startswith("waiting") else _SHOWN_PHASES.get(phase)
        if activity and activity != self._activities.get(subject):
            self.began(subject, activity)

    def ended(self, subject: str) -> None:
        with self._lock:
            self._activities.pop(subject, None)

    def detail(self, message: str) -> None:
        if self._lists_cases:
            self.say(message)

    def say(self, message: str) -> None:
        with contextlib.suppress(OSError):  # a closed terminal or pipe must not end a night's run
            self._screen.print(Text(one_line(message)), soft_wrap=True)

    def _changed(self, subject: str) -> None:
        if self._verbose or self._activities[subject].startswith("waiting for another"):
            self.say(f"  {subject}: {self._activities[subject]}")


class _LiveDisplay(_Lines):
    def __init__(self, live: Live, lists_cases: bool = True) -> None:
        super().__init__(live.console, lists_cases=lists_cases)
        self._live = live

    def _changed(self, subject: str) -> None:
        bar = Table.grid(padding=(0, 1))
        bar.add_row(
            ProgressBar(self._expected or 1, self._done, width=30), f"{self._done}/{self._expected} cases"
        )
        lines = [Text(one_line(f"{name}: {activity}"), "cyan") for name, activity in self._activities.items()]
        self._live.update(Group(*lines, bar), refresh=True)

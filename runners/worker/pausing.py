"""How a timing process stands still while another one is timed."""

import itertools
import os
import signal
import time

from pybench.runners import system
from pybench.runners.worker.job import PAUSED
from pybench.runners.worker.loading import ReportPhase

_OWN_SHARE = 0.9  # of the processor time, above which the main thread counts as working alone
_padding: list[bytearray] = []


def pause(report_phase: ReportPhase, next_phase: str) -> None:
    report_phase(PAUSED)
    os.killpg(0, signal.SIGSTOP)  # not a mere wait: no thread of ours may spin beside another's timing
    report_phase(next_phase)


class Alternation:
    """One of two processes that take their samples in turn."""

    def __init__(self, cores: list[int], report_phase: ReportPhase) -> None:
        self._cores, self._report_phase = cores, report_phase
        self._next_core = itertools.cycle(cores)
        self._own, self._everyones = time.thread_time(), time.process_time()

    def hand_over(self) -> None:
        is_serial = time.thread_time() - self._own > _OWN_SHARE * (time.process_time() - self._everyones)
        pause(self._report_phase, "a call")
        core = next(self._next_core)
        if is_serial:  # or each side would keep to a core of its own, and one of those may be the slower
            system.pin([core])
            system.pin(self._cores)
        self._own, self._everyones = time.thread_time(), time.process_time()


def shift_heap() -> None:
    """Gives this process's arrays an alignment of their own.

    Otherwise that follows from such things as the length of a file's path, and would favour one side of a
    check in every one of its processes.
    """
    _padding.append(bytearray((1 << 18) + 16 * os.urandom(1)[0]))

import subprocess
import sys

import psutil

from pybench.suite.crowding import Usage, usage_now, was_crowded


def test_a_timing_is_crowded_only_if_its_threads_waited_while_other_programs_ran():
    start, idle, busy = Usage(10, 100), Usage(12, 100.1), Usage(12, 102)
    assert was_crowded(start, busy, contention=0.8)
    assert not was_crowded(start, idle, contention=0.8)
    assert not was_crowded(start, busy, contention=0.01)


def test_our_own_workers_are_not_other_programs(monkeypatch):
    machine = psutil.cpu_times()
    monkeypatch.setattr(psutil, "cpu_times", lambda: machine)
    before = usage_now()
    subprocess.run([sys.executable, "-c", "import time\nwhile time.process_time() < 0.2: pass"], check=True)
    assert usage_now().others < before.others - 0.15

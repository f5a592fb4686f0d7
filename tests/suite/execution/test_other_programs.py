import subprocess
import sys

import psutil

from pybench.suite.execution.other_programs import Usage, others_ran, usage_now


def test_other_programs_ran_if_they_took_more_than_a_few_ticks():
    assert others_ran(Usage(10, 100), Usage(12, 102))
    assert not others_ran(Usage(10, 100), Usage(12, 100.1))


def test_our_own_workers_are_not_other_programs(monkeypatch):
    machine = psutil.cpu_times()
    monkeypatch.setattr(psutil, "cpu_times", lambda: machine)
    before = usage_now()
    subprocess.run([sys.executable, "-c", "import time\nwhile time.process_time() < 0.2: pass"], check=True)
    assert usage_now().others < before.others - 0.15

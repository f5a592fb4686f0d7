import fcntl
import os
import subprocess
import sys

import pytest

from pybench.suite.execution.machine_lock import lock_machine
from pybench.suite.files import open_lock

HOLD = """import fcntl, sys
fcntl.flock(lock := open(sys.argv[1], "w"), fcntl.LOCK_EX)
print(flush=True)
input()"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who holds a lock")
def test_a_wait_says_for_whom_and_for_how_long(tmp_path, monkeypatch):
    monkeypatch.setenv("PYBENCH_LOCK_FILE", lock := str(tmp_path / "lock"))
    said = []
    with subprocess.Popen([sys.executable, "-c", HOLD, lock], stdin=-1, stdout=-1) as holder:
        holder.stdout.readline()
        with lock_machine(True, lambda: said and holder.kill(), said.append):
            assert f"waiting for another run (process {holder.pid} of " in said[0]
            assert said[0].endswith("for 1 s so far")


def test_a_lock_file_suits_nfs_and_another_users_file_in_a_sticky_folder(tmp_path, monkeypatch):
    real = os.open

    def with_protected_regular(file, flags):
        if flags & os.O_CREAT and not flags & os.O_EXCL:
            raise PermissionError
        return real(file, flags)

    monkeypatch.setattr(os, "open", with_protected_regular)
    for _ in ("new", "existing"):
        with os.fdopen(open_lock(tmp_path / "lock"), "rb") as lock:
            assert fcntl.fcntl(lock, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDWR
    assert (tmp_path / "lock").stat().st_mode & 0o777 == 0o666

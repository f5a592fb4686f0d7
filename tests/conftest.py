import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """One cache for the whole test run, so that each toolchain is set up once."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    cache = os.environ.get("PYBENCH_TEST_CACHE_DIR") or shared / "cache"
    Path(cache).mkdir(parents=True, exist_ok=True)
    os.environ["PYBENCH_CACHE_DIR"] = str(cache)
    # Tests assert nothing about times, so test processes need not wait for each other's turns.
    os.environ["PYBENCH_LOCK_FILE"] = str(base / "turns.lock")
    # They share the cores, where OpenMP's spinning threads would make each call a thousand times slower.
    os.environ["OMP_WAIT_POLICY"] = "passive"

import os

import pytest

from cli_support import pybench
from pybench.suite import cache
from pybench.suite.errors import BadInput


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """Three builds of 1 MB, the least recently used first, in a folder that holds a user's file too."""
    monkeypatch.setenv("PYBENCH_CACHE_DIR", str(tmp_path))
    folders = [tmp_path / "builds" / (letter * 32) for letter in "cab"]
    for age, folder in enumerate(folders):
        folder.mkdir(parents=True)
        (folder / "library").write_bytes(bytes(2**20))
        os.utime(folder, (age, age))
    (tmp_path / "builds" / "notes.txt").write_text("mine")
    return folders


def test_the_least_recently_used_builds_go_once_no_run_needs_them(builds):
    with cache.scratch_space(2 * 2**20):
        with cache.scratch_space(1):
            pass
        assert all(folder.exists() for folder in builds)
        with pytest.raises(BadInput, match="a run is using the cache"):
            cache.clear()
    assert [folder.exists() for folder in builds] == [False, True, True]


def test_info_counts_and_clear_removes_builds_and_nothing_else(builds, tmp_path):
    (tmp_path / "scratch" / "pybench-killed").mkdir(parents=True)
    assert "3 builds: 3.00 MB" in pybench(tmp_path, "cache", "info")
    assert "Freed 3.00 MB" in pybench(tmp_path, "cache", "clear")
    assert [path.name for path in tmp_path.glob("*/*")] == ["notes.txt"]

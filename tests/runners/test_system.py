import pytest

from pybench.runners import system


@pytest.mark.parametrize(
    ("own", "limited"),
    [("/jobs/7/step", "/jobs/7"), ("/docker/abc", ""), ("/docker/abc/jobs/7", "/jobs")],
    ids=["on a host", "in a container", "nested in a container"],
)
def test_the_limits_of_a_parent_group_hold_in_cgroups_version_1(monkeypatch, own, limited):
    files = {
        "/proc/self/cgroup": f"5:memory:{own}\n3:cpu,cpuacct:{own}\n0::/",
        f"/sys/fs/cgroup/cpu{own}/cpu.cfs_quota_us": "-1",
        f"/sys/fs/cgroup/cpu{limited}/cpu.cfs_quota_us": "250000",
        f"/sys/fs/cgroup/cpu{limited}/cpu.cfs_period_us": "100000",
        f"/sys/fs/cgroup/memory{limited}/memory.limit_in_bytes": "1000",
    }
    monkeypatch.setattr(system, "_read", lambda path: files.get(path, ""))
    monkeypatch.setattr(system, "allowed_cores", lambda: list(range(8)))
    assert (system.usable_cores(), system.usable_memory()) == (3, 1000)


def test_the_limits_of_a_parent_group_hold_in_cgroups_version_2(monkeypatch):
    files = {
        "/proc/self/cgroup": "0::/a/b",
        "/sys/fs/cgroup/a/b/cpu.max": "max 100000",
        "/sys/fs/cgroup/a/cpu.max": "200000 100000",
        "/sys/fs/cgroup/a/memory.max": "1000",
    }
    monkeypatch.setattr(system, "_read", lambda path: files.get(path, ""))
    monkeypatch.setattr(system, "allowed_cores", lambda: list(range(8)))
    assert (system.usable_cores(), system.usable_memory()) == (2, 1000)

"""How a worker describes itself: its host, its hardware and its software."""

import hashlib
import os
import socket
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pybench.runners.machine import source_digest, this_machine, versions
from pybench.runners.system import usable_cores

DASK_PACKAGES = ("dask", "distributed")


def describe_self() -> dict[str, Any]:
    """Plain data, which a client of any version can read."""
    return {
        "host": _this_host(),
        "place": this_place(),
        "machine_id": this_machine().id,
        "machine": asdict(this_machine()),
        "cores": usable_cores(),
        "versions": versions(),
        "dask": versions(DASK_PACKAGES),
        "source": source_digest(),
    }


def this_place() -> str:
    """Times belong in one chart only if they are from one host, with one number of cores."""
    return f"{_this_host()}-{usable_cores()}"


def _this_host() -> str:
    """The containers of one host have names of their own, but share its boot id. Neither is disclosed."""
    try:
        name = Path("/proc/sys/kernel/random/boot_id").read_text()
    except OSError:
        name = socket.gethostname()
    return hashlib.sha256(os.fsencode(os.environ.get("PYBENCH_HOST") or name)).hexdigest()[:12]

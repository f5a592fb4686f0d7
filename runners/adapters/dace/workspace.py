"""Memory for arrays whose size only the running kernel knows."""

import mmap
import os
import sys
from typing import Any

import numpy as np

_NO_RESERVE = getattr(mmap, "MAP_NORESERVE", 0x4000 if sys.platform == "linux" else 0)

CAPACITY = "capacity"
"""The symbol for the bytes in each workspace."""


def reserve(dtypes: dict[str, np.dtype[Any]]) -> dict[str, Any]:
    """One stretch of address space for each, as large as the machine's memory, and their capacity.

    Only the pages that the kernel touches ever exist.
    """
    size = os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE
    while True:
        try:
            return {name: _map(size, dtype) for name, dtype in dtypes.items()} | {CAPACITY: size}
        except OSError:  # the address space is limited, or the system does not overcommit
            size = size // (8 * mmap.PAGESIZE) * mmap.PAGESIZE
            if not size:
                raise


def _map(size: int, dtype: np.dtype[Any]) -> np.ndarray:
    return np.frombuffer(
        mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _NO_RESERVE), dtype
    )

"""Tells whether other programs took the cores from a timing."""

import os
import time
from dataclasses import dataclass

import psutil

_MUCH_WAITING = 0.3  # seconds that the kernel's threads wait for a core, for each second of sampling
_OTHERS_CORES = 0.3

NOTE = "warning: other programs held the cores, so this time is too long"


@dataclass(frozen=True)
class Usage:
    """Readings of two clocks: the wall's, and the processor time of all programs but ours."""

    wall: float
    others: float


def usage_now() -> Usage:
    machine, own = psutil.cpu_times(), os.times()
    ours = own.user + own.system + own.children_user + own.children_system
    return Usage(time.monotonic(), machine.user + machine.nice + machine.system - ours)


def was_crowded(before: Usage, after: Usage, contention: float) -> bool:
    """Waiting alone proves nothing: on an idle machine, JAX's own threads keep each other waiting."""
    others_cores = (after.others - before.others) / (after.wall - before.wall)
    return contention > _MUCH_WAITING and others_cores > _OTHERS_CORES

"""Tells whether other programs ran during a timing."""

import os
import time
from dataclasses import dataclass

import psutil

_OTHERS_CORES = 0.2  # less than this is lost in the clock's ticks


@dataclass(frozen=True)
class Usage:
    """Readings of two clocks: the wall's, and the processor time of all programs but ours."""

    wall: float
    others: float


def usage_now(unfinished: float = 0.0) -> Usage:
    """`unfinished` is the processor time of our living children, which the system credits only later."""
    machine, own = psutil.cpu_times(), os.times()
    ours = own.user + own.system + own.children_user + own.children_system + unfinished
    return Usage(time.monotonic(), machine.user + machine.nice + machine.system - ours)


def others_ran(before: Usage, after: Usage) -> bool:
    return after.others - before.others > _OTHERS_CORES * (after.wall - before.wall)

"""Splits a run's cases among CI jobs, so that every job works out the same split by itself."""

import heapq
import re
from collections.abc import Sequence
from typing import NamedTuple

from pybench.suite.errors import BadInput
from pybench.suite.limits import MAX_CASES
from pybench.suite.planning.plan import PlannedCase


class Shard(NamedTuple):
    number: int
    total: int

    def __str__(self) -> str:
        return f"{self.number}/{self.total}"


def parse_shard(text: str) -> Shard:
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:/|of)\s*([0-9]{1,9})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise BadInput(f"--shard takes I/N, with I from 1 to N, such as 1/4; not {text!r}")
    if int(match[2]) > MAX_CASES:
        raise BadInput(f"--shard splits a run into at most {MAX_CASES:,} shards; not {text!r}")
    return Shard(int(match[1]), int(match[2]))


def own_cases(matrix: Sequence[PlannedCase], shard: str | None) -> list[PlannedCase]:
    """The cases of `shard`, or all without one.

    Whole kernels are dealt out, since one build serves all of a kernel's sizes. Only where that would leave
    shards idle are sizes dealt singly. Nothing but the kernels' names and params decides the split.
    """
    if shard is None:
        return list(matrix)
    number, total = parse_shard(shard)
    by_size = len({each.case.kernel for each in matrix}) < total

    def lot_of(each: PlannedCase) -> tuple[str, str]:
        return each.case.kernel, each.case.params if by_size else ""

    lots: dict[tuple[str, str], set[str]] = {}
    for each in matrix:
        lots.setdefault(lot_of(each), set()).add(each.case.params)
    loads = [(0, owner) for owner in range(1, total + 1)]
    owners = {}
    for lot in sorted(lots, key=lambda lot: (-len(lots[lot]), lot)):
        load, owners[lot] = loads[0]
        heapq.heapreplace(loads, (load + len(lots[lot]), owners[lot]))
    return [each for each in matrix if owners[lot_of(each)] == number]

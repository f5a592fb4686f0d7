"""The groups that are still to be measured, and the rule that each is measured in one place."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.plan import PlannedCase, group_cases
from pybench.suite.records import Case, Measurement

_MOST_GROUPS_AT_ONCE = 100  # keeps an order small; a host that finishes them gets more


@dataclass(eq=False)
class Group:
    """The cases of one kernel and size."""

    cases: list[PlannedCase]
    rows: dict[PlannedCase, Measurement] = field(default_factory=dict)
    place: str = ""
    """Where `rows` were measured."""
    losses: int = 0

    @property
    def name(self) -> str:
        return group_name(self.cases[0].case)

    @property
    def missing(self) -> list[PlannedCase]:
        return [each for each in self.cases if each not in self.rows]


def group_name(case: Case) -> str:
    return f"{case.kernel}({case.params})"


def slot(case: Case, options: RunOptions) -> Case:
    """What ties a row to its planned case. Default threads are known only where it is measured."""
    return case.in_plan if options.threads else case.in_plan._replace(threads=0)


class WaitingGroups:
    def __init__(
        self,
        planned: Sequence[PlannedCase],
        stored: Iterable[Measurement],
        places: Mapping[str, str],
        options: RunOptions,
    ) -> None:
        """`places` tells, by name, where each half-measured group was begun."""
        rows = {slot(row.case, options): row for row in stored}
        groups = list(map(Group, group_cases(planned)))
        for group in groups:
            group.rows = {each: row for each in group.cases if (row := rows.get(slot(each.case, options)))}
            group.place = places.get(group.name, "")
        self.groups = [group for group in groups if group.missing]

    def take(self, place: str, present: Collection[str], takers: int) -> list[Group]:
        """The groups begun in `place`, then an even share of those that no `present` place has begun."""
        own = [group for group in self.groups if group.rows and group.place == place]
        free = [group for group in self.groups if not group.rows or group.place not in present]
        taken = own + free[: min(math.ceil(len(free) / takers), _MOST_GROUPS_AT_ONCE)]
        self.groups = [group for group in self.groups if group not in taken]
        return taken

    def put_back(self, groups: Iterable[Group]) -> None:
        self.groups[:0] = groups


def take_from_busiest(queues: Iterable[list[Group]]) -> list[Group]:
    """Remove the later half of the longest queue. Its first group, which is being measured, always stays."""
    longest = max(queues, key=len, default=[])
    taken = [group for group in longest[(len(longest) + 1) // 2 :] if not group.rows]
    longest[:] = [group for group in longest if group not in taken]
    return taken

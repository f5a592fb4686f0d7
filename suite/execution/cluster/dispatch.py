"""Keeps every host busy with one order at a time, and gathers the rows as they finish.

An order holds many groups, so that a host can build ahead as a local run does. A host that runs out of
work takes over the later groups of the busiest one.
"""

import contextlib
import secrets
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pybench.runners.failures import Status
from pybench.suite.errors import BadInput, Stopped
from pybench.suite.execution.cluster.address import Scheduler
from pybench.suite.execution.cluster.connection import Connection, connect
from pybench.suite.execution.cluster.groups import Group, WaitingGroups, take_from_busiest
from pybench.suite.execution.cluster.hosts import Host, Hosts
from pybench.suite.execution.cluster.order import Order, decode_measurement
from pybench.suite.execution.cluster.sent_files import pack, with_real_paths
from pybench.suite.execution.execute import Effort, Finished
from pybench.suite.execution.progress import Progress
from pybench.suite.execution.workers import Workers
from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.plan import PlannedCase
from pybench.suite.planning.settings import Settings
from pybench.suite.records import Measurement
from pybench.suite.store.writer import RunWriter
from pybench.suite.text import counted

_POLL_SECONDS = 1.0
_MOST_LOSSES = 3  # a group that exhausts its host's memory must not go on to end every worker in turn


@dataclass(frozen=True)
class Cluster:
    connection: Connection
    hosts: Hosts
    whole: Order
    """All of the run, from which each host's order is cut."""


@contextlib.contextmanager
def open_cluster(
    scheduler: Scheduler,
    planned: Sequence[PlannedCase],
    options: RunOptions,
    effort: Effort,
    workers: Workers,
    settings: Settings,
    progress: Progress,
    versions: Mapping[str, str],
) -> Iterator[Cluster]:
    """Raises `BadInput` unless a usable worker comes in time. `versions`, if any, are required of it."""
    deadline = time.monotonic() + scheduler.wait
    progress.say(f"connecting to the scheduler {scheduler.name}, for up to {scheduler.wait:g} s")
    with connect(scheduler, deadline) as connection:
        hosts = Hosts(connection, progress, versions)
        try:
            hosts.check_scheduler()
            hosts.await_host(deadline)
        except Stopped as error:
            raise BadInput(str(error)) from error
        progress.say(f"measuring on {counted(len(hosts.usable), 'host')}")
        cases = list(map(with_real_paths, planned))
        most, fewest = max(options.threads, default=0), min(host.cores for host in hosts.usable)
        if most > fewest:
            progress.warn(f"{most} threads were asked for, but a host has only {counted(fewest, 'core')}")
        salt = secrets.token_hex() if options.no_cache else ""
        whole = Order(cases, (), pack(cases, workers), options, effort, salt, settings.cache_limit)
        yield Cluster(connection, hosts, whole)


@dataclass(eq=False)
class _Assignment:
    host: Host
    cases: list[tuple[Group, PlannedCase]]
    groups: list[Group]
    """Those that it has neither finished nor handed over, in the order in which it measures them."""
    worker: str = ""
    """Set once Dask has started it."""
    subjects: set[str] = field(default_factory=set)


class Dispatcher:
    def __init__(self, cluster: Cluster, writer: RunWriter, progress: Progress) -> None:
        self._connection, self._hosts, self._whole = cluster.connection, cluster.hosts, cluster.whole
        self._writer, self._progress = writer, progress
        stored, whole = writer.run, cluster.whole
        self._waiting = WaitingGroups(
            whole.cases, stored.measurements, stored.info.open_groups, whole.options
        )
        self._assignments: dict[str, _Assignment] = {}

    def measure(self) -> Iterator[Finished]:
        """Each case that the writer lacks, as soon as it ends. It must be stored before the next is taken."""
        self._progress.expect(sum(len(group.missing) for group in self._waiting.groups))
        polled = time.monotonic()
        while self._waiting.groups or self._assignments:
            if not self._hosts.usable and not self._assignments:
                self._hosts.await_host(time.monotonic() + self._connection.scheduler.wait)
            self._assign()
            ended = self._connection.ended()  # before the events, so that none of theirs is missed
            for key, event in self._connection.events(0 if ended else _POLL_SECONDS / 4):
                if key in self._assignments:
                    yield from self._handle(key, event)
            if ended or time.monotonic() - polled > _POLL_SECONDS:
                polled = time.monotonic()
                self._hosts.refresh()
                yield from self._recover(ended)

    def _assign(self) -> None:
        hosts, busy = self._hosts.usable, {each.host.id for each in self._assignments.values()}
        idle = [host for host in hosts if host.id not in busy]
        for number, host in enumerate(idle):
            groups = self._waiting.take(host.place, {each.place for each in hosts}, len(idle) - number)
            if groups := groups or take_from_busiest(each.groups for each in self._assignments.values()):
                self._move(groups, host)
                cases = [(group, each) for group in groups for each in group.missing]
                planned = [each for _, each in cases]
                order = replace(
                    self._whole,
                    cases=planned,
                    earlier=[row for group in groups for row in group.rows.values()],
                    sent=self._whole.sent.for_cases(planned),
                )
                key = self._connection.submit(order.to_bytes(), host.addresses)
                self._assignments[key] = _Assignment(host, cases, groups)

    def _move(self, groups: Sequence[Group], host: Host) -> None:
        """Rows from another place are dropped, since a chart would compare them with this host's."""
        for group in groups:
            if group.rows and group.place != host.place:
                self._progress.say(f"{group.name} was begun on a host that is gone, and is measured again")
                self._progress.expect(len(group.rows))
                dropped = {row.case for row in group.rows.values()}
                kept = [row for row in self._writer.run.measurements if row.case not in dropped]
                group.rows = {}
                info, used = self._writer.info, {row.case.machine for row in kept}
                machines = {name: machine for name, machine in info.machines.items() if name in used}
                self._writer.info = replace(info, machines=machines)
                self._writer.revise(kept)
            group.place = host.place

    def _handle(self, key: str, event: dict[str, Any]) -> Iterator[Finished]:
        assignment = self._assignments[key]
        match event["kind"]:
            case "started" if assignment.worker:  # Dask has started it over, on a sibling of a lost worker
                yield from self._lose(key)
            case "started":
                assignment.worker = event["worker"]
            case "began":
                assignment.subjects.add(event["subject"])
                self._progress.began(event["subject"], event["activity"])
            case "phase":
                self._progress.phase(event["subject"], event["phase"])
            case "ended":
                assignment.subjects.discard(event["subject"])
                self._progress.ended(event["subject"])
            case "broken":
                self._give_up_on(key, event["cause"])
            case "row":
                group, planned = assignment.cases[event["number"]]
                if group in assignment.groups:
                    row = decode_measurement(event["measurement"])
                    yield self._accept(assignment, group, Finished(planned, row, event["log"]))
                if not assignment.groups:
                    self._withdraw(key)

    def _accept(self, assignment: _Assignment, group: Group, finished: Finished) -> Finished:
        """Also tells the writer, so that run.json is stored with the row."""
        host, info = assignment.host, self._writer.info
        group.rows[finished.planned] = finished.measurement
        open_groups = info.open_groups | {group.name: host.place}
        if not group.missing:
            assignment.groups.remove(group)
            del open_groups[group.name]
        self._writer.info = replace(
            info,
            machines=info.machines | {host.machine_id: host.machine},
            usable_cores=max(info.usable_cores, host.cores),
            open_groups=open_groups,
        )
        return finished

    def _recover(self, ended: Mapping[str, str]) -> Iterator[Finished]:
        for key, assignment in list(self._assignments.items()):
            if ended.get(key):
                self._give_up_on(key, f"Dask could not run pybench on it ({ended[key]})")
            elif key in ended or (assignment.worker and assignment.worker not in self._hosts.addresses):
                yield from self._lose(key)
            elif not assignment.worker and self._hosts.accepting.isdisjoint(assignment.host.addresses):
                self._withdraw(key)  # it never began, so the kernel is not to blame

    def _lose(self, key: str) -> Iterator[Finished]:
        assignment = self._assignments[key]
        group, worker = assignment.groups[0], assignment.worker or assignment.host.addresses[0]
        self._progress.warn(f"the worker {worker} was lost; its cases will be measured again")
        group.losses += 1
        if group.losses == _MOST_LOSSES:
            for planned in group.missing:
                threads = planned.case.threads if self._whole.options.threads else assignment.host.cores
                case = planned.case._replace(machine=assignment.host.machine_id, threads=threads)
                message = (
                    f"{_MOST_LOSSES} workers were lost while measuring this kernel and size. "
                    "Try a smaller --size, or give the workers more memory or time"
                )
                yield self._accept(
                    assignment, group, Finished(planned, Measurement(case, Status.ERROR, message))
                )
        self._withdraw(key)

    def _give_up_on(self, key: str, cause: str) -> None:
        assignment = self._assignments[key]
        for address in [assignment.worker] if assignment.worker else assignment.host.addresses:
            self._hosts.leave_out(address, cause)
        self._withdraw(key)

    def _withdraw(self, key: str) -> None:
        assignment = self._assignments.pop(key)
        self._connection.release(key)
        self._waiting.put_back(assignment.groups)
        for subject in assignment.subjects:
            self._progress.ended(subject)

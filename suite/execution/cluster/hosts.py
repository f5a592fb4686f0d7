"""Which hosts a run may use. Each worker is looked at before it is given any work."""

import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pybench.runners.machine import source_digest, versions
from pybench.suite.errors import Stopped
from pybench.suite.execution.cluster.connection import Connection
from pybench.suite.execution.cluster.identity import DASK_PACKAGES
from pybench.suite.execution.progress import Progress


@dataclass(frozen=True)
class Host:
    id: str
    place: str
    machine_id: str
    machine: dict[str, Any]
    cores: int
    addresses: tuple[str, ...]
    """Of those of its workers that have the most cores."""


class Hosts:
    def __init__(self, connection: Connection, progress: Progress, required: Mapping[str, str]) -> None:
        """`required` are the versions of a run that already has rows. A new run has none."""
        self._connection, self._progress = connection, progress
        self.versions = dict(required)
        self.addresses: set[str] = set()
        self.accepting: set[str] = set()
        """Dask gives no task to the others, which are paused for lack of memory, or retiring."""
        self._usable: dict[str, dict[str, Any]] = {}
        self._left_out: dict[str, str] = {}

    @property
    def usable(self) -> list[Host]:
        workers: dict[str, dict[str, dict[str, Any]]] = {}
        for address, facts in sorted(self._usable.items(), key=lambda item: -item[1]["cores"]):
            if address in self.accepting:
                workers.setdefault(facts["host"], {})[address] = facts
        return [_host(own) for own in workers.values()]

    def refresh(self) -> None:
        self.addresses = self._connection.addresses()
        self.accepting = self._connection.addresses(accepting=True) & self.addresses
        # A worker with a fixed port comes back under its old address, perhaps mended.
        self._left_out = {
            address: why for address, why in self._left_out.items() if address in self.addresses
        }
        self._usable = {
            address: facts for address, facts in self._usable.items() if address in self.addresses
        }
        if new := sorted(self.addresses - {*self._usable, *self._left_out}):
            self._admit(self._connection.describe(new))

    def await_host(self, deadline: float) -> None:
        """Raises `Stopped` if no usable worker has come by `deadline`, or if all are left out."""
        scheduler = self._connection.scheduler
        self.refresh()
        if not self.addresses:
            self._progress.say(f"waiting up to {scheduler.wait:g} s for a worker")
        while not self.usable:
            if self.addresses and self.addresses <= set(self._left_out):
                raise Stopped(
                    f"no worker of the scheduler {scheduler.name} can be used "
                    f"({self._left_out[min(self.addresses)]}). Start workers in an environment like this one"
                )
            if time.monotonic() > deadline and self._usable:
                raise Stopped(
                    f"the workers of the scheduler {scheduler.name} have been paused or retiring for "
                    f"{scheduler.wait:g} s. Give them more memory, or start another"
                )
            if time.monotonic() > deadline:
                raise Stopped(
                    f"the scheduler {scheduler.name} has had no workers for {scheduler.wait:g} s. "
                    "Start one with `dask worker`, or raise --scheduler-wait"
                )
            time.sleep(0.2)
            self.refresh()

    def leave_out(self, address: str, cause: str) -> None:
        self._usable.pop(address, None)
        self._left_out[address] = f"{address}: {cause}"
        self._progress.warn(f"the worker {address} is left out: {cause}")

    def _admit(self, answers: Mapping[str, dict[str, Any] | str]) -> None:
        able = {}
        for address, answer in answers.items():
            if isinstance(answer, str):
                self.leave_out(address, answer)
            elif obstacle := _obstacle(answer):
                self.leave_out(address, obstacle)
            else:
                able[address] = answer
                self._compare_dask(f"the worker {address}", answer["dask"])
        if able and not self.versions:
            self._choose_versions(able)
        for address, facts in able.items():
            if differences := _differences(facts["versions"], self.versions):
                self.leave_out(address, f"it has other versions than this run: {differences}")
            else:
                self._usable[address] = facts

    def check_scheduler(self) -> None:
        self._compare_dask("the scheduler", self._connection.scheduler_versions())

    def _compare_dask(self, who: str, found: Mapping[str, str]) -> None:
        """Dask wants one version everywhere, but often works without."""
        own = {name: version for name, version in versions(DASK_PACKAGES).items() if name in DASK_PACKAGES}
        if differences := _differences(found, own):
            self._progress.warn(f"{who} has another Dask than this client, which may fail: {differences}")

    def _choose_versions(self, workers: Mapping[str, dict[str, Any]]) -> None:
        """A run has one set of versions: the client's if any worker has it, else the commonest."""
        own = versions()
        counts = Counter(tuple(facts["versions"].items()) for facts in workers.values())
        self.versions = dict(max(counts, key=lambda each: (dict(each) == own, counts[each])))
        if differences := _differences(self.versions, own):
            named = [address for address, facts in workers.items() if facts["versions"] == self.versions]
            self._progress.warn(
                f"the workers ({', '.join(named)}) have other versions than this client: {differences}. "
                "The run records the workers'"
            )


def _host(workers: Mapping[str, dict[str, Any]]) -> Host:
    best = next(iter(workers.values()))
    alike = tuple(address for address, facts in workers.items() if facts["place"] == best["place"])
    return Host(best["host"], best["place"], best["machine_id"], best["machine"], best["cores"], alike)


def _obstacle(facts: Mapping[str, Any]) -> str:
    """Why a worker could not even read this client's orders, or would carry them out differently."""

    def essential(all_versions: Mapping[str, str]) -> dict[str, str]:
        python = all_versions["python"].rpartition(".")[0]
        return {"python": python, "pybench-suite": all_versions["pybench-suite"]}

    if differences := _differences(essential(facts["versions"]), essential(versions())):
        return f"it has other versions than this client: {differences}"
    if facts["source"] != source_digest():
        return "its pybench has this client's version number, but other source code"
    return ""


def _differences(found: Mapping[str, str], wanted: Mapping[str, str]) -> str:
    return "; ".join(
        f"{name} {found.get(name)}, not {version}"
        for name, version in wanted.items()
        if found.get(name) != version
    )

"""A run's supply of workers: their limits, their scratch space, and their turns on the machine."""

import contextlib
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from pybench.runners import system
from pybench.runners.job import Job
from pybench.suite.cache import cache_root, scratch_space
from pybench.suite.options import DEFAULT_TIMEOUT_SECONDS, RunOptions
from pybench.suite.settings import Settings
from pybench.suite.supervision import Cancelled, run_job
from pybench.suite.turns import turn

OnPhase = Callable[[str], None]

_MEMORY_SHARE = 0.8
_BYTES_PER_BUILD = 2 << 30  # what g++ takes for a large Pythran module


class Workers:
    def __init__(self, scratch: Path, options: RunOptions) -> None:
        self.scratch = scratch
        self.options = options
        self.slots = max(1, min(system.usable_cores(), system.usable_memory() // _BYTES_PER_BUILD))
        self.salt = secrets.token_hex() if options.no_cache else ""
        self._pool = ThreadPoolExecutor(self.slots)
        self._cancel = threading.Event()

    def start(self, job: Job, on_phase: OnPhase = lambda _: None) -> Future[Any]:
        """Run a job beside others, never beside a timing."""
        return self._pool.submit(self._run, job, on_phase, alone=False)

    def run_alone(self, job: Job, on_phase: OnPhase = lambda _: None) -> Any:
        """Run a job while nothing else of pybench's runs on this machine."""
        return self._run(job, on_phase, alone=True)

    def forget_builds(self) -> None:
        """From now on, reuse nothing that was built before."""
        self.salt = secrets.token_hex()

    def cancel(self) -> None:
        """End every job, now and from now on. Any thread may call this."""
        self._cancel.set()

    def close(self) -> None:
        self.cancel()
        self._pool.shutdown(cancel_futures=True)

    def _run(self, job: Job, on_phase: OnPhase, alone: bool) -> Any:
        asked = time.monotonic()

        def while_waiting() -> None:
            if self._cancel.is_set():
                raise Cancelled
            if time.monotonic() - asked > 1:
                on_phase("waiting for another run")

        job = replace(
            job,
            cache=str(cache_root()),
            cache_salt=self.salt,
            scratch=str(self.scratch),
            seed=self.options.seed or 0,
            dtype=self.options.dtype,
            memory_limit=self.options.memory_limit or int(_MEMORY_SHARE * system.usable_memory()),
        )
        with turn(alone, while_waiting):
            return run_job(job, self.options.timeout or DEFAULT_TIMEOUT_SECONDS, on_phase, self._cancel)


@contextlib.contextmanager
def open_workers(options: RunOptions, settings: Settings) -> Iterator[Workers]:
    with (
        scratch_space(settings.cache_limit) as scratch,
        contextlib.closing(Workers(scratch, options)) as workers,
    ):
        yield workers


def cores_for(threads: int, rotation: int) -> list[int]:
    """The cores to pin to. Rounds rotate through them, so that one busy core does not spoil every process."""
    cores = system.allowed_cores()
    return sorted({cores[(rotation * threads + i) % len(cores)] for i in range(threads)})

"""A run's supply of workers: their limits, their scratch space, and their turns on the machine."""

import contextlib
import secrets
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

from pybench.kernels.catalog import bundled_files
from pybench.runners import system
from pybench.runners.worker.job import Job
from pybench.suite.cache import cache_root, scratch_space
from pybench.suite.execution.machine_lock import lock_machine
from pybench.suite.execution.progress import Progress
from pybench.suite.execution.supervision import Cancelled, Supervised
from pybench.suite.planning.environments import examine
from pybench.suite.planning.options import DEFAULT_TIMEOUT_SECONDS, RunOptions
from pybench.suite.planning.settings import Settings

OnPhase = Callable[[str], None]

_MEMORY_SHARE = 0.8
_BYTES_PER_BUILD = 2 << 30  # what g++ takes for a large Pythran module


class Workers:
    def __init__(self, scratch: Path, options: RunOptions, progress: Progress | None = None) -> None:
        self.scratch, self._python, self._progress = scratch, options.python, progress or Progress()
        self._timeout = options.timeout or DEFAULT_TIMEOUT_SECONDS
        self._memory_limit = options.memory_limit or int(_MEMORY_SHARE * system.usable_memory())
        self.slots = max(1, min(system.usable_cores(), system.usable_memory() // _BYTES_PER_BUILD))
        self.salt = secrets.token_hex() if options.no_cache else ""
        self._pool = ThreadPoolExecutor(self.slots)
        self._cancel = threading.Event()
        self._paused: set[Supervised] = set()

    def start(self, job: Job, on_phase: OnPhase | None = None) -> Future[Any]:
        """Run a job beside others, never beside a timing."""
        return self._pool.submit(self._run, job, on_phase or self._say_if_waiting, alone=False)

    def run_alone(self, job: Job, on_phase: OnPhase = lambda _: None) -> Any:
        """Run a job while nothing else of pybench's runs on this machine."""
        return self._run(job, on_phase, alone=True)

    def start_paused(self, job: Job, on_phase: OnPhase) -> Future[Supervised]:
        """Load a timing beside other jobs. It then stands still until `finish_alone`."""
        return self._pool.submit(self._run_until_paused, job, on_phase)

    def alternate(self, processes: list[Supervised], on_phase: OnPhase) -> None:
        """Let paused processes run in turn, each until its next pause. `finish_alone` has their results."""
        with self._locked(True, on_phase):
            while processes:
                processes = [process for process in processes if process.run_until_paused()]

    def finish_alone(self, process: Supervised, on_phase: OnPhase) -> Any:
        with self._locked(True, on_phase), contextlib.closing(process):
            self._paused.remove(process)
            return process.finish(on_phase)

    def paused_cpu_seconds(self) -> float:
        return sum(process.cpu_seconds() for process in self._paused)

    def forget_builds(self) -> None:
        """From now on, reuse nothing that was built before."""
        self.salt = secrets.token_hex()

    def cancel(self) -> None:
        """End every job, now and from now on. Any thread may call this."""
        self._cancel.set()

    @contextlib.contextmanager
    def time_limit(self, seconds: float) -> Iterator[None]:
        """When the time is up, every job ends and the block is left. The workers can then be used again."""
        timer = threading.Timer(seconds, self.cancel)
        timer.start()
        try:
            with contextlib.suppress(Cancelled):
                yield
        finally:
            timer.cancel()
            timer.join()
        self.close()
        self._pool, self._cancel = ThreadPoolExecutor(self.slots), threading.Event()

    def close(self) -> None:
        self.cancel()
        self._pool.shutdown(cancel_futures=True)
        while self._paused:
            self._paused.pop().close()

    def _run(self, job: Job, on_phase: OnPhase, alone: bool) -> Any:
        with self._locked(alone, on_phase), contextlib.closing(self._launch(job)) as process:
            return process.finish(on_phase)

    def _run_until_paused(self, job: Job, on_phase: OnPhase) -> Supervised:
        with self._locked(False, on_phase):
            process = self._launch(replace(job, pauses=True))
            try:
                process.run_until_paused()
            except BaseException:
                process.close()
                raise
            self._paused.add(process)
            return process

    def _locked(self, alone: bool, on_phase: OnPhase) -> AbstractContextManager[None]:
        def give_up_if_cancelled() -> None:
            if self._cancel.is_set():
                raise Cancelled

        return lock_machine(alone, give_up_if_cancelled, on_phase)

    def _say_if_waiting(self, phase: str) -> None:
        if phase.startswith("waiting"):
            self._progress.say(phase)

    def _launch(self, job: Job) -> Supervised:
        python, file = job.python or self._python, Path(job.file)
        is_bundled = bundled_files().get(file.stem) == file
        job = replace(
            job,
            python=python,
            file=examine(python).bundled[file.stem] if python and is_bundled else job.file,
            cache=str(cache_root()),
            cache_salt=self.salt,
            scratch=str(self.scratch),
            memory_limit=self._memory_limit,
        )
        return Supervised(job, self._timeout, self._cancel)


@contextlib.contextmanager
def open_workers(
    options: RunOptions, settings: Settings, progress: Progress | None = None
) -> Iterator[Workers]:
    with (
        scratch_space(settings.cache_limit) as scratch,
        contextlib.closing(Workers(scratch, options, progress)) as workers,
    ):
        yield workers


def cores_for(threads: int, rotation: int) -> list[int]:
    """The cores to pin to. Rounds rotate through them, so that one busy core does not spoil every process."""
    fast, cores = system.fast_cores(), system.allowed_cores()
    if threads > len(fast):  # the same mixture of kinds every time
        cores, rotation = [*fast, *(core for core in cores if core not in fast)], 0
    else:
        cores = fast
    return sorted({cores[(rotation * threads + i) % len(cores)] for i in range(threads)})

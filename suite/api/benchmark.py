"""`Benchmark`: times the blocks of `with` statements."""

import contextlib
import copy
import io
import math
import numbers
import sys
import textwrap
import threading
import time
from collections.abc import Iterator
from types import FrameType
from typing import Any

from pybench.runners.failures import Status
from pybench.runners.machine import this_machine
from pybench.runners.measure.probes import probe_seconds
from pybench.runners.system import usable_cores
from pybench.runners.worker.job import Sampling
from pybench.suite.api.block_results import KERNEL, BlockResults, TimedBlock
from pybench.suite.api.blocks.functions import names_assigned, standalone
from pybench.suite.api.blocks.jitting import JaxBlock
from pybench.suite.api.blocks.plan import Plan, as_written
from pybench.suite.api.blocks.replay import Replay
from pybench.suite.api.blocks.source import block_at
from pybench.suite.api.messages import tell
from pybench.suite.errors import BadInput
from pybench.suite.labels import Labels, describe
from pybench.suite.records import Case, Measurement, Process
from pybench.suite.text import counted, format_seconds


class Benchmark(BlockResults):
    """Times blocks of code in this process.

        bench = Benchmark(repeat=20)
        for N in 100, 10_000:
            x = np.ones(N)
            with bench(method="sum", N=N):
                x.sum()
        print(bench)

    Each block gets `repeat` samples, spread over at least `min_duration_per_repeat` seconds each.
    `verbose` prints the set-up and the code that is timed. `quiet` leaves out each block's line.
    """

    repeat: int
    min_duration_per_repeat: float
    verbose: bool
    quiet: bool

    def __init__(
        self,
        repeat: int = 7,
        min_duration_per_repeat: float = 0.02,
        *,
        verbose: bool = False,
        quiet: bool = False,
    ) -> None:
        super().__init__()
        seconds: Any = min_duration_per_repeat
        if not isinstance(repeat, numbers.Integral) or isinstance(repeat, bool) or repeat < 1:
            raise BadInput(f"repeat takes a whole number, 1 or more; not {repeat!r}")
        if not isinstance(seconds, numbers.Real) or not 0 <= seconds < math.inf:
            raise BadInput(f"min_duration_per_repeat takes a number of seconds, 0 or more; not {seconds!r}")
        self.repeat, self.min_duration_per_repeat = int(repeat), float(seconds)
        self.verbose, self.quiet = verbose, quiet

    def __call__(self, /, **labels: Any) -> contextlib.AbstractContextManager[None]:
        """The block under `with bench(...)` runs once as written, and is then timed. Any labels will do."""
        if _thread.is_replaying:
            return contextlib.nullcontext()  # a block inside the block that is being timed
        # The caller may go on changing a list that it gave as a label.
        return _With(self, {name: copy.copy(v) if type(v) is list else v for name, v in labels.items()})

    def _record(self, labels: Labels, replay: Replay, jax: JaxBlock | None, first_run_s: float) -> None:
        sampling = Sampling(self.repeat, self.repeat, self.repeat * self.min_duration_per_repeat, math.inf)
        output = _Discard()
        with replay.state.preserved():
            with _replaying(replay, output):
                plan = jax.plan() if jax else as_written(replay)
            if self.verbose:
                _print_code(plan)
            output.was_used, probe_before = False, probe_seconds()
            with _replaying(replay, output):
                timing = plan.timer.measure(sampling)
        probe_s = (probe_before + probe_seconds()) / 2
        measurement = Measurement(
            Case(KERNEL, "", "", "", "", usable_cores(), plan.device, this_machine().id),
            Status.OK,
            compile_s=plan.facts.get("compilation_time", 0.0),
            # The first run of a jitted block compiled too, and a plot adds this to the compile time.
            first_call_s=timing.first_call_s if plan.facts.get("jitted") else first_run_s,
            cpu_over_wall=timing.cpu_over_wall,
            page_faults=timing.page_faults,
        ).with_processes([Process(timing.seconds, probe_s, timing.contention, timing.calls_per_sample)])
        printing = ["what the timed calls printed was discarded"] * output.was_used
        measurement = measurement.with_notes(*plan.notes, *replay.notes, *timing.notes, *printing)
        block = TimedBlock(labels, measurement, first_run_s, replay.block.text, plan.facts)
        self._blocks.append(block)
        if not self.quiet:
            effort = f"{counted(self.repeat, 'sample')} of {counted(timing.calls_per_sample, 'call')}"
            result = f"{format_seconds(measurement.median_s)} {block.spread} (median of {effort})"
            tell(
                ": ".join(
                    filter(None, [describe(labels), "; ".join(filter(None, [result, measurement.notes]))])
                )
            )


class _Thread(threading.local):
    is_replaying = False
    own_seconds = 0.0
    """The time spent on setting up and timing blocks, which is no part of an outer block's first run."""


_thread = _Thread()


class _With:
    def __init__(self, benchmark: Benchmark, labels: Labels) -> None:
        self._benchmark, self._labels = benchmark, labels

    def __enter__(self) -> None:
        entered, frame = time.perf_counter(), sys._getframe(1)
        self._replay = Replay(standalone(block_at(frame)), frame)
        self._jax = self._jax_block()
        self._own_seconds = _thread.own_seconds = _thread.own_seconds + time.perf_counter() - entered
        self._start = time.perf_counter()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        ended = time.perf_counter()
        if kind is not None:
            return
        if jax := self._jax or self._jax_block():  # the block itself may have imported it
            ended += self._wait_for_assigned(jax, sys._getframe(1))
        first_run_s = ended - self._start - (_thread.own_seconds - self._own_seconds)
        replay, self._jax = self._replay, None
        del self._replay  # it holds copies of the user's arrays
        replay.first_run_ended()
        self._benchmark._record(self._labels, replay, jax, first_run_s)
        _thread.own_seconds += time.perf_counter() - ended

    def _jax_block(self) -> JaxBlock | None:
        jax = sys.modules.get("jax")
        return JaxBlock(jax, self._replay) if jax else None

    def _wait_for_assigned(self, jax: JaxBlock, frame: FrameType) -> float:
        known = frame.f_globals | dict(frame.f_locals)
        return jax.seconds_until_ready([known.get(name) for name in names_assigned(self._replay.block)])


class _Discard(io.TextIOBase):
    was_used = False

    def write(self, text: str) -> int:
        self.was_used = True
        return len(text)


@contextlib.contextmanager
def _replaying(replay: Replay, output: Any) -> Iterator[None]:
    _thread.is_replaying = True
    try:
        with contextlib.redirect_stdout(output):
            yield
    except Exception as error:
        error.add_note(
            f"pybench: the block at {replay.block.place} ran once, but failed when it was repeated for "
            "timing. It must be able to run again: set up inside the block whatever it uses up"
        )
        raise
    finally:
        _thread.is_replaying = False


def _print_code(plan: Plan) -> None:
    for heading, code in (("Setup code:", plan.set_up), ("Benchmarked code:", plan.timed_code)):
        print(heading, textwrap.indent(code, "    "), sep="\n", flush=True)

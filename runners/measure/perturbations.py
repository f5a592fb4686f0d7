"""Ways to run NumPy again that change nothing but its rounding.

Most come as a pair of opposites, of which the smaller effect counts. Rounding errors show on both sides,
while a tie that `floor` or `<` breaks jumps on one side only, and must not pass for rounding.
"""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from types import FrameType
from typing import Any

import numpy as np

from pybench.runners import system
from pybench.runners.compiler.trees import with_arrays
from pybench.runners.measure.arguments import Arguments
from pybench.runners.measure.outputs import leaves

_NUDGES = 3
_MOST_ULPS = 4
_MIXER = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio
_WIDER = {"e": "f", "f": "d", "d": "g", "F": "D", "D": "G"}
_LONG_DOUBLE_SECONDS = 0.05  # it has no BLAS, so a product takes hundreds of times as long


@dataclass(frozen=True)
class Perturbation:
    arguments: Callable[[Arguments], Arguments] = tuple
    """Takes private copies, which it may change."""
    conditions: Callable[[], AbstractContextManager[object]] = contextlib.nullcontext


def perturbations(call_seconds: float) -> Iterator[tuple[Perturbation, ...]]:
    """The cheapest and most telling first."""
    for number in range(_NUDGES):
        yield tuple(Perturbation(partial(_nudged, number=number, sign=sign)) for sign in (1, -1))
    # Moving the inputs shows neither what a formula absorbs, as in 1 - cos(x), nor data made in the kernel.
    widened = partial(_widened, past_double=call_seconds < _LONG_DOUBLE_SECONDS)
    yield (Perturbation(partial(with_arrays, widened)),)
    yield tuple(Perturbation(conditions=partial(system.directed_rounding, up)) for up in (True, False))


def _nudged(args: Arguments, number: int, sign: int) -> Arguments:
    arrays = {id(leaf): leaf for leaf in leaves(args) if isinstance(leaf, np.ndarray)}
    for array in arrays.values():
        if array.dtype.char in _WIDER and array.dtype.isnative:
            was_writeable, array.flags.writeable = array.flags.writeable, True
            for part in (array.real, array.imag) if array.dtype.kind == "c" else (array,):
                _nudge(np.atleast_1d(part), number, sign)
            array.flags.writeable = was_writeable
    return args


def _nudge(values: np.ndarray, number: int, sign: int) -> None:
    """By a few units in the last place. Equal values stay equal, and round ones, such as 0 or 2.5, stay."""
    bits = values.view(f"i{values.itemsize}")
    mixed = (np.abs(bits).astype(np.uint64) * np.uint64(_MIXER * (2 * number + 1) % 2**64)) >> np.uint64(40)
    steps = (mixed % _MOST_ULPS + 1).astype(bits.dtype) * np.where(mixed & _MOST_ULPS, sign, -sign)
    is_round = bits % (1 << np.finfo(values.dtype).nmant // 2) == 0
    bits += np.where(is_round | ~np.isfinite(values), 0, steps).astype(bits.dtype)


def _widened(value: Any, past_double: bool) -> Any:
    wider = _WIDER.get(value.dtype.char)
    return value.astype(wider) if wider and (past_double or wider not in "gG") else value


@contextlib.contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """A loop that waits for a value to settle may never end under other rounding or in mixed precision."""
    deadline, previous = time.monotonic() + seconds, sys.gettrace()

    def watch(frame: FrameType, event: str, _: object) -> Any:
        if time.monotonic() > deadline:
            raise TimeoutError
        return watch

    sys.settrace(watch)
    try:
        yield
    finally:
        sys.settrace(previous)

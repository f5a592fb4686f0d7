"""Says what a search found, and how to get it again."""

import json
import os
import shlex
from collections.abc import Iterator

from pybench.runners.registry import REFERENCE
from pybench.suite.execution.notes import break_even_calls
from pybench.suite.planning.plan import PlannedCase
from pybench.suite.records import Measurement
from pybench.suite.tables.standings import beats
from pybench.suite.text import counted, format_ratio, format_seconds, listed
from pybench.suite.tuning.search import needs_fast_math, ranking
from pybench.suite.tuning.tuner import Tuning


def verdict(tuning: Tuning) -> Iterator[str]:
    """There must be a winner."""
    tried, (winner, *others) = tuning.tried, ranking(tuning.tried)
    best, numpy = tried[winner], tried[tuning.reference]
    yield f"Winner: {_name(best)}, the fastest of {counted(len(tried), 'candidate')} tried"
    yield f"  time: {format_seconds(best.median_s)}" + (
        f", and {format_seconds(best.notable_untimed_s)} untimed" if best.notable_untimed_s else ""
    )
    yield f"  gain: {_ratio(numpy, best)} as fast as {numpy.case.kernel} on NumPy"
    if ties := [_name(tried[each]) for each in others if not beats(best, tried[each])]:
        yield f"  ties, within the noise: {listed(ties)}"
    calls = break_even_calls(best, numpy)
    build = f"for a build of {format_seconds(best.compile_s)}"
    yield f"  break-even: {f'{calls:,} calls, {build}' if calls else 'at once, with nothing to build'}"
    exact = next((tried[each] for each in others if not needs_fast_math(each)), None)
    if needs_fast_math(winner) and exact:
        yield f"  fast-math: needed. Without it, {_name(exact)} takes {_ratio(exact, best)} as long"
    else:
        yield "  fast-math: not needed"
    if untried := len(tuning.search.worth_trying(tried)):
        yield f"warning: {counted(untried, 'promising candidate')} went untried. Give a larger --budget"
    if winner not in tuning.confirmed:
        yield "warning: the winner was measured only once, so it may be the luckiest. Give a larger --budget"
    yield from _reproduction(winner)


def _reproduction(winner: PlannedCase) -> Iterator[str]:
    variant, kernel, options = winner.variant, winner.kernel, winner.options
    name = variant.name if variant.framework == REFERENCE else f"{variant.framework}:tuned"
    yield ""
    if variant.framework != REFERENCE:
        yield "Its entry for pybench.toml:"
        yield f'[variants."{name}"]'
        yield f"options = {_toml(variant.options)}"
        if variant.passes:
            yield f"passes = {_toml(list(map(os.path.relpath, variant.passes)))}"
        if variant.source:
            yield f"source = {_toml(os.path.relpath(variant.source))}"
        yield ""
    flags = {
        "kernel": kernel.name if kernel.is_bundled else f"{os.path.relpath(kernel.file)}:{kernel.function}",
        "size": winner.case.size if winner.params else None,
        "frameworks": ",".join(dict.fromkeys([REFERENCE, name])),
        "threads": winner.case.threads,
        "dtype": options.dtype,
        "device": options.device,
    }
    words = [word for flag, value in flags.items() if value for word in (f"--{flag}", str(value))]
    yield f"To measure it again: pybench run {shlex.join(words)}"


def _toml(value: object) -> str:
    if not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    pairs = (f"{key if key.isidentifier() else _toml(key)} = {_toml(item)}" for key, item in value.items())
    return f"{{ {', '.join(pairs)} }}" if value else "{}"


def _name(measurement: Measurement) -> str:
    return f"{measurement.label} on {counted(measurement.case.threads, 'thread')}"


def _ratio(slower: Measurement, faster: Measurement) -> str:
    assert slower.median_s and faster.median_s
    return format_ratio(slower.median_s / faster.median_s)

"""A kernel's bar charts, each bar with the distribution of its samples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pybench.suite.records import Measurement
from pybench.suite.report.contents import MachineResults, flags_of
from pybench.suite.report.geometry import LogScale
from pybench.suite.store.latest import Result, by_workload

_BINS = 40
_SHORT_NAME = 22


@dataclass(frozen=True)
class Histogram:
    """On a logarithmic axis of its own, from the fastest sample to the slowest."""

    path: str
    """In a box 100 wide and 20 high."""
    median_place: float
    fastest: float
    slowest: float
    samples: int
    processes: int


@dataclass(frozen=True)
class Bar:
    """A failed case has a name and a measurement, and nothing to draw."""

    name: str
    measurement: Measurement
    flags: tuple[str, ...]
    speedup: float | None = None
    length: float = 0
    whisker: tuple[float, float] | None = None
    histogram: Histogram | None = None


@dataclass(frozen=True)
class BarChart:
    title: str
    bars: Sequence[Bar]
    has_long_names: bool


def bar_charts(machine: MachineResults, kernel: str) -> list[BarChart]:
    """One for each workload. But a bar alone says nothing, so lone ones, as of free labels, share a chart."""
    workloads = by_workload(machine.kernels[kernel])
    lone = [results[0] for results in workloads if len(results) == 1]
    charts = [
        _chart(
            machine.workload_text(results[0].measurement.case),
            [(result.measurement.label, result) for result in results],
        )
        for results in workloads
        if len(results) > 1 or len(lone) == 1
    ]
    if len(lone) > 1:
        names = [f"{machine.workload_text(r.measurement.case)} · {r.measurement.label}" for r in lone]
        charts.append(_chart("", list(zip(names, lone, strict=True))))
    return charts


def _chart(title: str, named: Sequence[tuple[str, Result]]) -> BarChart:
    measurements = [result.measurement for _, result in named]
    longest = max(max(m.median_s or 0, m.q3_s or 0) for m in measurements)
    bars = [_bar(name, result, longest) for name, result in named]
    return BarChart(title, bars, any(len(bar.name + "".join(bar.flags)) > _SHORT_NAME for bar in bars))


def _bar(name: str, result: Result, longest: float) -> Bar:
    measurement = result.measurement
    median, q1, q3 = measurement.median_s, measurement.q1_s, measurement.q3_s
    if not measurement.ok or not median:
        return Bar(name, measurement, flags_of(result))

    def place(seconds: float) -> float:
        return round(100 * seconds / longest, 1)

    return Bar(
        name,
        measurement,
        flags_of(result),
        speedup=None if measurement.is_reference else result.speedup,
        length=max(place(median), 0.5),
        whisker=(place(q1), place(q3)) if q1 and q3 else None,
        histogram=_histogram(measurement, median),
    )


def _histogram(measurement: Measurement, median: float) -> Histogram | None:
    seconds = [sample for process in measurement.processes for sample in process.seconds]
    if not seconds:
        return None
    fastest, slowest, width = min(seconds), max(seconds), 100 / _BINS
    scale = LogScale((fastest, slowest), least_ratio=1.001)
    counts = Counter(int(scale.place(sample) / width) for sample in seconds)
    tallest = max(counts.values())
    # A lone outlier stays visible beside a tall peak.
    heights = {index: max(round(20 * count / tallest), 2) for index, count in sorted(counts.items())}
    path = "".join(f"M{index * width:g} 20v-{height}h2v{height}" for index, height in heights.items())
    return Histogram(path, scale.place(median), fastest, slowest, len(seconds), len(measurement.processes))

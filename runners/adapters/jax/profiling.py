"""Times each of XLA's fused operations in one call."""

import time
from collections import defaultdict
from pathlib import Path

import jax

from pybench.runners.adapter import Request
from pybench.runners.adapters.jax import hlo
from pybench.runners.adapters.jax.calls import DeviceCall
from pybench.runners.adapters.jax.compilation import Compilation
from pybench.runners.adapters.jax.inspection import location
from pybench.runners.explanation import Profile, Region

_END = "end: "


def profile(request: Request, folder: Path) -> Profile:
    compilation = Compilation(request)
    compiled = DeviceCall(compilation.executable, compilation.traced.convention, compilation.device)
    compiled.call(compiled.prepare(request.args))
    prepared = compiled.prepare(request.args)
    options = jax.profiler.ProfileOptions()
    options.python_tracer_level = 0
    with jax.profiler.trace(folder, profiler_options=options):
        began = time.perf_counter()
        compiled.call(prepared)
        seconds = time.perf_counter() - began

    module = hlo.Module(compilation.executable.as_text())
    instructions = {instruction.name: instruction for instruction in module.executed()}
    spans = _spans(next(folder.rglob("*.xplane.pb")), set(instructions))
    first = min((start for runs in spans.values() for start, _ in runs), default=0.0)
    regions, notes = list[Region](), list[str]()
    for name, runs in spans.items():
        instruction = instructions[name]
        inner = [part.name for called in instruction.called for part in module.computations[called]]
        if instruction.operation != "fusion" and not spans.keys().isdisjoint(inner):
            continue  # a loop or a branch whose parts are timed themselves
        if instruction.operation == "call" and not notes:
            notes.append("XLA compiled a whole loop into one function, which can only be timed as one region")
        where, total = (
            location(request, module.lines_of(instruction)),
            sum(end - start for start, end in runs),
        )
        regions.append(Region(name, runs[0][0] - first, total, where, len(runs)))
    return Profile(seconds, sorted(regions, key=lambda region: region.start_s), notes=notes)


def _spans(file: Path, names: set[str]) -> dict[str, list[tuple[float, float]]]:
    """When each operation began and ended, each time that it ran."""
    planes = jax.profiler.ProfileData.from_file(str(file)).planes
    events = [event for plane in planes for line in plane.lines for event in line.events]
    spans: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for event in sorted(events, key=lambda event: event.start_ns):
        name, start = event.name.removeprefix(_END), event.start_ns / 1e9
        end = start + event.duration_ns / 1e9
        if event.name in names:
            spans[name].append((start, end))
        elif name in spans:  # work that was handed to other threads ends with an event of its own
            spans[name][-1] = (spans[name][-1][0], max(end, spans[name][-1][1]))
    return spans

"""Times the regions inside a call, and writes them as CSV and as a Chrome trace."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pybench.runners.explanation import Profile, Region
from pybench.suite.errors import BadInput, JobFailed
from pybench.suite.execution.execute import QUICK, Executor
from pybench.suite.execution.progress import Progress
from pybench.suite.execution.workers import Workers, cores_for
from pybench.suite.planning.plan import PlannedCase
from pybench.suite.records import Measurement
from pybench.suite.store.format import CASE_COLUMNS, csv_bytes
from pybench.suite.text import file_name

WHOLE_CALL = "whole call"


@dataclass(frozen=True)
class Profiled:
    measurement: Measurement
    """Of the ordinary build, which is checked against NumPy before any profile is taken."""
    profile: Profile | None = None

    def totals(self) -> list[Region]:
        """Each region once, with its executions added up, the dearest first."""
        totals: dict[tuple[str, str], Region] = {}
        for region in self.profile.regions if self.profile else ():
            first = totals.get(key := (region.name, region.location), replace(region, seconds=0.0, count=0))
            totals[key] = replace(
                first, seconds=first.seconds + region.seconds, count=first.count + region.count
            )
        return sorted(totals.values(), key=lambda region: -region.seconds)


def profile_cases(planned: Sequence[PlannedCase], workers: Workers, progress: Progress) -> Iterator[Profiled]:
    progress.expect(len(planned))
    for finished in Executor(workers, progress).measure(planned, QUICK):
        measurement = finished.measurement
        try:
            yield Profiled(
                measurement, _profile(finished.planned, measurement, workers) if measurement.ok else None
            )
        except JobFailed as failure:
            yield Profiled(Measurement(measurement.case, failure.status, str(failure)))


def write_profile(profiled: Profiled, folder: Path, several_threads: bool) -> list[Path]:
    case, profile = profiled.measurement.case, profiled.profile
    assert profile is not None
    rows = [
        [*case, r.name, r.location, r.count, r.seconds, r.seconds / profile.seconds]
        for r in profiled.totals()
    ]
    events = [
        {
            "name": region.name,
            "ph": "X",
            "ts": region.start_s * 1e6,
            "dur": region.seconds * 1e6,
            "pid": 1,
            "tid": lane,
            "args": {"location": region.location, "count": region.count},
        }
        for region, lane in _in_lanes(profile.regions)
    ]
    title = {"name": "process_name", "ph": "M", "pid": 1, "tid": 1, "ts": 0, "args": {"name": str(case)}}
    contents = {
        "csv": csv_bytes([(*CASE_COLUMNS, "region", "location", "count", "seconds", "share")], rows),
        "json": json.dumps({"traceEvents": [*events, title]}).encode(),
    }
    stem = file_name(
        case.kernel, *case.framework.split(":"), case.size, f"threads{case.threads}" * several_threads
    )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for extension, content in contents.items():
            (folder / f"{stem}.{extension}").write_bytes(content)
    except OSError as error:
        raise BadInput(f"cannot write to {folder}: {error.strerror}. Choose another --output") from error
    return [folder / f"{stem}.{extension}" for extension in contents]


def _profile(planned: PlannedCase, measurement: Measurement, workers: Workers) -> Profile:
    job = planned.job("pybench.runners.worker.inspection_tasks:profile_call")
    fields = workers.run_alone(replace(job, cores=cores_for(job.threads, 0))) or {
        "seconds": measurement.median_s
    }
    profile = Profile(**fields | {"regions": [Region(**region) for region in fields.get("regions", ())]})
    counters = {"page faults": round(measurement.page_faults or 0), **profile.counters}
    if profile.regions:
        return replace(profile, counters=counters)
    note = f"{planned.variant.framework} gives no times inside this call, so only the whole call is shown"
    return Profile(
        profile.seconds, [Region(WHOLE_CALL, 0.0, profile.seconds)], counters, [note, *profile.notes]
    )


def _in_lanes(regions: Sequence[Region]) -> Iterator[tuple[Region, int]]:
    """A trace viewer drops events that partly overlap on one thread, so those go on further ones."""
    free_from: list[float] = []
    for region in sorted(regions, key=lambda region: region.start_s):
        lane = next((i for i, time in enumerate(free_from) if time <= region.start_s), len(free_from))
        free_from[lane : lane + 1] = [region.start_s + region.seconds]
        yield region, lane + 1

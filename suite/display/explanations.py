"""What `inspect` and `profile` print."""

from collections.abc import Sequence
from pathlib import Path

from pybench.runners.failures import Status
from pybench.suite.display.terminal import say, say_verbatim, show_table, status_style
from pybench.suite.errors import unknown
from pybench.suite.explain import inspecting
from pybench.suite.explain.inspecting import BUFFER_HEADINGS, Inspected
from pybench.suite.explain.profiling import Profiled
from pybench.suite.records import Case
from pybench.suite.tables.model import Table
from pybench.suite.text import format_seconds, one_line

_DEAREST_REGIONS = 25
_LOG_LINES = 40


def show_failure(case: Case, status: Status, message: str, log: str = "") -> None:
    """For a command that keeps no log files, so an error's log is shown here."""
    say(f"{case}: {status}: {one_line(message)}", status_style(status), stderr=True)
    if status is Status.ERROR:
        for line in log.splitlines()[-_LOG_LINES:]:
            say(f"  {line}", "dim", stderr=True)


def show_digest(builds: Sequence[Inspected]) -> None:
    names, case = [build.case.framework_text for build in builds], builds[0].case
    headings = ["", *names, *(["second over first"] if len(builds) == 2 else [])]
    show_table(
        Table(headings, inspecting.digest_rows(builds), headings[1:]), f"{case.kernel} {case.size_text}"
    )
    for name, build in zip(names, builds, strict=True):
        say()
        if rows := inspecting.buffer_rows(build):
            show_table(
                Table(BUFFER_HEADINGS, rows, BUFFER_HEADINGS[3:5]), f"{name}: largest intermediate buffers"
            )
        else:
            say(
                f"{name}: intermediate buffers: {'unknown' if build.inspection.buffers is None else 'none'}",
                "bold",
            )
        for note in build.inspection.notes:
            say(f"note: {note}")
        say(f"stages for --stage: {', '.join(build.inspection.stages)}", "dim")
    if _are_two_variants(builds):
        say(f"\nFrom {names[0]} to {names[1]}", "bold")
        for change in inspecting.stage_changes(*builds):
            say(change)


def show_stage(builds: Sequence[Inspected], stage: str) -> None:
    for build in builds:
        if stage not in build.inspection.stages:
            raise unknown(f"stage for {build.case.framework}:", stage, build.inspection.stages)
    if _are_two_variants(builds):
        same = f"{stage} is identical for {builds[0].case.framework} and {builds[1].case.framework}"
        say_verbatim("\n".join(inspecting.stage_diff(builds[0], builds[1], stage)) or same)
        return
    for build in builds:
        if len(builds) > 1:
            say(f"==> {build.case} <==", "bold")
        say_verbatim(build.inspection.stages[stage])


def show_profile(profiled: Profiled, files: Sequence[Path]) -> None:
    measurement, profile, totals = profiled.measurement, profiled.profile, profiled.totals()
    assert profile is not None
    rows = [
        [
            one_line(r.name)[:70],
            r.location,
            f"{r.count:,}",
            format_seconds(r.seconds),
            f"{r.seconds / profile.seconds:.1%}",
        ]
        for r in totals[:_DEAREST_REGIONS]
    ]
    say()
    headings = ("region", "from", "times run", "time", "share")
    show_table(Table(headings, rows, headings[2:]), str(measurement.case))
    if len(totals) > len(rows):
        say(f"and {len(totals) - len(rows)} cheaper regions, which the CSV file holds", "dim")
    counters = "".join(f", {name}: {count:,}" for name, count in profile.counters.items())
    ordinary = format_seconds(measurement.median_s)
    say(f"profiled call: {format_seconds(profile.seconds)}, ordinary call: {ordinary}{counters}")
    for note in filter(None, (*profile.notes, measurement.notes)):
        say(f"note: {note}")
    say(f"Wrote {' and '.join(map(str, files))}")


def _are_two_variants(builds: Sequence[Inspected]) -> bool:
    return len(builds) == 2 and len({build.case.framework.partition(":")[0] for build in builds}) == 1

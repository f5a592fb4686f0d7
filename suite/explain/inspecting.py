"""Collects the stages of builds, and lays them out as a digest or a diff."""

import difflib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from pybench.runners.explanation import Buffer, Inspection
from pybench.runners.registry import BUILT_IN, load_adapter
from pybench.suite.errors import JobFailed, unknown
from pybench.suite.execution.workers import Workers, cores_for
from pybench.suite.planning.plan import PlannedCase
from pybench.suite.records import Case
from pybench.suite.text import format_bytes, format_ratio, format_seconds

BUFFER_HEADINGS = ("buffer", "dtype", "shape", "size", "vs largest argument", "from")
_COMPILE_STAGES = ("trace", "lower", "optimise", "back end")
_STAGE_SPELLINGS = {
    "c++": "cpp",
    "assembly": "asm",
    "python": "source",
    **{f"optimi{letter}ed{gap}hlo": "hlo" for letter in "sz" for gap in "-_ "},
}
_LARGEST_BUFFERS = 8


@dataclass(frozen=True)
class Inspected:
    case: Case
    inspection: Inspection
    largest_argument_bytes: int


def resolve_stage(written: str, frameworks: Sequence[str]) -> str:
    stage = _STAGE_SPELLINGS.get(written.strip().lower(), written.strip().lower())
    for framework in filter(BUILT_IN.__contains__, frameworks):
        if stage not in (stages := load_adapter(framework).stages):
            raise unknown(f"stage for {framework}:", written, stages)
    return stage


def inspect_case(planned: PlannedCase, workers: Workers) -> Inspected | JobFailed:
    if planned.kernel.failure:
        return planned.kernel.failure
    job = planned.job("pybench.runners.worker.inspection_tasks:inspect_build")
    try:
        answer = workers.run_alone(replace(job, cores=cores_for(job.threads, 0)))
    except JobFailed as failure:
        return failure
    fields = answer["inspection"]
    buffers = None if fields["buffers"] is None else [Buffer(**buffer) for buffer in fields["buffers"]]
    return Inspected(
        planned.case, Inspection(**fields | {"buffers": buffers}), answer["largest_argument_bytes"]
    )


def digest_rows(builds: Sequence[Inspected]) -> list[list[str]]:
    """A row for each figure and a column for each build. Two builds get a third: their ratio."""
    inspections = [build.inspection for build in builds]

    def row(name: str, values: list[float | None], text_of: Callable[[float], str]) -> list[str]:
        cells = [name, *("unknown" if value is None else text_of(value) for value in values)]
        if len(values) == 2:
            before, after = values
            cells.append(format_ratio(after / before) if before and after is not None else "")
        return cells

    return [
        *(
            row(name, [each.stage_seconds.get(name) for each in inspections], format_seconds)
            for name in _COMPILE_STAGES
        ),
        row("code size", [each.code_bytes for each in inspections], format_bytes),
        row("temporary memory", [each.temporary_bytes for each in inspections], format_bytes),
        row("flops", [each.flops for each in inspections], "{:,.0f}".format),
        row("bytes accessed", [each.bytes_accessed for each in inspections], format_bytes),
    ]


def buffer_rows(build: Inspected) -> list[list[str]]:
    buffers = sorted(build.inspection.buffers or [], key=lambda buffer: -buffer.size_bytes)
    return [
        [
            buffer.name,
            buffer.dtype,
            " × ".join(map(str, buffer.shape)) or "scalar",
            format_bytes(buffer.size_bytes),
            format_ratio(buffer.size_bytes / build.largest_argument_bytes)
            if build.largest_argument_bytes
            else "",
            buffer.location or "unknown",
        ]
        for buffer in buffers[:_LARGEST_BUFFERS]
    ]


def stage_diff(old: Inspected, new: Inspected, stage: str) -> list[str]:
    lines = [build.inspection.stages[stage].splitlines() for build in (old, new)]
    return list(difflib.unified_diff(lines[0], lines[1], old.case.framework, new.case.framework, lineterm=""))


def stage_changes(old: Inspected, new: Inspected) -> Iterator[str]:
    for stage in filter(new.inspection.stages.__contains__, old.inspection.stages):
        marks = [line[0] for line in stage_diff(old, new, stage)[2:]]
        change = f"differs: +{marks.count('+')} -{marks.count('-')} lines; see --stage {stage}"
        yield f"{stage}: {change if marks else 'identical'}"

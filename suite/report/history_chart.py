"""One case's median over its runs, with its steps, its failures and its framework's upgrades."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from pybench.suite.checking.statistics import Verdict
from pybench.suite.plots.style import colour, seconds_tick, short
from pybench.suite.report.contents import UNVALIDATED, MachineResults
from pybench.suite.report.geometry import Chart, Line, LogScale, Mark, Point, Tick, spaced
from pybench.suite.report.history import Track, Visit
from pybench.suite.report.timeline import commit_of, date_of, name_of
from pybench.suite.text import counted, format_seconds

_MOST_VISITS = 40  # more cannot be told apart on a phone; the table of steps still covers every run


def history_chart(track: Track, machine: MachineResults) -> Chart:
    visits, label = track.visits[-_MOST_VISITS:], track.case.framework_text
    medians = [visit.measurement.median_s for visit in track.visits if visit.measurement.median_s]
    shown = [visit.measurement.median_s for visit in visits if visit.measurement.median_s]
    up = LogScale(shown or medians, least_ratio=2, downwards=True)
    places = [round(3 + 94 * index / (len(visits) - 1), 1) for index in range(len(visits))]
    points, marks = [], []
    for x, visit in zip(places, visits, strict=True):
        median = visit.measurement.median_s
        point = Point(x, up.place(median) if median else 100, _description(visit))
        points.append(point if median else None)
        if not median:
            marks.append(Mark(point, "failed"))
        elif visit.step and (ratio := visit.step.judgement.ratio):
            marks.append(Mark(point, visit.step.judgement.verdict.value, f"{ratio.value:.2f}×"))
    return Chart(
        " · ".join(filter(None, (label, machine.workload_text(track.case)))),
        _run_ticks(places, visits),
        up.ticks(seconds_tick),
        [Line(label, colour(label), points)],
        marks,
        _upgrades(places, visits),
        list(_remarks(track, visits)),
    )


def _description(visit: Visit) -> str:
    measurement, run = visit.measurement, visit.run
    judgement = visit.step.judgement if visit.step else visit.judgement
    facts = (
        format_seconds(measurement.median_s) if measurement.ok else measurement.status.value,
        judgement.verdict.value if judgement else "",
        "" if run.info.validated else UNVALIDATED,
        commit_of(run),
        visit.version,
        date_of(run) or name_of(run),
    )
    return ", ".join(filter(None, facts))


def _run_ticks(places: Sequence[float], visits: Sequence[Visit]) -> list[Tick]:
    ticks = [
        Tick(x, short(commit_of(visit.run) or date_of(visit.run)[5:16] or name_of(visit.run), 13))
        for x, visit in zip(places, visits, strict=True)
    ]
    at_steps = [tick for tick, visit in zip(ticks, visits, strict=True) if visit.step]
    return spaced((*reversed(at_steps), ticks[-1], *ticks), gap=36)


def _upgrades(places: Sequence[float], visits: Sequence[Visit]) -> list[Tick]:
    """Every change of version has its line, and its name where there is room."""
    known = [Tick(x, visit.version) for x, visit in zip(places, visits, strict=True) if visit.version]
    changes = [
        Tick(round((before.place + after.place) / 2, 1), after.text)
        for before, after in itertools.pairwise(known)
        if before.text != after.text
    ]
    named = spaced(reversed(changes), gap=36)
    return [change if change in named else change._replace(text="") for change in changes]


def _remarks(track: Track, visits: Sequence[Visit]) -> Iterator[str]:
    if len(visits) < len(track.visits):
        yield f"The last {len(visits)} of {len(track.visits):,} runs."
    unjudged = [visit for visit in visits[1:] if visit.measurement.ok and not visit.step]
    for reason, count in Counter(filter(None, map(_why_no_verdict, unjudged))).items():
        yield f"No verdict on {counted(count, 'run')}: {reason}."
    if unvalidated := sum(not visit.run.info.validated for visit in visits):
        yield f"Answers {UNVALIDATED} in {counted(unvalidated, 'run')}."


def _why_no_verdict(visit: Visit) -> str:
    if visit.judgement is None:
        return "it takes a date and samples on both sides"
    is_unsure = visit.judgement.verdict is Verdict.INCONCLUSIVE
    return "inconclusive" if is_unsure else visit.judgement.remark

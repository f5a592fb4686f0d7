"""What stands under a table of results: each thing once, and only if it changes what to believe or do."""

from collections.abc import Callable, Iterator, Sequence

from pybench.runners.registry import PARTLY_COMPILED
from pybench.suite.records import HUGE_PAGES_SETTING, WARNING
from pybench.suite.store.latest import Result, by_workload, grouped
from pybench.suite.text import counted, format_seconds, listed

Title = Callable[[Result], str]

_WORKLOADS_NAMED = 6


def workload_titles(results: Sequence[Result]) -> Title:
    """The kernel and the size, with whatever else tells these results' workloads apart."""
    cases = {result.measurement.workload for result in results if result.measurement.case.dtype}

    def varies(field: str) -> bool:
        return len({case._replace(**{field: 0}) for case in cases}) < len(cases)  # type: ignore[arg-type]

    dtype, threads, machine = map(varies, ("dtype", "threads", "machine"))

    def title(result: Result) -> str:
        case = result.measurement.workload._replace(size=result.measurement.case.size)
        on = [counted(case.threads, "thread") * threads, case.machine * machine]
        return " ".join(
            filter(None, (case.kernel, case.size, case.dtype * dtype, *(f"on {x}" for x in on if x)))
        )

    return title


def remarks(results: Sequence[Result], title: Title, verbose: bool = False) -> Iterator[str]:
    yield from keys(results, title)
    timed = [result for result in results if result.measurement.ok]
    noted = [
        (note, r) for r in (results if verbose else timed) for note in r.measurement.notes.split("; ") if note
    ]
    sizes = {title(workload[0]): len(workload) for workload in by_workload(timed)}
    for note, pairs in grouped(noted, lambda pair: pair[0]).items():
        if (verbose or note.startswith(WARNING)) and not note.startswith(PARTLY_COMPILED):
            yield f"{_subjects([result for _, result in pairs], title, sizes, verbose)}: {note}"


def keys(results: Sequence[Result], title: Title) -> Iterator[str]:
    for result in (result for result in results if result.measurement.ok):
        if (note := result.measurement.notes.partition("; ")[0]).startswith(PARTLY_COMPILED):
            yield f"{title(result)} ({result.measurement.label}): {note}"
    if any(result.measurement.rewritten for result in results):
        yield "rewritten: the speed is the framework's with pybench's rewrites. F:unaided shows F alone"
    if any(result.measurement.notable_untimed_s for result in results):
        yield "untimed: what a caller also pays on each call, to pass NumPy's arrays in and out and free them"
    used = {pair: None for r in results for pair in r.run.versions_of(r.measurement.case.kernel).items()}
    by_package = grouped(used, lambda pair: pair[0]).items()
    if mixed := [f"{name} {listed([v for _, v in pairs])}" for name, pairs in by_package if len(pairs) > 1]:
        yield f"these were measured with different versions: {'; '.join(mixed)}"
    slower = grouped((result for result in results if result.measurement.plain_process_s), title)
    for name, cases in slower.items():
        times = (f"{r.measurement.label} {format_seconds(r.measurement.plain_process_s)}" for r in cases)
        yield f"{name}: slower in a plain Python process: {', '.join(times)}"
    if slower:
        yield f"To get the times above there, start Python with {HUGE_PAGES_SETTING}"


def _subjects(results: Sequence[Result], title: Title, sizes: dict[str, int], verbose: bool) -> str:
    """A workload is named alone where the note is on all of its cases."""
    names = [
        name
        if len(own) == sizes.get(name, 0) > 1
        else f"{name} ({', '.join(r.measurement.label for r in own)})"
        for name, own in grouped(results, title).items()
    ]
    hidden = 0 if verbose else max(len(names) - _WORKLOADS_NAMED, 0)
    return ", ".join(names[: len(names) - hidden]) + f" and {hidden} more" * bool(hidden)

"""Says where the program's time went. On stderr, so that stdout is the program's alone."""

from collections.abc import Iterator, Sequence

from pybench.suite.capture.findings import Findings
from pybench.suite.capture.kernel_file import kernel_names
from pybench.suite.display.terminal import say, show_table
from pybench.suite.tables.model import Table
from pybench.suite.text import format_ratio, format_seconds

_HEADINGS = ("function", "share", "calls", "best gain", "kernel")


def show_findings(findings: Findings, named: Sequence[str]) -> None:
    kept = [each for each in findings.functions if each.call]
    names = dict(zip(kept, kernel_names(kept), strict=True))
    rows = [
        [
            each.title,
            f"{each.share:.0%}" if each.share >= 0.01 else "<1%",
            f"{each.calls:,}",
            format_ratio(1 / (1 - each.share)) if each.share < 0.99 else "",
            names.get(each, ""),
        ]
        for each in findings.functions
    ]
    if rows:
        say(stderr=True)
        show_table(Table(_HEADINGS, rows, _HEADINGS[1:4]), stderr=True)
        share = (
            f"share: of the program's {format_seconds(findings.seconds)}, counting what the function calls"
        )
        say(f"\n{share}\nbest gain: the whole program's, if the function took no time", "dim", stderr=True)
    for note in _notes(findings, named):
        say(note, "yellow", stderr=True)


def _notes(findings: Findings, named: Sequence[str]) -> Iterator[str]:
    if findings.cut_short:
        yield f"warning: only the first part of the program was watched: {findings.cut_short}"
    for each in findings.functions:
        if not each.call:
            yield f"{each.title} is left out: {each.problem}"
        elif each.opens_files:
            yield f"warning: {each.title} opens files, and a run will call it many times"
    for name in named:
        if all(each.given != name for each in findings.functions):
            yield f"{name} was never called. Check the name. If it is under @njit, set NUMBA_DISABLE_JIT=1"

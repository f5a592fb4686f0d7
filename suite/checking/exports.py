"""A comparison as Markdown, JUnit XML and JSON."""

import itertools
import json
import os
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from pybench.suite.checking.comparison import HEADINGS, Comparison
from pybench.suite.checking.statistics import Verdict
from pybench.suite.errors import BadInput
from pybench.suite.tables.formats import as_markdown, escape_markdown
from pybench.suite.tables.model import Table
from pybench.suite.text import counted, one_line

_MOST_MARKDOWN_BYTES = 64_000  # GitHub refuses a comment of over 65,536 characters
_MOST_MARKDOWN_ROWS, _LONGEST_TEXT = 200, 600
_JUNIT_TAGS = {
    Verdict.FAILED: "error",
    Verdict.SLOWER: "failure",
    Verdict.NOT_COMPARABLE: "error",
    Verdict.INCONCLUSIVE: "skipped",
    Verdict.NEW: "skipped",
    Verdict.SKIPPED: "skipped",
}


def to_markdown(comparison: Comparison) -> str:
    """The worst rows, as many as fit."""
    notes = [
        f"- {escape_markdown(_cut(notice))}"
        for notice in (comparison.sensitivity(), *comparison.notices)
        if notice
    ]
    head = [
        f"### pybench: {escape_markdown(_cut(comparison.title))}",
        f"**{escape_markdown(_cut(comparison.conclusion(), 2 * _LONGEST_TEXT))}**",
    ]
    notes = _fitting(notes, _MOST_MARKDOWN_BYTES // 4)
    rows = [list(map(_cut, (*j.cells(), j.remark))) for j in comparison.judgements[:_MOST_MARKDOWN_ROWS]]
    room = _MOST_MARKDOWN_BYTES - len("\n\n".join([*head, *notes]).encode())
    lines = _fitting(as_markdown(Table((*HEADINGS, "remark"), rows)).splitlines(), room)
    if hidden := len(comparison.judgements) - len(lines[2:]):
        notes.append(f"- {counted(hidden, 'better case')} not shown")
    return "\n\n".join(filter(None, (*head, "\n".join(lines), "\n".join(notes)))) + "\n"


def _cut(text: str, longest: int = _LONGEST_TEXT) -> str:
    return text if len(text) <= longest else f"{text[:longest]}..."


def _fitting(lines: list[str], room: int) -> list[str]:
    totals = itertools.accumulate(len(line.encode()) + 1 for line in lines)
    return [line for line, total in zip(lines, totals, strict=True) if total <= room]


def to_junit(comparison: Comparison, strict: bool) -> str:
    tags = _JUNIT_TAGS | ({Verdict.INCONCLUSIVE: "failure"} if strict else {})
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(suites, "testsuite", name="pybench")

    def add(group: str, name: str, tag: str | None, message: str) -> None:
        test = ElementTree.SubElement(suite, "testcase", classname=one_line(group), name=one_line(name))
        if tag:
            ElementTree.SubElement(test, tag, message=one_line(message))
        ElementTree.SubElement(test, "system-out").text = one_line(message)

    for judgement in comparison.judgements:
        verdict, subject, _, _, _, ratio, interval = judgement.cells()
        message = " ".join([f"{verdict}:", ratio, interval and f"({interval})", judgement.remark])
        add(
            f"pybench.{judgement.case.kernel}",
            f"{subject}, {counted(judgement.case.threads, 'thread')}",
            tags.get(judgement.verdict),
            message,
        )
    if comparison.exit_code(strict) and suite.find("*/error") is None and suite.find("*/failure") is None:
        add("pybench", comparison.title, "error", comparison.conclusion())
    suite.set("tests", str(len(suite)))
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"*/{tag}"))))
    ElementTree.indent(suites)
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(suites, encoding="unicode") + "\n"
    )


def to_json(comparison: Comparison, strict: bool) -> str:
    cases = [
        {
            **judgement.case._asdict(),
            "metric": judgement.metric,
            "verdict": judgement.verdict,
            "old": judgement.old,
            "new": judgement.new,
            "ratio": judgement.ratio and judgement.ratio.value,
            "interval": judgement.interval,
            "threshold_percent": judgement.threshold and round(100 * judgement.threshold, 6),
            "remark": judgement.remark,
            "smallest_caught": judgement.catches,
        }
        for judgement in comparison.judgements
    ]
    record = {
        "title": comparison.title,
        "exit_code": int(comparison.exit_code(strict)),
        "conclusion": comparison.conclusion(),
        "notices": comparison.notices,
        "cases": cases,
    }
    return json.dumps(record, indent=1) + "\n"


def write_exports(comparison: Comparison, files: Mapping[str, Path], strict: bool) -> Iterator[str]:
    """Write each of "markdown", "junit", "json" and "plot" that has a file, and say what became of it.

    A file that cannot be written is only a warning: the verdict, and its exit code, still stand.
    """
    texts: dict[str, Callable[[Comparison], str]] = {
        "markdown": to_markdown,
        "junit": partial(to_junit, strict=strict),
        "json": partial(to_json, strict=strict),
    }
    targets = [(kind, file, "w") for kind, file in files.items()]
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        targets.append(("markdown", Path(summary), "a"))
    for kind, file, mode in targets:
        try:
            if kind == "plot":
                _write_plot(comparison, file)
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                with file.open(mode, encoding="utf-8") as stream:
                    stream.write("\n" * (mode == "a") + texts[kind](comparison))
            yield f"Wrote {file}"
        except (OSError, BadInput) as error:
            yield f"warning: {file} was not written: {error}"


def _write_plot(comparison: Comparison, file: Path) -> None:
    from pybench.suite.plots.files import save_figure  # matplotlib takes a second to import
    from pybench.suite.plots.ratios import ratio_plot

    save_figure(partial(ratio_plot, comparison), file)

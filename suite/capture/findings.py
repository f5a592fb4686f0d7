"""Joins the reports of a command's processes, and chooses the functions and a call of each."""

import json
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any

LEAST_SHARE, MOST_KERNELS = 0.05, 5
_OPENS_FILES = "it opens files, and a benchmark would call it many times. Name it to capture it all the same"
_NOT_KEPT = "none of its heavy calls was kept, to spare the program. Name it, so that only its calls are kept"


@dataclass(frozen=True)
class KeptCall:
    data: Path
    seconds: float
    outline: str
    module: str
    """Empty if the function is the script's."""
    script: str


@dataclass(frozen=True)
class Finding:
    name: str
    """Such as `Solver.step`."""
    title: str
    given: str | None
    """The user's name for it, if they asked for it."""
    share: float
    calls: int
    call: KeptCall | None
    problem: str
    opens_files: bool


@dataclass(frozen=True)
class Findings:
    functions: list[Finding]
    """The slowest first. Those with a `call` are to be kernels."""
    roots: list[str]
    seconds: float
    cut_short: str


def read_findings(spool: Path, seconds: float, named: Sequence[str]) -> Findings | None:
    """None if no Python process has reported."""
    reports = [json.loads(file.read_text()) for file in sorted(spool.glob("*.json"))]
    if not reports:
        return None
    cut = next((report for report in reports if report["cut_short"]), None)
    seconds = cut["seconds"] if cut else seconds - max(report["lost_seconds"] for report in reports)
    by_function: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for report in reports:
        for entry in report["functions"]:
            own = entry | {"process_seconds": report["seconds"]}
            by_function.setdefault((entry["file"], entry["name"]), []).append(own)
    found = sorted((_finding(each, seconds, spool) for each in by_function.values()), key=lambda f: -f.share)
    roots = list(dict.fromkeys(root for report in reports for root in report["roots"]))
    chosen = [each for each in found if each.given] if named else _chosen(found)
    return Findings(chosen, roots, seconds, cut["cut_short"] if cut else "")


def _chosen(found: list[Finding]) -> list[Finding]:
    """Those with a fair share of the time. Most of a short program's may go to imports."""
    usable = [each for each in found if each.call and not each.opens_files] or [e for e in found if e.call]
    least = min(LEAST_SHARE, found[0].share / 5) if found else 0
    chosen = [each for each in usable if each.share >= least][:MOST_KERNELS]
    return [
        each
        if each in chosen or not each.call
        else replace(each, call=None, problem=_OPENS_FILES if each.opens_files else "name it to capture it")
        for each in found
        if each.share >= least
    ][: 4 * MOST_KERNELS]


def _finding(entries: list[dict[str, Any]], seconds: float, spool: Path) -> Finding:
    """From each process that called the function."""
    first, spent = entries[0], [each for entry in entries for each in entry["spent"]]
    kept = [each for entry in entries for each in entry["kept"]]
    kept = [each for each in kept if "data" not in each[2] or (spool / each[2]["data"]).exists()]
    call = _typical(spent, kept) or {"problem": first["problem"] or _NOT_KEPT}
    is_script = str(first["module"]).endswith("main__")
    share = sum(each[2] for each in spent) / max(seconds, sum(e["process_seconds"] for e in entries), 1e-9)
    return Finding(
        name=first["name"],
        title=f"{Path(first['file']).name if is_script else first['module']}:{first['name']}",
        given=first["given"],
        share=min(share, 1),
        calls=sum(entry["calls"] for entry in entries),
        call=KeptCall(
            spool / call["data"], *(call[key] for key in ("seconds", "outline", "module", "script"))
        )
        if "data" in call
        else None,
        problem=call.get("problem", ""),
        opens_files=any(entry.get("opens_files") for entry in entries),
    )


def _typical(spent: list[Any], kept: list[Any]) -> dict[str, Any] | None:
    """Of the size of arguments that took most time, the call nearest to the middle of that time.

    Both hold a size, the logarithm of a call's time, and then the seconds in all or a kept call.
    """
    by_size: Counter[int] = Counter()
    for size, _, seconds in spent:
        by_size[size] += seconds
    size, total = by_size.most_common(1)[0]
    _, lengths, times = zip(*sorted(each for each in spent if each[0] == size), strict=True)
    middle = lengths[bisect_left(list(accumulate(times)), total / 2)]
    calls = [(abs(length - middle), call) for own, length, call in kept if own == size]
    # A call that was a little quicker serves better than one that, say, changed nothing.
    return min(calls, key=lambda pair: pair[0] + 2.5 * ("data" not in pair[1]))[1] if calls else None

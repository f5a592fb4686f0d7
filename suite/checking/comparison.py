"""The outcome of judging one run against another."""

from collections import Counter
from dataclasses import dataclass, replace

from pybench.suite.checking.statistics import Interval, Verdict, smallest_caught
from pybench.suite.errors import Exit
from pybench.suite.records import Case
from pybench.suite.text import format_bytes, format_seconds

_STATISTICAL = (Verdict.SLOWER, Verdict.INCONCLUSIVE, Verdict.UNCHANGED, Verdict.FASTER)
_URGENT = (Verdict.FAILED, Verdict.SLOWER, Verdict.INCONCLUSIVE, Verdict.NOT_COMPARABLE)
_NAMED_IN_CONCLUSION = 10


@dataclass(frozen=True, slots=True)
class Judgement:
    case: Case
    verdict: Verdict
    remark: str = ""
    metric: str = "time"
    """Or "compile" or "memory", which are judged only where the settings ask for it."""
    ratio: Interval | None = None
    """New over old."""
    old: float | None = None
    new: float | None = None
    threshold: float | None = None

    @property
    def subject(self) -> str:
        return (
            str(self.case)
            + {"time": "", "compile": " (compile time)", "memory": " (peak memory)"}[self.metric]
        )

    @property
    def interval(self) -> tuple[float, float] | None:
        """Compile time and peak memory are single readings, so they have none."""
        return (self.ratio.low, self.ratio.high) if self.ratio and self.metric == "time" else None

    @property
    def catches(self) -> float | None:
        """The smallest ratio that would have been called slower, with as much noise as there was."""
        return (
            smallest_caught(self.ratio, self.threshold)
            if self.ratio and self.interval and self.threshold
            else None
        )

    def cells(self) -> list[str]:
        """The texts under `HEADINGS`."""
        ratio, show = self.ratio, format_bytes if self.metric == "memory" else format_seconds
        return [
            self.verdict.value,
            self.subject,
            str(self.case.threads),
            *("" if value is None else show(value) for value in (self.old, self.new)),
            f"{ratio.value:.2f}×" if ratio else "",
            " to ".join(f"{end:.2f}" for end in self.interval or ()),
        ]


HEADINGS = ("verdict", "case", "threads", "old", "new", "ratio", "interval")


@dataclass(frozen=True)
class Comparison:
    title: str
    judgements: tuple[Judgement, ...] = ()
    """Worst first."""
    notices: tuple[str, ...] = ()
    """What changed between the two sides, and what the verdicts cannot see."""
    obstacle: str = ""
    """Why some or all of it could not be judged, and the way out."""

    def with_notices(self, *notices: str) -> "Comparison":
        return replace(self, notices=(*self.notices, *notices))

    def sensitivity(self) -> str:
        """The smallest slow-down that these measurements would have caught."""
        known = {judgement.subject: least for judgement in self.judgements if (least := judgement.catches)}
        if not known:
            return ""
        best, (name, worst) = min(known.values()), max(known.items(), key=lambda item: item[1])
        others = f" in every case ({name} is the least sharp), and {best:.2f}× in the sharpest"
        return f"the smallest slow-down that this would catch, 9 times in 10, is {worst:.2f}×" + others * (
            worst > 1.02 * best
        )

    def having(self, verdict: Verdict) -> list[Judgement]:
        return [judgement for judgement in self.judgements if judgement.verdict is verdict]

    def exit_code(self, strict: bool = False) -> Exit:
        if self.having(Verdict.FAILED):
            return Exit.FAILED_CASE
        if self.having(Verdict.SLOWER):
            return Exit.REGRESSION
        is_blind = self.obstacle or self.having(Verdict.NOT_COMPARABLE) or not self._has_ratios()
        return (
            Exit.NOTHING_TO_JUDGE if is_blind or (strict and self.having(Verdict.INCONCLUSIVE)) else Exit.OK
        )

    def conclusion(self) -> str:
        """One line, which names the cases that need attention."""
        counts = Counter(judgement.verdict for judgement in self.judgements)
        parts = []
        for verdict in filter(counts.get, Verdict):
            names = [judgement.subject for judgement in self.having(verdict)[:_NAMED_IN_CONCLUSION]]
            more = ", ..." if counts[verdict] > len(names) else ""
            parts.append(
                f"{counts[verdict]:,} {verdict}"
                + (f" ({', '.join(names)}{more})" if verdict in _URGENT else "")
            )
        tally = f"{', '.join(parts)}." if parts else ""
        nothing = (
            ""
            if self._has_ratios() or counts[Verdict.FAILED]
            else "Nothing to judge by: the two sides share no comparable case."
        )
        return " ".join(filter(None, (tally, self.obstacle or nothing)))

    def _has_ratios(self) -> bool:
        return any(judgement.verdict in _STATISTICAL for judgement in self.judgements)


def worst_first(judgements: list[Judgement]) -> tuple[Judgement, ...]:
    order = {verdict: rank for rank, verdict in enumerate(Verdict)}
    return tuple(sorted(judgements, key=lambda j: (order[j.verdict], -j.ratio.value if j.ratio else 0)))

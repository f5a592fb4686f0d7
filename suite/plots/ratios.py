"""A comparison's ratios with their intervals, worst first."""

from matplotlib.figure import Figure

from pybench.suite.checking.comparison import Comparison, Judgement
from pybench.suite.checking.statistics import Verdict
from pybench.suite.plots.style import FAILURE_COLOUR, MUTED, label_axis, new_figure, short
from pybench.suite.text import counted

_MOST_ROWS = 80
# For an axis that spans less than this factor, the ticks that have room.
_TICKS = ((2.3, (0.67, 0.8, 0.9, 1, 1.1, 1.25, 1.5)), (7, (0.25, 0.33, 0.5, 0.75, 1, 1.5, 2, 3, 4)))
_COLOURS = {
    Verdict.FAILED: FAILURE_COLOUR,
    Verdict.SLOWER: FAILURE_COLOUR,
    Verdict.INCONCLUSIVE: "#b8860b",
    Verdict.FASTER: "#1a7f4b",
}


def ratio_plot(comparison: Comparison) -> Figure:
    shown = comparison.judgements[:_MOST_ROWS]
    hidden = len(comparison.judgements) - len(shown)
    key = (
        "lines: the ratio's interval; grey: within the threshold"
        + f"; {hidden:,} better cases not shown" * bool(hidden)
    )
    threads_vary = len({judgement.case.threads for judgement in shown}) > 1
    labels = [_label(judgement, threads_vary) for judgement in shown]
    width = 6.2 + 0.075 * max(map(len, labels), default=0)  # so that long labels leave the axes their room
    figure = new_figure(width, 1.6 + 0.3 * max(len(shown), 1), comparison.title, key=key)
    axes = figure.subplots()
    ends = [1 / 1.3, 1.3]
    for position, judgement in enumerate(shown):
        ink, ratio, text = _COLOURS.get(judgement.verdict, MUTED), judgement.ratio, str(judgement.verdict)
        if ratio:
            limit = 1 + (judgement.threshold or 0)
            axes.barh(position, limit - 1 / limit, 1, left=1 / limit, color="#ececec")
            axes.plot([ratio.low, ratio.high], [position] * 2, color=ink)
            axes.plot(ratio.value, position, "o", color=ink)
            ends += [ratio.low, ratio.high]
            text = f"{ratio.value:.2f}× {text}"
        axes.text(1.02, position, text, transform=axes.get_yaxis_transform(), va="center", color=ink)
    axes.axvline(1, color=MUTED, linewidth=1)
    axes.set(xscale="log", xlim=(min(ends) / 1.05, max(ends) * 1.05), ylim=(max(len(shown), 1) - 0.5, -0.5))
    label_axis(axes.xaxis, lambda value: f"{value:g}×", logarithmic=True)
    low, high = axes.get_xlim()
    if ticks := next((ticks for span, ticks in _TICKS if high / low < span), None):
        axes.set_xticks([tick for tick in ticks if low < tick < high])
        axes.set_xticks([], minor=True)
    axes.set_yticks(range(len(shown)), labels)
    axes.set_xlabel("new over old, further right is worse (log scale)")
    return figure


def _label(judgement: Judgement, with_threads: bool) -> str:
    threads = f", {counted(judgement.case.threads, 'thread')}" * with_threads
    return short(str(judgement.case)) + threads + judgement.subject.removeprefix(str(judgement.case))

"""The look that every plot shares."""

import contextlib
import textwrap
import warnings
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.axis import Axis
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from pybench.runners.worker.job import SYSTEM
from pybench.suite.records import WARNING
from pybench.suite.store.latest import framework_of
from pybench.suite.text import counted, format_seconds, one_line

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = {"numpy": "#7f7f7f", "jax": "#0072b2", "numba": "#e69f00", "pythran": "#009e73", "dace": "#cc79a7"}
_COLOURS |= {"torch": "#d55e00", "cupy": "#332288"}
_OTHER_COLOURS = ("#b8860b", "#56b4e9", "#6a3d9a", "#8c564b", "#9aa41c", "#17becf")
FAILURE_COLOUR, MUTED = "#b2182b", "#555555"


@contextlib.contextmanager
def house_style() -> Iterator[None]:
    """Both drawing and saving happen inside this. Without it, a `$` in a label would start a formula."""
    settings = {
        "text.parse_math": False,
        "text.usetex": False,
        "font.size": 9.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "grid.color": "#e5e5e5",
        "legend.frameon": False,
        "savefig.dpi": 130,
    }
    with matplotlib.rc_context(settings), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def colour(label: str) -> str:
    """A framework's own colour. A variant has a tint of it that depends only on its name."""
    framework = framework_of(label)
    base = _COLOURS.get(framework) or _OTHER_COLOURS[zlib.crc32(framework.encode()) % len(_OTHER_COLOURS)]
    if label == framework:
        return base
    towards, share = ((1, 0.45), (0, 0.35), (1, 0.25), (0, 0.55), (1, 0.6))[zlib.crc32(label.encode()) % 5]
    red, green, blue = (channel + (towards - channel) * share for channel in to_rgb(base))
    return to_hex((red, green, blue))


def marks(row: "pd.Series[Any]") -> str:
    """The signs that the footer explains."""
    return "*" * bool(row["rewritten"]) + "†" * bool(row["outdated"]) + "‡" * (WARNING in row["notes"])


def short(text: str, width: int = 48) -> str:
    line = one_line(text)
    return line if len(line) <= width else f"{line[: width - 1]}…"


def new_figure(
    width: float, height: float, title: str, rows: pd.DataFrame | None = None, key: str = ""
) -> Figure:
    """With a footer that says how to read the plot (`key`), and where the numbers are from."""
    figure = Figure(figsize=(width, height), layout="constrained")
    figure.suptitle(short(title, int(width * 10)), fontweight="bold")
    facts = [key, *([] if rows is None else _provenance(rows))]
    figure.supxlabel(
        textwrap.fill("  ·  ".join(filter(None, facts)), int(width * 17)), fontsize=7.5, color=MUTED
    )
    return figure


def label_axis(axis: Axis, text_of: Callable[[float], str], logarithmic: bool) -> None:
    if logarithmic:
        low, high = sorted(axis.get_view_interval())
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 300 else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: text_of(value)))
    axis.set_minor_formatter(NullFormatter())


def seconds_tick(value: float) -> str:
    number, unit = format_seconds(abs(value)).split()
    return f"{float(number.replace(',', '')):g} {unit}" if value else "0"


def _provenance(rows: pd.DataFrame) -> list[str]:
    threads, runs = rows["threads"].unique(), rows["run"].nunique()
    return [
        ", ".join(filter(None, map(short, rows["dtype"].unique()))),
        counted(int(threads[0]), "thread") if len(threads) == 1 else "",
        ", ".join(map(short, rows["machine"].unique())),
        f"the newest of each case, from {runs} runs" if runs > 1 else "",
        "system allocator" if (rows["allocator"][rows["validated"]] == SYSTEM).any() else "",
        "* rewritten by pybench, so not the framework alone" if rows["rewritten"].any() else "",
        "† measured on older code" if rows["outdated"].any() else "",
        "‡ has a warning in its notes" if rows["notes"].str.contains(WARNING).any() else "",
        "" if rows["validated"].all() else "answers not validated",
    ]

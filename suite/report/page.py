"""The report as one HTML file that needs no other, and no network."""

import base64
import hashlib
from importlib import resources

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pybench.suite.plots.style import colour
from pybench.suite.report import tables
from pybench.suite.report.bars import bar_charts
from pybench.suite.report.contents import Report, conditions_of
from pybench.suite.report.history_chart import history_chart
from pybench.suite.report.scaling import scaling_charts
from pybench.suite.report.source import highlighted, newest_source
from pybench.suite.store.latest import grouped
from pybench.suite.text import counted, format_ratio, format_seconds, printable

_PACKAGE = "pybench.suite.report"


def to_html(report: Report) -> str:
    environment = Environment(
        loader=PackageLoader(_PACKAGE),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_without_control_characters,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        printable=printable, colour=colour, counted=counted, ratio=format_ratio, seconds=format_seconds
    )
    environment.globals.update(
        tables=tables,
        conditions_of=conditions_of,
        bar_charts=bar_charts,
        scaling_charts=scaling_charts,
        history_chart=history_chart,
        newest_source=newest_source,
        highlighted=highlighted,
        by_kernel=lambda tracks: grouped(tracks, lambda track: track.case.kernel),
    )
    style, script = _asset("report.css"), _asset("report.js")
    # Escaping keeps users' text from becoming markup. Should it ever fail, nothing more can run or load.
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    template = environment.get_template("page.html.j2")
    return template.render(report=report, style=style, script=script, policy=policy)


def _asset(name: str) -> Markup:
    return Markup((resources.files(_PACKAGE) / "templates" / name).read_text(encoding="utf-8"))


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _without_control_characters(value: object) -> object:
    """They could hide or reorder the text around them, and a lone surrogate cannot even be saved."""
    is_suspect = isinstance(value, str) and not isinstance(value, Markup) and not value.isprintable()
    return printable(str(value)) if is_suspect else value

"""From paths of stored runs to a report on disk."""

from collections.abc import Callable, Sequence
from pathlib import Path
from pkgutil import resolve_name

from pybench.suite.errors import BadInput
from pybench.suite.planning.settings import Settings
from pybench.suite.report.contents import Report, gather
from pybench.suite.store.reader import load_runs

# By address: only the page needs pandas and matplotlib, which take a second to import.
_RENDERERS = {
    **dict.fromkeys((".html", ".htm"), "pybench.suite.report.page:to_html"),
    **dict.fromkeys((".md", ".markdown"), "pybench.suite.report.pull_request:to_markdown"),
}


def write_report(paths: Sequence[Path], file: Path, settings: Settings) -> Report:
    """The suffix of `file` chooses the format. `settings` give the threshold for a step."""
    if file.suffix.lower() not in _RENDERERS:
        raise BadInput(f"--output {file}: the name must end in .html or .md, such as report.html")
    report = gather(load_runs(paths), settings)
    if not report.machines:
        raise BadInput(
            f"there is no measured case in {', '.join(map(str, paths))}. Make some with `pybench run`"
        )
    render: Callable[[Report], str] = resolve_name(_RENDERERS[file.suffix.lower()])
    text = render(report)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise BadInput(f"cannot write {file}: {error.strerror}. Choose another --output") from error
    return report

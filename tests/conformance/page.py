"""Writes the lists in docs/supported-numpy.md from the table. In tests/: `python -m conformance.page`."""

import ast
import re
import textwrap
from pathlib import Path

import numpy as np

from conformance.table import COMPILERS, FOLDER, table
from pybench.runners.compiler.library.lookup import supported_names

PAGE = Path(__file__).parents[2] / "docs" / "supported-numpy.md"
_MARK = "<!-- The rest is generated: in tests/, run `python -m conformance.page`. -->"


def functions():
    """Each function that must have a row, by the name that a row would mention."""
    ufuncs = {f"np.{value.__name__}" for value in vars(np).values() if isinstance(value, np.ufunc)}
    mentioned = {name for row in table() for name in row.names if re.fullmatch(r"c?math\.\w+", name)}
    names = (supported_names() | ufuncs | mentioned) - {"np.isnat"}  # which is for dates
    owners = "ufunc.", "ndarray.", "int.", "list.", "dict.", "np.random.Generator."
    methods = {name for name in names if name.startswith(owners)}
    return {name[name.rindex(".") :] if name in methods else name: name for name in sorted(names)}


def page():
    lines = [PAGE.read_text().partition(_MARK)[0] + _MARK, ""]
    exceptions = [row for row in table() if row.refused_by and not row.definition]
    constructs = [row for row in table() if row.definition]
    lines += ["## Constructs", "", *_grid("Construct", constructs), "## Functions on all four", ""]
    known = functions()
    for topic, names in _by_topic(known).items():
        title = ast.get_docstring(ast.parse((FOLDER / f"{topic}.py").read_text()))
        listed = ", ".join(f"`{known[name]}`" for name in names)
        lines += [*textwrap.wrap(f"**{title}.** {listed}", 125, break_on_hyphens=False), ""]
    return "\n".join([*lines, "## Forms that a compiler refuses", "", *_grid("Form", exceptions)])


def _by_topic(names):
    """Those with a row that no compiler refuses. One that starts with the name says where it belongs."""
    rows, found = [row for row in table() if not row.refused_by], {}
    for name in names:
        if mentions := [row for row in rows if name in row.names]:
            row = min(mentions, key=lambda row: (not row.call.startswith(f"{name}("), bool(row.definition)))
            found.setdefault(row.topic, []).append(name)
    return dict(sorted(found.items()))


def _grid(heading, rows):
    lines = [f"| {heading} | JAX | Numba | Pythran | DaCe |", "|---|---|---|---|---|"]
    for row in rows:
        title = (row.title if row.definition else f"`{row.title}`").replace("|", "\\|")
        lines.append(f"| {title} | {' | '.join('no' if c in row.refused_by else 'yes' for c in COMPILERS)} |")
    return [*lines, ""]


if __name__ == "__main__":
    PAGE.write_text(page())

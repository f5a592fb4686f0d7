"""Reads the table from the files in rows/, which are parsed and never imported.

At the top level of such a file, each expression is a row, or several if commas separate them. So is each
function with a docstring; it is given copies of the inputs that its parameters name. Everything else
(imports, constants, helpers) is there for the rows to use. `# refused: jax dace` at the end of a row's first
line says that those compilers must call it unsupported.
"""

import ast
import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from conformance.inputs import inputs

FOLDER = Path(__file__).with_name("rows")
COMPILERS = ("jax", "numba", "pythran", "dace")
INPUT_NAMES = tuple(inputs(0))
_USUAL_IMPORTS = "import cmath\nimport math\nimport numpy as np"


@dataclass(frozen=True)
class Row:
    topic: str
    title: str
    """The expression, or the function's docstring."""
    call: str
    definition: str
    preamble: str
    refused_by: frozenset[str]

    @cached_property
    def inputs(self):
        used = {node.id for node in ast.walk(ast.parse(self.call)) if isinstance(node, ast.Name)}
        return [name for name in INPUT_NAMES if name in used]

    @cached_property
    def names(self):
        """All that it mentions: `np.linalg.norm`, `abs`, and `.sort` for a method."""
        nodes = list(ast.walk(ast.parse(self.definition or self.call)))
        attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
        written = {node.id for node in nodes if isinstance(node, ast.Name)} | set(
            map(ast.unparse, attributes)
        )
        homes = _imported(self.preamble)
        in_full = {homes.get(top, top) + dot + rest for top, dot, rest in (x.partition(".") for x in written)}
        return written | in_full | {f".{node.attr}" for node in attributes}


@cache
def _imported(preamble):
    """The full name behind each of SciPy's that a file imports."""
    imports = (node for node in ast.parse(preamble).body if isinstance(node, ast.Import | ast.ImportFrom))
    pairs = (
        (alias, f"{node.module}." if hasattr(node, "module") else "")
        for node in imports
        for alias in node.names
    )
    return {x.asname or x.name: home + x.name for x, home in pairs if (home + x.name).startswith("scipy")}


@cache
def table():
    files = sorted(FOLDER.glob("*.py"))
    return tuple(row for file in files for row in rows_in(file.read_text(), file.stem))


def rows_in(text, topic):
    lines, statements = text.splitlines(), ast.parse(text).body
    others = [ast.unparse(node) for node in statements if not _is_row(node)]
    preamble = "\n".join([_USUAL_IMPORTS, *others])
    for node in filter(_is_row, statements):
        declared = re.search(r"# refused: ([a-z ]+)", lines[node.lineno - 1])
        refused_by = frozenset(declared[1].split() if declared else ())
        assert refused_by <= set(COMPILERS), lines[node.lineno - 1]
        if isinstance(node, ast.FunctionDef):
            names = [parameter.arg for parameter in node.args.args]
            copies = ", ".join(name if name in ("count", "rate") else f"{name}.copy()" for name in names)
            title, call = ast.get_docstring(node), f"{node.name}({copies})"
            yield Row(topic, title, call, ast.unparse(node), preamble, refused_by)
        else:
            for part in node.value.elts if isinstance(node.value, ast.Tuple) else [node.value]:
                yield Row(topic, ast.unparse(part), ast.unparse(part), "", preamble, refused_by)


def _is_row(node):
    if isinstance(node, ast.FunctionDef):
        return ast.get_docstring(node) is not None
    return isinstance(node, ast.Expr) and not isinstance(node.value, ast.Constant)


def batches(rows, size):
    """Rows of one topic, in nearly equal groups of at most `size`, by a name such as `ufuncs-2`."""
    found = {}
    for topic in dict.fromkeys(row.topic for row in rows):
        members = [row for row in rows if row.topic == topic]
        count = -(-len(members) // size)
        for number in range(count):
            start, stop = (len(members) * end // count for end in (number, number + 1))
            found[f"{topic}-{number + 1}"] = members[start:stop]
    return found

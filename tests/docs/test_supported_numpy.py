"""Keeps the table in docs/supported-numpy.md true, cell by cell."""

import re
from types import FunctionType

import numpy as np
import pytest

from cli_support import REPOSITORY
from pybench.runners.failures import Unsupported
from pybench.runners.worker.user_files import import_file
from support import agrees

FRAMEWORKS = ("jax", "numba", "pythran", "dace")
CONSTRUCTS = import_file(REPOSITORY / "tests" / "docs" / "constructs.py")
EXAMPLES = {
    value.__doc__: value
    for value in vars(CONSTRUCTS).values()
    if isinstance(value, FunctionType) and value.__module__ == CONSTRUCTS.__name__ and value.__doc__
}
ROWS = re.findall(
    r"^\| (.+?) \|((?: (?:yes|no) \|){4})$", (REPOSITORY / "docs/supported-numpy.md").read_text(), re.M
)
TABLE = {name: dict(zip(FRAMEWORKS, re.findall(r"\w+", cells), strict=True)) for name, cells in ROWS}


def arguments():
    rng = np.random.default_rng(1)
    return rng.random(8), rng.random((8, 8)), rng.permutation(8)


def test_the_table_has_a_row_for_each_example():
    assert list(TABLE) == list(EXAMPLES)


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_each_yes_compiles_to_numpys_answer(framework, tmp_path):
    """All in one kernel, because a build for each would take minutes."""
    names = [EXAMPLES[row].__name__ for row, cells in TABLE.items() if cells[framework] == "yes"]
    calls = "".join(f"        {name}(x.copy(), A.copy(), index),\n" for name in names)
    source = f"from {CONSTRUCTS.__name__} import *\ndef every(x, A, index):\n    return (\n{calls}    )\n"
    (tmp_path / "every.py").write_text(source)
    agrees(framework, import_file(tmp_path / "every.py").every, *arguments())


@pytest.mark.parametrize(
    ("row", "framework"),
    [(row, name) for row, cells in TABLE.items() for name in cells if cells[name] == "no"],
)
def test_each_no_is_refused_with_its_place(row, framework):
    with pytest.raises(Unsupported, match=r"constructs\.py:\d+"):
        agrees(framework, EXAMPLES[row], *arguments())

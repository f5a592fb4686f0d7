"""A new release of a framework can break its private names, so they are all in one module to look at."""

import ast
import re
from functools import cache
from pathlib import Path

import pytest

import pybench.runners

RUNNERS = Path(pybench.runners.__file__).parent
PRIVATE = {
    "numba": r"numba\.(core|np|cpython|parfors|_)|llvmlite\.",
    "jax": r"jaxlib\.|jax\.(_|experimental|interpreters)",
    "torch": r"torch\._",
    "dace": r"dace\.([\w.]+\.)?_|__(dace|program|return)|_is_array|.*dacestub",
}
PYTHONS_OWN = {"_fields", "_replace", "_asdict"}


def dotted(node):
    return (
        f"{dotted(node.value)}.{node.attr}" if isinstance(node, ast.Attribute) else getattr(node, "id", "?")
    )


@cache
def names_in(file):
    return set(_names_in(file))


def _names_in(file):
    """Every dotted name and string, and every private attribute of another object."""
    for node in ast.walk(ast.parse(file.read_text())):
        match node:
            case ast.Import(aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(module, aliases):
                yield from (f"{module}.{alias.name}" for alias in aliases)
            case ast.Constant(str(text)):
                yield text
            case ast.Attribute():
                yield dotted(node)


@pytest.mark.parametrize("framework", PRIVATE)
def test_the_private_names_of_a_framework_are_in_one_module(framework):
    files = {
        str(file.relative_to(RUNNERS))
        for file in RUNNERS.rglob("*.py")
        if any(re.match(PRIVATE[framework], name) for name in names_in(file))
    }
    assert files == {f"adapters/{framework}/internals.py"}


def test_no_other_adapter_module_reaches_into_an_object_that_it_did_not_define():
    strangers = set()
    for file in (RUNNERS / "adapters").rglob("*.py"):
        private = {
            name.rpartition(".")[2]
            for name in names_in(file)
            if re.fullmatch(r"(?!pybench\.)\S+\._[a-z]\w*", name)
        }
        own = set(re.findall(r"(?:self\.|def |^ +)(_\w+)", file.read_text(), re.MULTILINE))
        if file.name != "internals.py":
            strangers |= {(file.name, name) for name in private - own - PYTHONS_OWN}
    assert not strangers

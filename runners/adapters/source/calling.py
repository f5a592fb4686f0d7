"""The convention's outside as Python source, which `compile` runs and `export` writes down."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pybench.runners.adapter import Request
from pybench.runners.adapters import spelling
from pybench.runners.adapters.source.convention import Convention, is_fixed, is_passed_whole
from pybench.runners.compiler.trees import Structure, leaves_of

TABLES = "TABLES"


def call_source(request: Request, convention: Convention, callee: str, copied: Sequence[int] = ()) -> str:
    """Defines `call`, with the kernel's arguments. Those at `copied` in the flat list go in C order."""
    taken = f"{callee.partition('.')[0]} {TABLES} result copies"
    names, paths = spelling.parameters(request, taken, is_passed_whole)
    passed = [
        f"{path}.reshape(1)" if isinstance(leaf, np.ndarray) and not leaf.ndim else path
        for path, leaf in zip(paths, leaves_of(request.args, is_passed_whole), strict=True)
        if not is_fixed(leaf)
    ]
    before, after = [], []
    if copied:
        before = [f"copies = [{', '.join(f'np.ascontiguousarray({passed[at]})' for at in copied)}]"]
    for number, at in enumerate(copied):
        after += [f"{passed[at]}[...] = copies[{number}]"] * (at in convention.written)
        passed[at] = f"copies[{number}]"
    passed += [f"*{TABLES}"] * bool(convention.constant_arrays(request))
    call, result = f"{callee}({', '.join(passed)})", _restored("result", convention.result)
    lines = (
        [f"result = {call}", *after, f"return {result}"]
        if after or result != "result"
        else [f"return {call}"]
    )
    return "\n".join([f"def call({names}):", *spelling.indented([*before, *lines])])


def tables_source(request: Request, convention: Convention, folder: Path) -> str:
    arrays = enumerate(convention.constant_arrays(request))
    texts = [spelling.array_text(array, folder, f"table{number}.npy") for number, array in arrays]
    return "\n".join([f"{TABLES} = (", *(f"    {text}," for text in texts), ")"]) if texts else ""


def _restored(text: str, structure: Structure) -> str:
    """Compiled code returns a tuple for each container."""
    places = [f"{text}[{at}]" for at in range(len(structure.parts))]
    parts = list(map(_restored, places, structure.parts))
    is_same = structure.kind in (None, tuple) and parts == places
    return text if is_same else spelling.display(structure, parts)

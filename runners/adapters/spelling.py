"""Writes values, and the ways to their parts, as Python source for code that runs without pybench."""

import ast
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pybench.runners.adapter import Request
from pybench.runners.compiler.syntax import FreshNames
from pybench.runners.compiler.trees import IsLeaf, Structure, flatten
from pybench.runners.failures import Unsupported

_MOST_WRITTEN_OUT = 64  # elements of an array; a larger one gets a file
_PLAIN = (bool, int, float, complex, str, bytes, range, slice, type(None), type(...))


class Namespace(dict[str, Any]):
    """The globals of source that is run in this process."""

    def spell(self, value: Any) -> str:
        self[name := f"_value{len(self)}"] = value
        return name

    def defined(self, source: str, name: str) -> Callable[..., Any]:
        names = {"np": np, **self}  # a plain dict, in which Python finds globals faster
        exec(source, names)
        self.update(names)
        function: Callable[..., Any] = names[name]
        return function


def literal(value: Any) -> str | None:
    """For a value without parts. The text may use `np`."""
    if isinstance(value, np.dtype):
        return f"np.dtype({value.descr if value.names else value.name if value.isbuiltin else value.str!r})"
    if isinstance(value, type) and value.__module__ in ("builtins", "numpy"):
        return "np." * (value.__module__ == "numpy") + value.__name__
    if type(value) is complex:
        return f"complex({literal(value.real)}, {literal(value.imag)})"
    if isinstance(value, np.number | np.bool_) and type(value.item()) in _PLAIN:
        return f"np.{type(value).__name__}({literal(value.item())})"
    if type(value) is float:
        return re.sub("inf|nan", r"np.\g<0>", repr(value))
    return repr(value) if type(value) in _PLAIN else None


def array_text(array: np.ndarray, folder: Path, file: str) -> str:
    """A large array is saved as `file` under `folder`, which is that of the source that holds the text."""
    if 0 < array.size <= _MOST_WRITTEN_OUT and array.dtype.kind in "biuf" and array.flags.c_contiguous:
        items = re.sub("inf|nan", r"np.\g<0>", repr(array.tolist()))
        if array.dtype.isnative and array.itemsize <= 8:
            return f"np.array({items}, np.{array.dtype.type.__name__})"
    (folder / file).parent.mkdir(exist_ok=True)
    np.save(folder / file, array, allow_pickle=False)
    return f"np.load(Path(__file__).parent / {file!r})"


def plain(value: Any) -> str:
    """For a constant that a kernel returns."""
    if (text := literal(value)) is None:
        raise Unsupported(f"a {type(value).__name__} cannot be exported. Return arrays and numbers")
    return text


def display(structure: Structure, parts: list[str]) -> str:
    if structure.kind is dict:
        return (
            "{" + ", ".join(f"{key!r}: {part}" for key, part in zip(structure.keys, parts, strict=True)) + "}"
        )
    return (
        f"[{', '.join(parts)}]"
        if structure.kind is list
        else f"({', '.join(parts)}{',' * (len(parts) == 1)})"
    )


def parts_of(text: str, structure: Structure) -> list[str]:
    """How to reach each part of the container that `text` stands for."""
    if structure.fields and not issubclass(structure.kind or tuple, tuple):
        return [f"{text}.{field}" for field in structure.fields]
    return [f"{text}[{key!r}]" for key in structure.keys]


def paths(text: str, structure: Structure) -> Iterator[str]:
    """How to reach each leaf."""
    if structure.kind is None:
        yield text
    for part, inner in zip(parts_of(text, structure), structure.parts, strict=True):
        yield from paths(part, inner)


def parameters(request: Request, taken: str, is_leaf: IsLeaf | None = None) -> tuple[str, list[str]]:
    """A list of parameters for the request's arguments, and the way to each leaf. They avoid `taken`."""
    entry = next(each for each in request.program.functions if each.name == request.program.entry)
    own = [arg.arg for arg in (*entry.args.posonlyargs, *entry.args.args)]
    fresh = FreshNames(ast.parse(taken.replace(" ", ";")), taken=["np", "Path"])
    names = [fresh(own[at] if at < len(own) else "extra") for at in range(len(request.args))]
    pairs = zip(names, request.args, strict=True)
    return ", ".join(names), [path for name, arg in pairs for path in paths(name, flatten(arg, is_leaf)[0])]


def indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def module_text(docstring: str, imports: list[str], *sections: str) -> str:
    """Adds the imports that the texts of values need."""
    body = "\n\n\n".join(filter(None, (section.strip("\n") for section in sections)))
    needed = {"Path(__file__)": "from pathlib import Path", "np.": "import numpy as np"}
    imports = [*imports, *(line for sign, line in needed.items() if sign in body)]
    ordered = sorted(set(imports), key=_import_order)
    groups = [[line for line in ordered if _import_order(line)[0] == group] for group in range(4)]
    head = "\n\n".join([f'"""{docstring}"""', *("\n".join(group) for group in groups if group)])
    return f"{head}\n\n{chr(10) * body.startswith(('def ', 'class ', '@'))}{body}\n"


def _import_order(line: str) -> tuple[int, bool, str]:
    home = line.split()[1].partition(".")[0]
    group = 0 if home == "__future__" else 1 if home in sys.stdlib_module_names else 2 if home else 3
    return group, line.startswith("from"), line

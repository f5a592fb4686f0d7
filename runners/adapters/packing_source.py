"""What `packing.py` does around each call, as source: `compile` runs it, and `export` writes it down."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pybench.runners.adapters import spelling
from pybench.runners.compiler.library import generators
from pybench.runners.compiler.objects.forms import (
    Again,
    Either,
    Fixed,
    Form,
    Leaf,
    Node,
    Opaque,
    Output,
    Parts,
)
from pybench.runners.compiler.objects.unpacking import Unpacked
from pybench.runners.compiler.trees import Structure
from pybench.runners.measure.arguments import Arguments

NAME = "_call_with_fields"


def can_be_written(found: Unpacked) -> bool:
    """Not with a stand-in, as for a sparse matrix, a structured array or a long list of objects."""
    kinds = (node.kind for form in (found.form, found.result) for node in _nodes(form))
    return not any(kind.__module__.startswith("pybench.runners.") for kind in kinds)


def call_source(found: Unpacked, args: Arguments, callee: str, spell: Callable[[Any], str]) -> str:
    """A function of `args` that hands `callee` their leaves, changes the objects, and gives the result."""
    return _Writer(found, args, spell).source(callee)


class _Writer:
    def __init__(self, found: Unpacked, args: Arguments, spell: Callable[[Any], str]) -> None:
        self._found, self._spell, self._parts = found, spell, Parts(found.makes_tables)
        self._parts.form_of(tuple(args))
        self._names = [f"arg{at + 1}" for at in range(len(args))]
        self._leaves: dict[int, str] = {}
        self._objects: dict[int, str] = {}
        self._lines: list[str] = []
        assert isinstance(found.form, Node)
        for name, form in zip(self._names, found.form.parts, strict=True):
            self._find(name, form)

    def source(self, callee: str) -> str:
        lines, passed, after = self._lines, [], []
        self._require_distinct()
        for index, path in sorted(self._leaves.items()):
            if not path.isidentifier():  # as it is now, since a field may be given a new value below
                lines.append(f"{(held := f'field{index + 1}')} = {path}")
                self._leaves[index] = path = held
            if isinstance(self._parts.given[index], np.random.Generator):
                lines.append(f"state{index + 1} = {self._spell(generators.state_of)}({path})")
                after.append(f"{self._spell(generators.restore)}({path}, state{index + 1})")
                path = f"state{index + 1}"
            passed.append(path)
        lines += [f"outputs = {callee}({', '.join(passed)})", *after]
        for change in self._found.changes:
            self._fill(change)
        result = self._value(self._found.result)
        return "\n".join(
            [f"def {NAME}({', '.join(self._names)}):", *spelling.indented([*lines, f"return {result}"])]
        )

    def _find(self, path: str, form: Form) -> None:
        match form:
            case Leaf(index):
                self._leaves.setdefault(index, path)
                given = self._parts.given[index]
                self._objects |= {at: path for at, each in enumerate(self._parts.objects) if each is given}
            case Again(number):
                self._stop_if(f"{path} is not {self._objects[number]}")
            case Opaque(number):
                self._objects[number] = path
            case Node(kind, keys, parts, number):
                if number is not None and not path.isidentifier():
                    self._lines.append(f"object{number + 1} = {path}")
                    path = f"object{number + 1}"
                self._objects |= {} if number is None else {number: path}
                for inner, part in zip(spelling.parts_of(path, Structure(kind, keys)), parts, strict=True):
                    self._find(inner, part)

    def _require_distinct(self) -> None:
        for change in self._found.changes:
            for other in _nodes(self._found.form):
                if other.kind is change.kind and other.number is not None and other.number != change.number:
                    self._stop_if(f"{self._objects[other.number]} is {self._objects[change.number or 0]}")

    def _stop_if(self, test: str) -> None:
        self._lines += [f"if {test}:", '    raise AssertionError("its objects are shared in another way")']

    def _value(self, form: Form) -> str:
        match form:
            case Leaf(index):
                return self._leaves[index]
            case Output(index, options, is_generator):
                if is_generator:
                    self._lines.append(f"rng{index} = np.random.default_rng(0)")
                    self._lines.append(f"{self._spell(generators.restore)}(rng{index}, outputs[{index}])")
                    return f"rng{index}"
                return (
                    f"{self._spell(dict(options))}[int(outputs[{index}])]" if options else f"outputs[{index}]"
                )
            case Again(number) | Opaque(number):
                return self._objects[number]
            case Either(is_there, value):
                return f"({self._value(value)} if {self._value(is_there)} else None)"
            case Node(kind, _, parts, None):
                items = spelling.display(Structure(tuple), list(map(self._value, parts)))
                return items if kind is tuple else f"tuple.__new__({self._spell(kind)}, {items})"
            case Node(kind, _, _, int(number)):
                made = self._objects[number] = f"object{number + 1}"
                maker = "object" if kind.__module__ != "types" else self._spell(kind)
                new = (
                    f"{kind.__name__}()" if kind in (list, dict) else f"{maker}.__new__({self._spell(kind)})"
                )
                self._lines.append(f"{made} = {new}")
                self._fill(form)
                return made
        assert isinstance(form, Fixed)
        return self._spell(form.value)

    def _fill(self, node: Node) -> None:
        assert node.number is not None
        owner, values = self._objects[node.number], list(map(self._value, node.parts))
        if node.kind is list:
            items = spelling.display(Structure(list), values) if node.keys or not values else values[0]
            self._lines.append(f"{owner}[:] = {items}")
        elif node.kind is dict:
            self._lines += [
                f"{owner}.clear()",
                f"{owner}.update({spelling.display(Structure(dict, node.keys), values)})",
            ]
        else:
            self._lines += [
                f"object.__setattr__({owner}, {key!r}, {x})" for key, x in zip(node.keys, values, strict=True)
            ]


def _nodes(form: Form) -> Iterator[Node]:
    if isinstance(form, Either):
        yield from _nodes(form.value)
    elif isinstance(form, Node):
        yield form
        for part in form.parts:
            yield from _nodes(part)

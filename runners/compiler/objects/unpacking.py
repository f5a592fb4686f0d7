"""From a kernel and its arguments to a program over their leaves, with the forms that lead there and back."""

import ast
import contextlib
import functools
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any

import numpy as np

from pybench.runners.compiler.analyses.binding import positional_names
from pybench.runners.compiler.frontend.closure import collect
from pybench.runners.compiler.frontend.program import Program, unsupported
from pybench.runners.compiler.objects import tables
from pybench.runners.compiler.objects.evaluator import Evaluator, Sources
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
from pybench.runners.compiler.objects.needs import holds_objects, needs_evaluation
from pybench.runners.compiler.objects.stand_ins import Rows
from pybench.runners.compiler.objects.tidying import tidied
from pybench.runners.compiler.objects.values import (
    UNSET,
    Code,
    Ended,
    Fact,
    Frame,
    Instance,
    Maybe,
    NeededAtRunTime,
    Scope,
    Stuck,
    Unusable,
    Value,
    are_same,
    is_array,
    is_known,
    is_tuple,
    unusable,
)
from pybench.runners.compiler.recursion import room_to_recurse
from pybench.runners.compiler.syntax import changed, definition, name, template
from pybench.runners.failures import Unsupported

_LONGEST_WITHOUT_TABLE = 64


@dataclass(frozen=True)
class Unpacked:
    program: Program
    """Before the passes. Its entry takes the leaves, and returns a tuple of the outputs."""
    leaves: tuple[Any, ...]
    makes_tables: bool
    form: Form
    """Of the arguments. The program holds only for others of the same form."""
    assumed: tuple[tuple[Fact, Any], ...]
    """And for these values and shapes of their leaves."""
    result: Form
    changes: tuple[Node, ...]
    """For each object among the arguments that the call changes, its new fields."""
    doubts: tuple[str, ...]
    """What may be to blame if the answer is wrong."""


@room_to_recurse()
def unpack(function: Callable[..., Any], args: tuple[Any, ...]) -> Unpacked | None:
    """None where a back end can take the kernel and the arguments as they are."""
    if not isinstance(function, FunctionType):
        return None
    try:
        program = collect(function)
    except (Unsupported, ImportError):
        return _unpacked(function, args)
    if holds_objects(args):
        return _unpacked(function, args)
    with contextlib.suppress(Unsupported):  # Numba has dicts and `try` of its own
        return _unpacked(function, args) if needs_evaluation(program) else None
    return None


def fact_of(leaf: Any, is_shape: bool) -> Any:
    return (leaf.shape if isinstance(leaf, np.ndarray) else len(leaf)) if is_shape else repr(leaf)


def _unpacked(function: FunctionType, args: tuple[Any, ...]) -> Unpacked:
    sources = Sources()
    try:
        return _learning(function, args, sources, makes_tables=True)
    except Unsupported:
        (parts := Parts(makes_tables=True)).form_of(args)
        if 0 < max(parts.table_lengths, default=0) <= _LONGEST_WITHOUT_TABLE:
            with contextlib.suppress(Unsupported):
                return _learning(function, args, sources, makes_tables=False)
        raise


def _learning(
    function: FunctionType, args: tuple[Any, ...], sources: Sources, makes_tables: bool
) -> Unpacked:
    entry, at_run_time = sources.definition(function), set[Hashable]()
    while True:
        it = Evaluator(sources, at_run_time, entry)
        try:
            return _Attempt(it, Parts(makes_tables)).run(function, entry, args)
        except Stuck as stuck:
            if not isinstance(stuck, NeededAtRunTime) or stuck.site in at_run_time:
                raise unsupported(tuple(sources.files), stuck.node or entry, str(stuck)) from stuck
            at_run_time.add(stuck.site)
        except Ended:
            raise unsupported(
                tuple(sources.files), entry, "it raises on every path. Check its inputs"
            ) from None


class _Attempt:
    def __init__(self, it: Evaluator, parts: Parts) -> None:
        self._it, self._parts = it, parts
        self._parameters: dict[int, Code] = {}
        self._objects: dict[int, Value] = {}
        self._numbers: dict[Instance, int] = {}
        self._lists: dict[int, Code] = {}
        """The lists among the arguments that the back end keeps, by their numbers."""
        self._outputs: dict[str, int] = {}

    def run(self, function: FunctionType, entry: ast.FunctionDef, args: tuple[Any, ...]) -> Unpacked:
        it, form = self._it, self._parts.form_of(args)
        assert isinstance(form, Node)
        title, labels = it.fresh(entry.name), [*positional_names(entry.args), *["args"] * len(args)]
        it.roots.append(top := Frame(Frame, scope=Scope({}, function, False)))
        it.heap[top] = {}
        values = [self._value(part, label) for part, label in zip(form.parts, labels, strict=False)]
        it.heap[top], before = dict(enumerate(values)), dict(it.heap)
        it.place = it.statement = entry.body[-1]
        result = it.settled(it.inlined(function, values, {}), "result")
        changes = tuple(self._changes(before))
        result = self._form(result)
        if self._outputs:
            it.emit(ast.Return(ast.Tuple(list(map(name, self._outputs)), ast.Load())))
        parameters = [ast.arg(self._parameters[at].name) for at in range(len(self._parts.leaves))]
        signature = ast.arguments([], parameters, None, [], [], None, [])
        kernel = changed(definition(title, tidied(it.block, entry) or [ast.Pass()], entry), args=signature)
        program = it.collector.program(ast.fix_missing_locations(changed(kernel, written_as=entry)))
        note = (
            "objects become their fields"
            if self._numbers or holds_objects(args)
            else "what is known when compiling is settled first"
        )
        leaves = tuple(self._parts.leaves)
        return Unpacked(
            replace(program, notes=(note, *it.notes, *program.notes)),
            leaves,
            self._parts.makes_tables,
            form,
            tuple((fact, fact_of(leaves[fact.leaf], fact.is_shape)) for fact in sorted(it.assumed)),
            result,
            changes,
            tuple(str(program.unsupported(node, reason)) for node, reason in it.doubts.items()),
        )

    def _value(self, form: Form, label: str) -> Value:
        it = self._it
        match form:
            case Fixed(value):
                return value
            case Leaf(index):
                return self._parameter(index, label)
            case Again(number):
                return self._objects[number]
            case Opaque(number, kind):
                advice = (
                    "Convert it with np.asarray" if hasattr(kind, "__array__") else "Pass numbers and arrays"
                )
                self._objects[number] = unusable(
                    f"{label} is a {kind.__name__}, which compiled code cannot use. {advice}", None, number
                )
                return self._objects[number]
        assert isinstance(form, Node)
        parts = (self._value(part, f"{label}.{key}") for key, part in zip(form.keys, form.parts, strict=True))
        if form.number is None:
            return tuple.__new__(form.kind, parts)
        if (site := ("argument", form.number)) in it.at_run_time and form.kind is list:
            display = Code(ast.List(list(map(it.code, parts)), ast.Load()))
            self._objects[form.number] = self._lists[form.number] = it.settled(display, label)
            return self._lists[form.number]
        made = self._objects[form.number] = Instance(form.kind, label, site if form.kind is list else None)
        self._numbers[made] = form.number
        it.heap[made] = dict(zip(form.keys, parts, strict=True))
        return made

    def _parameter(self, index: int, label: str) -> Value:
        it, leaf, given = self._it, self._parts.leaves[index], self._parts.given[index]
        if index not in self._parameters:
            is_list = isinstance(leaf, list)
            example = given if isinstance(given, np.random.Generator) else leaf
            self._parameters[index] = Code(
                name(it.fresh(label)),
                not is_list,
                example,
                frozenset({Fact(index)}),
                is_array=is_array(example),
            )
        parameter = self._parameters[index]
        if isinstance(leaf, list):
            number = next(at for at, each in enumerate(self._parts.objects) if each is leaf)
            it.whole_lists[parameter.name] = site = ("argument", number)
            if site in it.at_run_time:
                copy = Code(template("[item for item in _0]", parameter.node))
                return self._lists.get(number) or self._lists.setdefault(number, it.settled(copy, label))
        return parameter

    def _changes(self, before: dict[Instance, dict[Any, Value]]) -> Iterator[Node]:
        for number, code in self._lists.items():
            yield Node(list, (), (self._form(code),), number)
        for owner, number in list(self._numbers.items()):
            if owner not in before or hasattr(owner.kind, "stands_for"):
                continue
            now, old = self._it.fields(owner), before[owner]
            new = {key: x for key, x in now.items() if not _is_unchanged(old.get(key, UNSET), x)}
            new = {key: x for key, x in new.items() if key not in owner.unsure or not _is_cache(owner, key)}
            if new or len(now) < len(old):
                new = now if owner.kind in (list, dict) else new
                yield Node(owner.kind, tuple(new), tuple(map(self._form, new.values())), number)

    def _form(self, value: Value) -> Form:
        it = self._it
        if isinstance(value, Unusable) and value.number is not None:
            return Again(value.number)
        if isinstance(value, Maybe):
            return Either(self._form(value.is_there), self._form(value.value))
        if isinstance(value := it.usable(value), Code):
            return self._output(value)
        if is_known(value):
            return Fixed(value)
        if is_tuple(value):
            return Node(type(value), tuple(range(len(value))), tuple(map(self._form, value)))
        if not isinstance(value, Instance) or (value.kind is Rows and value not in self._numbers):
            what = (
                "a slice of a list of objects" if isinstance(value, Instance) else "a function or a generator"
            )
            raise Stuck(
                f"{what} cannot leave compiled code. Return numbers, arrays and objects that hold them"
            )
        if value in self._numbers:
            return Again(self._numbers[value])
        number = self._numbers[value] = len(self._parts.objects) + len(self._numbers)
        fields = {key: it.settled(x, f"{key}") for key, x in tables.all_fields(it, value).items()}
        fields = {key: x for key, x in fields.items() if key not in value.unsure or not _is_cache(value, key)}
        return Node(value.kind, tuple(fields), tuple(map(self._form, fields.values())), number)

    def _output(self, code: Code) -> Form:
        for index, parameter in self._parameters.items():
            if parameter.name == code.name:
                return Leaf(index)
        for number, own in self._lists.items():
            if own.name == code.name and code.name in self._outputs:
                return Again(number)
        options = tuple((self._it.number_of(each), each) for each in code.options)
        index = self._outputs.setdefault(code.name, len(self._outputs))
        return Output(index, options, isinstance(code.example, np.random.Generator))


def _is_cache(owner: Instance, key: Any) -> bool:
    return isinstance(getattr(owner.kind, str(key), None), functools.cached_property)


def _is_unchanged(old: Value, new: Value) -> bool:
    if isinstance(old, tuple) and type(old) is type(new):
        return len(old) == len(new) and all(map(_is_unchanged, old, new))
    return are_same(old, new)
